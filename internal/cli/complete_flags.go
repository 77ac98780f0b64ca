package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/omnebula/omnebula/internal/lifecycle"
	"github.com/omnebula/omnebula/internal/profile"
)

func completeNewCluster(cmd *cobra.Command, target *targetFlags, request *lifecycle.CreateClusterRequest) {
	completeFlag(cmd, "family", target.completing(func(ctx context.Context, c completion) (candidates []candidate, _ error) {
		families, err := c.Families(ctx, c.namespace)
		for _, family := range families {
			candidates = append(candidates, candidate{family.Name, family.Description})
		}
		return candidates, err
	}))
	networks := func(f lifecycle.Family) []candidate { return candidatesOf(f.Networks) }
	for flag, offer := range map[string]func(lifecycle.Family) []candidate{
		"flavour":         func(f lifecycle.Family) []candidate { return flavoursOf(f.ControlPlaneFlavours) },
		"kubernetes":      func(f lifecycle.Family) []candidate { return candidatesOf(f.KubernetesVersions) },
		"talos":           func(f lifecycle.Family) []candidate { return []candidate{{value: f.TalosVersion}} },
		"set":             func(f lifecycle.Family) []candidate { return settableInputs(f.ControlPlaneFlavours, request.Flavour) },
		"public-network":  networks,
		"private-network": networks,
	} {
		completeFlag(cmd, flag, target.completing(func(ctx context.Context, c completion) ([]candidate, error) {
			family, err := c.Family(ctx, c.namespace, request.Family)
			return offer(family), err
		}))
	}
}

// completeGroupFlags completes --flavour and, if the command has it, --set.
func completeGroupFlags(cmd *cobra.Command, target *targetFlags) {
	completeFlag(cmd, "flavour", target.completing(func(ctx context.Context, c completion) ([]candidate, error) {
		forms, err := c.groupForms(ctx)
		return flavoursOf(forms), err
	}))
	if cmd.Flag("set") != nil {
		completeFlag(cmd, "set", target.completing(func(ctx context.Context, c completion) ([]candidate, error) {
			forms, err := c.groupForms(ctx)
			return settableInputs(forms, cmd.Flag("flavour").Value.String()), err
		}))
	}
}

func (c completion) groupForms(ctx context.Context) ([]profile.Form, error) {
	cluster, err := c.Show(ctx, c.ref(c.subject.cluster))
	if err != nil || cluster.Family == "" {
		return nil, err
	}
	family, err := c.Family(ctx, c.namespace, cluster.Family)
	if c.subject.group == lifecycle.ControlPlane {
		return family.ControlPlaneFlavours, err
	}
	return family.NodeGroupFlavours, err
}

func flavoursOf(forms []profile.Form) (candidates []candidate) {
	for _, form := range forms {
		candidates = append(candidates, candidate{form.Name, form.Description})
	}
	return candidates
}

// settableInputs are those that a flavour lets users set. The first flavour is the default.
func settableInputs(forms []profile.Form, flavour string) (candidates []candidate) {
	i := slices.IndexFunc(forms, func(form profile.Form) bool { return form.Name == flavour || flavour == "" })
	if i < 0 {
		return nil
	}
	for _, field := range forms[i].Fields {
		if !field.Locked {
			candidates = append(candidates, candidate{field.Name + "=", field.Description})
		}
	}
	return candidates
}

func completeUpgradeFlags(cmd *cobra.Command, target *targetFlags) {
	for flag, offer := range map[string]func(lifecycle.UpgradeChoices) []string{
		"kubernetes": func(choices lifecycle.UpgradeChoices) []string { return choices.Kubernetes },
		"talos":      func(choices lifecycle.UpgradeChoices) []string { return choices.Talos },
		"release":    func(choices lifecycle.UpgradeChoices) []string { return choices.Held },
	} {
		completeFlag(cmd, flag, target.completing(func(ctx context.Context, c completion) ([]candidate, error) {
			choices, err := c.UpgradeChoices(ctx, c.ref(c.subject.cluster))
			return candidatesOf(offer(choices)), err
		}))
	}
	completeFlag(cmd, "hold", target.completing(func(ctx context.Context, c completion) ([]candidate, error) {
		groups, err := c.groupsOf(ctx, c.subject.cluster, "")
		return slices.DeleteFunc(groups, func(group candidate) bool { return group.value == lifecycle.ControlPlane }), err
	}))
}

func completeRecoverFlags(cmd *cobra.Command, target *targetFlags) {
	completeFlag(cmd, "machine", target.completing(func(ctx context.Context, c completion) (candidates []candidate, _ error) {
		cluster, err := c.Show(ctx, c.ref(c.subject.cluster))
		if err != nil {
			return nil, err
		}
		for _, machine := range cluster.Machines {
			if machine.Problem != nil {
				candidates = append(candidates, candidate{machine.Name, machine.Problem.Reason})
			}
		}
		return candidates, nil
	}))
	completeFlag(cmd, "stray", target.completing(func(ctx context.Context, c completion) (candidates []candidate, _ error) {
		cluster, err := c.Show(ctx, c.ref(c.subject.cluster))
		if err != nil {
			return nil, err
		}
		for _, stray := range cluster.Strays {
			candidates = append(candidates, candidate{value: stray.OmniID})
		}
		return candidates, nil
	}))
}
