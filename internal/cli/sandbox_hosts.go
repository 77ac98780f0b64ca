package cli

import (
	"maps"
	"strings"

	"github.com/spf13/cobra"

	"github.com/omnebula/omnebula/internal/sandbox"
)

func newSandboxHost() *cobra.Command {
	return group("host", "Register simulated hosts in Omni, for OmniMachines to take", newHostAdd(), &cobra.Command{
		Use:   "remove NAME...",
		Short: "Destroy hosts and unregister them",
		Args:  cobra.MinimumNArgs(1),
		RunE: connected(func(cmd *cobra.Command, box *sandbox.Client, names []string) error {
			return box.RemoveHosts(cmd.Context(), hostsNamed(names)...)
		}),
	})
}

func newHostAdd() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "add [NAME...]",
		Short:   "Register free hosts and print their IDs; with no name, the six that the sandbox's variables and classes expect",
		Example: "  omnebula sandbox host add big-1 big-2 --label rack=a --label gpu",
	}
	pairs := cmd.Flags().StringArray("label", nil, "a label for each host, as KEY or KEY=VALUE; can be repeated")
	cmd.RunE = connected(func(cmd *cobra.Command, box *sandbox.Client, names []string) error {
		labels := map[string]string{}
		for _, pair := range *pairs {
			key, value, _ := strings.Cut(pair, "=")
			labels[strings.TrimSpace(key)] = strings.TrimSpace(value)
		}
		hosts := hostsNamed(names)
		var lines strings.Builder
		for _, host := range hosts {
			maps.Copy(host.Labels, labels)
			lines.WriteString(host.ID() + " " + host.Name + "\n")
		}
		if err := box.AddHosts(cmd.Context(), hosts...); err != nil {
			return err
		}
		return printf(cmd, "%s", lines.String())
	})
	return cmd
}

func hostsNamed(names []string) (hosts []sandbox.Host) {
	for _, name := range names {
		hosts = append(hosts, sandbox.Host{Name: name, Labels: map[string]string{}})
	}
	if len(names) == 0 {
		for _, role := range sandbox.Roles {
			hosts = append(hosts, sandbox.DefaultHosts(role)...)
		}
	}
	return hosts
}

func newSandboxClass() *cobra.Command {
	var class sandbox.Class
	cmd := &cobra.Command{
		Use:     "class NAME",
		Short:   "Make or replace a machine class in Omni",
		Example: "  omnebula sandbox class gpu --match 'gpu, rack = a'",
		Args:    cobra.ExactArgs(1),
		RunE: connected(func(cmd *cobra.Command, box *sandbox.Client, args []string) error {
			class.Name = args[0]
			return box.SetClass(cmd.Context(), class)
		}),
	}
	cmd.Flags().StringArrayVar(&class.Match, "match", nil, "a label selector; if repeated, a host must meet one of them")
	cmd.Flags().StringVar(&class.Provider, "provisioned-by", "", "make it a class whose machines Omni would have this provider make")
	cmd.MarkFlagsOneRequired("match", "provisioned-by")
	cmd.MarkFlagsMutuallyExclusive("match", "provisioned-by")
	return cmd
}

func newTakeHosts() *cobra.Command {
	var count int
	cmd := textFault("take-hosts CLASS", "Have a cluster made by hand take free hosts of a class, reserved or not",
		func(class string) sandbox.Fault { return sandbox.TakeHosts{Class: class, Count: count} })
	cmd.Flags().IntVar(&count, "count", 1, "how many hosts to take")
	return cmd
}
