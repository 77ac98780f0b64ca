package omnicontrolplane

import (
	"context"
	"slices"

	"github.com/cosi-project/runtime/pkg/resource"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/controlplane/membership"
	"github.com/omnebula/omnebula/internal/omni"
	"github.com/omnebula/omnebula/internal/omnitemplate"
	"github.com/omnebula/omnebula/internal/progress"
)

// syncTemplate makes Omni equal to the template, removals of nodes aside, and keeps the Synced condition.
func (r *reconciler) syncTemplate(ctx context.Context, p *pass, session *omni.Session) (outcome error) {
	defer func() {
		progress.Report(p.controlPlane, controlplanev1.SyncedCondition, controlplanev1.SyncedReason, outcome)
	}()
	// A suspended cluster goes on as far as the write, which lists what is pending.
	if hold := holdInOmni(p); hold != nil {
		return hold
	}
	if p.members.Ending && !p.remote.exists {
		return progress.Waitf(clusterv1.DeletingReason, "the Cluster is being deleted")
	}
	if p.sources.unread != nil {
		return p.sources.unread
	}
	template, err := r.memoryOf(p.controlPlane).compile(r.withGenerated(ctx, p, session, templateInput(p, session)))
	if omnitemplate.IsMissing(err) {
		return progress.Waitf(controlplanev1.SourceMissingReason, "nothing is sent to Omni until this is there: %v", err)
	}
	if err != nil {
		return progress.Waitf(controlplanev1.InvalidTemplateReason, "nothing is sent to Omni until this is put right: %v", err)
	}

	plan := p.owner.Diff(template.Resources, session)
	if err := r.write(ctx, p, session, plan.Changes); err != nil {
		return err
	}
	if blocked := whyBlocked(plan); blocked != nil {
		return blocked
	}
	if status := &p.controlPlane.Status; len(plan.Changes) > 0 || status.RenderedTemplateHash != template.Hash {
		status.RenderedTemplateHash, status.LastSyncTime = template.Hash, metav1.NewTime(r.clock.Now()).Rfc3339Copy()
	}
	return nil
}

func whyBlocked(plan omnitemplate.Plan) *progress.Wait {
	describe := func(resources []resource.Resource) string {
		var names []string
		for _, res := range resources {
			names = append(names, omnitemplate.Describe(res))
		}
		return progress.List(names)
	}
	switch {
	case len(plan.Foreign) > 0:
		return progress.Waitf(controlplanev1.NameTakenReason,
			"Omni has %s without this control plane's mark; remove or rename it there", describe(plan.Foreign)).RetryAfter(refusalRetry)
	case len(plan.Leaving) > 0:
		return progress.Waitf(controlplanev1.SyncingReason, "waiting for Omni to finish removing %s", describe(plan.Leaving))
	default:
		return nil
	}
}

func templateInput(p *pass, session *omni.Session) omnitemplate.Cluster {
	input := omnitemplate.Cluster{
		Name:              p.owner.Cluster,
		KubernetesVersion: p.versions.Kubernetes,
		Settings:          p.controlPlane.Spec.ClusterSettings,
		CA:                session.CA,
		Adoption:          p.controlPlane.Spec.Adopt,
		Values:            p.sources.values,
	}
	input.Settings.Talos.Version = p.versions.Talos
	for _, deployment := range p.objects.deployments {
		if deployment.DeletionTimestamp.IsZero() {
			input.Pools = append(input.Pools, omnitemplate.PoolOfDeployment(deployment))
		}
	}
	for _, step := range p.steps {
		if step.Action != membership.Render {
			continue
		}
		machine := p.objects.machines[step.Machine.Name]
		config := p.objects.configOf(machine)
		input.Nodes = append(input.Nodes, omnitemplate.Node{
			ID:           step.Machine.ID,
			Machine:      machine.Name,
			Set:          setOf(p, step.Machine, machine, session),
			Pool:         omnitemplate.PoolOfMachine(machine),
			TalosVersion: talosVersionOf(session, step.Machine.ID),
			ProviderID:   config.Status.Machine.ProviderID,
			Config:       config.Spec,
			Origin:       p.objects.originOf(machine),
		})
	}
	return input
}

func talosVersionOf(remote omni.Reader, id string) string {
	if status := omni.Get[*omnires.MachineStatus](remote, id); status != nil {
		return status.TypedSpec().Value.GetTalosVersion()
	}
	return ""
}

// setOf keeps a member where it is, since Omni moves no node between sets.
func setOf(p *pass, m membership.Machine, machine *clusterv1.Machine, remote omni.Reader) string {
	if node := omni.Get[*omnires.MachineSetNode](remote, m.ID); node != nil && m.InSet {
		return omnitemplate.SetName(p.owner.Cluster, setIDOf(node))
	}
	if m.ControlPlane {
		return omnitemplate.ControlPlaneSet
	}
	return omnitemplate.PoolOfMachine(machine).Set(p.controlPlane.Spec.WorkerSets)
}

// removeNodes takes drained machines out of their sets. It needs no template, so a bad patch or an
// unwelcome version never keeps a machine from leaving.
func (r *reconciler) removeNodes(ctx context.Context, p *pass, session *omni.Session) error {
	var changes []omnitemplate.Change
	for _, step := range p.steps {
		if step.Action == membership.Remove {
			changes = append(changes, p.owner.RemoveNode(step.Machine.ID, session)...)
		}
	}
	outcome := r.write(ctx, p, session, changes)
	for i, step := range p.steps {
		if step.Action != membership.Remove {
			continue
		}
		if wait := progress.AsWait(outcome); wait != nil {
			p.steps[i].Waiting = wait.Message
		} else if outcome == nil && slices.ContainsFunc(changes, about(step.Machine.ID)) {
			r.events.Eventf(p.controlPlane, nil, corev1.EventTypeNormal, "MachineRemoved", "Remove",
				"Removed Machine %s (%s) from the Omni cluster", step.Machine.Name, step.Machine.ID)
		}
	}
	return outcome
}

func about(id string) func(omnitemplate.Change) bool {
	return func(change omnitemplate.Change) bool { return omnitemplate.MachineOf(change.Resource) == id }
}
