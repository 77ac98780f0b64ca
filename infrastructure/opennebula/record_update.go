package opennebula

import (
	"cmp"
	"context"
	"slices"
	"time"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/apiobject"
	one "github.com/omnebula/omnebula/internal/opennebula"
	"github.com/omnebula/omnebula/internal/ownership"
	"github.com/omnebula/omnebula/internal/progress"
	"github.com/omnebula/omnebula/internal/record"
)

// update calls OpenNebula only if the record is unknown, or differs from the cluster.
func (p *recordPass) update(ctx context.Context) error {
	// Until core has reported, as just after a move, the status says nothing about the cluster.
	if !conditions.Has(p.cluster, clusterv1.ClusterAvailableCondition) {
		return nil
	}
	o, err := record.Observe(ctx, p.client, p.live, p.cluster, p.infra)
	if err != nil {
		return err
	}
	p.pace.Begin(ctrl.Request{NamespacedName: client.ObjectKeyFromObject(p.infra)}, len(o.Machines))
	if !apiobject.IsDeleting(p.cluster) && p.cluster.Spec.ControlPlaneRef.IsDefined() && o.ControlPlaneSize() == nil {
		return nil
	}
	if p.mem.document != nil && !apiobject.IsDeleting(p.infra) {
		// The finalizer may have been removed by hand.
		if err := p.setMayExist(ctx, true); err != nil {
			return err
		}
	}
	p.concerned = p.mayExist()
	if err := p.connect(ctx); err != nil {
		return err
	}
	inventory, err := p.session.Inventory()
	if err != nil {
		return p.timing.interim()
	}
	held := heldVMs(o, inventory)
	deservesRecord := len(held) > 0 && !apiobject.IsDeleting(p.infra) && !apiobject.IsDeleting(p.cluster)
	if !p.mayExist() {
		if !deservesRecord {
			return nil
		}
		p.concerned = true
		if err := p.memories.refusal(p.infra, p.session); err != nil {
			return err
		}
	}
	if err := p.mem.failure.standing(); err != nil {
		return err
	}
	fresh := !p.mem.read || (p.mem.document == nil && deservesRecord)
	if fresh {
		if err := p.find(ctx, held); err != nil {
			return err
		}
	}
	if p.mem.document == nil {
		if !deservesRecord {
			p.concerned = false
			return nil
		}
		return p.create(ctx, o.Summarize(record.Pending))
	}
	stored := p.mem.document.Record
	wanted := nextSummary(o, stored, time.Since(p.mem.since) < recordPatience*p.timing.SlowestRetry)
	if wanted.Equal(stored.Summary) {
		return nil
	}
	// In a namespace that is being emptied, the Machines may go first. An orphan's record keeps what runs.
	if orphaning, err := ownership.Orphaning(ctx, p.live, p.infra); orphaning || err != nil {
		return err
	}
	if p.mem.writes.Tokens() < 1 {
		return progress.Waitf(infrav1.RecordPendingReason, "the cluster has changed often; the latest change is written shortly").
			RetryAfter(time.Duration((1-p.mem.writes.Tokens())*float64(p.timing.SlowestRetry)) + time.Millisecond)
	}
	if !fresh {
		if err := p.checkMark(ctx); err != nil {
			return err
		}
	}
	return p.write(ctx, stored.With(wanted, time.Now()))
}

// heldVMs returns the VMs that bear the marks of the cluster's machines: the control plane's, if it is in OpenNebula.
func heldVMs(o record.Observation, inventory *one.Inventory) (ids []int) {
	controlPlaneHere := slices.ContainsFunc(o.VMs, func(m *infrav1.OpenNebulaMachine) bool { return isBackend(m) })
	for _, m := range o.VMs {
		if id := recordedID(m); id != nil && isBackend(m) == controlPlaneHere &&
			slices.ContainsFunc(inventory.Labelled(markOf(m)), func(vm one.VM) bool { return vm.ID == *id }) {
			ids = append(ids, *id)
		}
	}
	return ids
}

// nextSummary returns what the record should say. A move makes a Cluster anew, and its status then passes through
// states that the cluster is not in. So while such a Cluster is new to this manager, only a change of its specs, its
// deletion or its recovery changes the state.
func nextSummary(o record.Observation, stored record.Record, newToManager bool) record.Summary {
	wanted := o.Summarize(stored.State)
	if stored.Management != record.Orphaned {
		wanted.Management = cmp.Or(wanted.Management, stored.Management)
	}
	moved := !o.Cluster.CreationTimestamp.Time.Equal(stored.Created)
	if !moved || !newToManager || wanted.State == record.Running || apiobject.IsDeleting(o.Cluster) {
		return wanted
	}
	withheld := wanted
	withheld.State, withheld.Reason = stored.State, stored.Reason
	sameSpecs := withheld
	if sameSpecs.Management = stored.Management; sameSpecs.Equal(stored.Summary) {
		return withheld
	}
	return wanted
}
