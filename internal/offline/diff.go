package offline

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cosi-project/runtime/pkg/resource"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"
	"k8s.io/utils/ptr"

	"github.com/omnebula/omnebula/internal/omni"
	"github.com/omnebula/omnebula/internal/omnitemplate"
	"github.com/omnebula/omnebula/internal/ownership"
	"github.com/omnebula/omnebula/internal/upgrade"
)

// differ works out one cluster's report.
type differ struct {
	*Cluster
	actual      snapshot
	owner       omnitemplate.Owner
	now         time.Time
	showSecrets bool

	members []*member
	texts   map[resource.Resource]string
	report  Report
}

// Diff reads Omni, and says what applying the manifests would change there.
func (c *Cluster) Diff(ctx context.Context, remote Lister, showSecrets bool) (Report, error) {
	actual, err := readSnapshot(ctx, remote, c.OmniName)
	if err != nil {
		return Report{}, err
	}
	d := &differ{Cluster: c.withLiveNames(actual), actual: actual, now: time.Now(), showSecrets: showSecrets, texts: map[resource.Resource]string{}}
	d.report = Report{Cluster: c.Name, OmniCluster: c.OmniName}
	err = d.run()
	return d.report, err
}

func (d *differ) run() error {
	// Manifests in Git hold no owner ID. The mark is therefore taken from Omni; that of a new cluster is never shown.
	d.owner = omnitemplate.Owner{Cluster: d.OmniName, Mark: ownership.Mark(d.controlPlane, d.controlPlane.Spec.OwnerID)}
	current := omni.Get[*omnires.Cluster](d.actual, d.OmniName)
	if current != nil {
		if d.owner.Mark = label(current, omnitemplate.OwnerLabel); d.owner.Mark == "" {
			d.reportUnowned(current)
			return nil
		}
		d.checkTransition(current)
	}
	d.findMembers()
	nodes := d.planMachines()
	desired, err := d.resources(d.input(nodes, d.known))
	if err != nil {
		return err
	}
	hidden, err := d.resources(d.input(nodes, d.hidden))
	if err != nil {
		return err
	}
	plan := d.owner.Diff(desired, d.actual)
	for _, res := range plan.Foreign {
		d.refusef("Omni has %s without this cluster's mark", omnitemplate.Describe(res))
	}
	for _, res := range plan.Leaving {
		plan.Changes = append(plan.Changes, omnitemplate.Change{Verb: omnitemplate.Create, Resource: res})
	}
	d.noteMissingSecrets(desired)
	changes := slices.DeleteFunc(plan.Changes, func(change omnitemplate.Change) bool { return !d.isCertain(change) })
	d.planEffects(d.describeChanges(changes, hidden))
	d.noteHolds(current)
	return nil
}

func (d *differ) reportUnowned(current *omnires.Cluster) {
	if d.controlPlane.Spec.Adopt == nil {
		d.refusef("Omni has a cluster %s that no control plane owns; set spec.omniClusterName to a free name, or use omnebula adopt", d.OmniName)
		return
	}
	d.report.Changes = []Change{{Verb: "adopt", Resource: omnitemplate.Describe(current)}}
	d.notef("Nothing is compared before the adoption, which the control plane carries out only if it changes no configuration.")
}

// checkTransition refuses what the control plane would refuse of a cluster that exists.
func (d *differ) checkTransition(current *omnires.Cluster) {
	spec := current.TypedSpec().Value
	running := upgrade.Versions{Kubernetes: spec.GetKubernetesVersion(), Talos: spec.GetTalosVersion()}
	asked := upgrade.Versions{Kubernetes: upgrade.Normalize(running.Kubernetes), Talos: upgrade.Normalize(running.Talos)}
	if status := omni.Get[*omnires.KubernetesUpgradeStatus](d.actual, d.OmniName); status != nil {
		running.Kubernetes = cmp.Or(status.TypedSpec().Value.GetLastUpgradeVersion(), running.Kubernetes)
	}
	if status := omni.Get[*omnires.TalosUpgradeStatus](d.actual, d.OmniName); status != nil {
		running.Talos = cmp.Or(status.TypedSpec().Value.GetLastUpgradeVersion(), running.Talos)
	}
	running = upgrade.Versions{Kubernetes: upgrade.Normalize(running.Kubernetes), Talos: upgrade.Normalize(running.Talos)}
	// During an upgrade, an edit may go back to what ran, or on from where the upgrade ends.
	if err := upgrade.Check(asked, d.versions()); err != nil && upgrade.Check(running, d.versions()) != nil {
		d.refusef("%v", err)
	}
	if spec.GetFeatures().GetDiskEncryption() != d.controlPlane.Spec.Features.DiskEncryption {
		d.refusef("features.diskEncryption cannot change once the cluster exists")
	}
}

// isCertain is false of a change that may come only of what the manifests do not say.
func (d *differ) isCertain(change omnitemplate.Change) bool {
	res := change.Resource
	id := omnitemplate.MachineOf(res)
	switch {
	case isPlaceholder(id):
		return false
	case change.Verb == omnitemplate.Update && hasStandIn(res):
		return false
	case omnitemplate.IsTrustPatch(res):
		return d.Connection.Endpoint != ""
	case omnitemplate.IsProviderIDPatch(res):
		return false
	}
	i := slices.IndexFunc(d.members, func(m *member) bool { return m.id == id })
	if i < 0 || d.members[i].settingsKnown {
		return true
	}
	return res.Metadata().Type() == omnires.KernelArgsType && d.members[i].recorded && !d.members[i].record.OwnKernelArgs
}

func hasStandIn(res resource.Resource) bool {
	return strings.Contains(specText(res), hiddenMark)
}

func (d *differ) noteMissingSecrets(desired []resource.Resource) {
	for _, res := range desired {
		if hasStandIn(res) && !isPlaceholder(omnitemplate.MachineOf(res)) {
			d.notef("%s is not compared: it comes from a Secret that is not in the manifests.", omnitemplate.Describe(res))
		}
	}
}

func (d *differ) noteHolds(current *omnires.Cluster) {
	if !d.report.Differs() {
		return
	}
	if d.controlPlane.Spec.Suspend || ptr.Deref(d.cluster.Spec.Paused, false) {
		d.notef("The cluster is suspended or paused, so nothing is sent until it is resumed.")
	}
	if current != nil {
		if _, locked := current.Metadata().Annotations().Get(omnires.ClusterLocked); locked {
			d.notef("The cluster is locked in Omni, so nothing is sent until it is unlocked.")
		}
	}
}

func (d *differ) notef(format string, args ...any) {
	d.report.Notes = append(d.report.Notes, fmt.Sprintf(format, args...))
}

func (d *differ) refusef(format string, args ...any) {
	d.report.Refusals = append(d.report.Refusals, fmt.Sprintf(format, args...))
}

func (d *differ) affect(action Action, machines, reason string) {
	d.report.Machines = append(d.report.Machines, Effect{action, machines, reason})
}
