package opennebula

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/api/shared"
	"github.com/omnebula/omnebula/internal/apiobject"
	one "github.com/omnebula/omnebula/internal/opennebula"
	"github.com/omnebula/omnebula/internal/ownership"
	"github.com/omnebula/omnebula/internal/progress"
)

const providerIDPrefix = "one://"

// finding is what one pass learned. Status is worked out from it.
type finding struct {
	// outcome decides the Ready condition.
	outcome error
	// cleanup is how the removal of duplicates stands.
	cleanup error
	// vm is the machine's VM, if it was seen.
	vm *one.VM
	// blind is true if OpenNebula could not be looked at.
	blind    bool
	gone     bool
	released bool
	// vmStays is true if the machine is released although its VM may live on.
	vmStays bool
}

// view is a session with the list that a pass decides on.
type view struct {
	*one.Session
	inventory *one.Inventory
}

func (r *machineReconciler) converge(ctx context.Context, m *infrav1.OpenNebulaMachine, owners owners) finding {
	untried := m.Spec.ProviderID == "" && !metav1.HasAnnotation(m.ObjectMeta, infrav1.CreateAttemptAnnotation)
	if apiobject.IsDeleting(m) {
		if orphaning, err := ownership.Orphaning(ctx, r.live, m); orphaning || err != nil {
			return finding{outcome: err, blind: true, released: orphaning, vmStays: !untried && !isGone(m)}
		}
	}
	mem := r.memories.of(m)
	mem.heedRetry(owners.cluster)
	if untried && !apiobject.IsDeleting(m) {
		if err := r.prepare(ctx, m, owners); err != nil {
			return finding{outcome: err}
		}
	}
	v, err := r.look(ctx, m)
	if wait := progress.AsWait(err); apiobject.IsDeleting(m) && wait != nil && !isInterim(wait) {
		// A broken connection need not hold a machine that has no VM of its own.
		if untried {
			return finding{released: true}
		}
		if adopting(m) {
			if stays, err := r.leftAlone(ctx, m); stays || err != nil {
				return finding{outcome: err, blind: true, released: stays, vmStays: stays}
			}
		}
	}
	if err != nil {
		return finding{outcome: err, blind: true}
	}
	if adopting(m) && len(v.inventory.Labelled(markOf(m))) == 0 {
		return r.adopt(ctx, m, owners, v)
	}
	return r.apply(ctx, m, owners, v, decide(r.situationOf(m, mem, v.inventory)))
}

// look returns a list from the installation that the machine's connection is pinned to.
func (r *machineReconciler) look(ctx context.Context, m *infrav1.OpenNebulaMachine) (view, error) {
	if m.ConnectionName() == "" {
		return view{}, progress.Waitf(shared.ConnectionNotFoundReason, "set spec.connectionRef")
	}
	session, err := r.pool.For(ctx, m)
	if err != nil {
		return view{}, err
	}
	conn := &infrav1.OpenNebulaConnection{}
	if err := r.client.Get(ctx, client.ObjectKey{Namespace: m.Namespace, Name: m.ConnectionName()}, conn); err != nil {
		return view{}, fmt.Errorf("reading OpenNebulaConnection %s: %w", m.ConnectionName(), err)
	}
	// The poller may have replaced the list that the pool checked.
	inventory, err := session.Inventory()
	if err != nil || inventory.Installation != conn.Annotations[shared.InstallationAnnotation] {
		return view{}, r.interim()
	}
	return view{Session: session, inventory: inventory}, nil
}

func (r *machineReconciler) situationOf(m *infrav1.OpenNebulaMachine, mem *memory, inventory *one.Inventory) situation {
	madeOn := m.Annotations[shared.InstallationAnnotation]
	return situation{
		recordedID: recordedID(m),
		inventory:  inventory,
		mark:       markOf(m),
		deleting:   apiobject.IsDeleting(m),
		current:    inventory.Began.After(mem.touchedAt),
		createInDoubt: metav1.HasAnnotation(m.ObjectMeta, infrav1.CreateAttemptAnnotation) &&
			!inventory.Began.After(mem.attemptEndedAt.Add(r.timing.Settle)),
		elsewhere: madeOn != "" && madeOn != inventory.Installation,
		gone:      mem.gone || isGone(m),
	}
}

// recordedID returns the VM ID in the providerID, whose form the schema ensures, or nil if that is not set.
func recordedID(m *infrav1.OpenNebulaMachine) *int {
	id, err := strconv.Atoi(strings.TrimPrefix(m.Spec.ProviderID, providerIDPrefix))
	if err != nil {
		return nil
	}
	return &id
}

func (r *machineReconciler) apply(ctx context.Context, m *infrav1.OpenNebulaMachine, owners owners, v view, p plan) finding {
	mem := r.memories.of(m)
	switch p.action {
	case awaitList:
		v.PollWithin(0)
		return finding{outcome: r.interim()}
	case awaitCreate:
		return finding{outcome: r.watchFor(v, mem, createUnconfirmed())}
	case createVM:
		return finding{outcome: mem.create.try(r.timing, func() error { return r.create(ctx, m, owners, v) })}
	case recordVM:
		if err := r.save(ctx, m, func() { setVM(m, p.vm.ID, v.inventory) }); err != nil {
			return finding{outcome: err}
		}
		return finding{outcome: r.interim()}
	case reportVM:
		return r.follow(ctx, m, owners, v, p)
	case confirmAbsence:
		return r.confirmAbsence(ctx, m, v)
	case reportGone:
		return finding{gone: true}
	case reportNotOwned:
		return finding{outcome: notOwned(m).RetryAfter(r.timing.IdlePoll)}
	case reportMoved:
		return finding{outcome: madeElsewhere(m, v.inventory), blind: true}
	case terminateVMs:
		if wait := awaitLeaving(owners.machine); wait != nil {
			return finding{outcome: wait, vm: p.vm}
		}
		if adopting(m) {
			// From here on the machine is disposable, so that Omni is told when its VM is gone.
			if err := r.save(ctx, m, func() { setVM(m, *recordedID(m), v.inventory) }); err != nil {
				return finding{outcome: err}
			}
		}
		return finding{outcome: r.terminate(ctx, v, mem, p.doomed), vm: p.vm}
	case release:
		return finding{released: true, vmStays: m.Spec.ProviderID != "" && !mem.gone && !isGone(m)}
	}
	return finding{outcome: fmt.Errorf("unknown action %q", p.action)}
}

// follow reports on the machine's VM and removes its duplicates.
func (r *machineReconciler) follow(ctx context.Context, m *infrav1.OpenNebulaMachine, owners owners, v view, p plan) finding {
	mem := r.memories.of(m)
	mem.gone = false
	// Seeing the mark proves that this is where the VM lives, whichever user now looks.
	if err := r.save(ctx, m, func() { setVM(m, p.vm.ID, v.inventory) }); err != nil {
		return finding{outcome: err}
	}
	found := finding{vm: p.vm}
	if wait := notRunning(*p.vm); wait != nil {
		found.outcome = wait
		if phase := p.vm.Phase(); phase != one.Halted && phase != one.Failed {
			found.outcome = r.watchFor(v, mem, wait)
		}
	}
	switch {
	case len(p.doomed) > 0:
		found.cleanup = r.terminate(ctx, v, mem, p.doomed)
	case len(v.inventory.Labelled(markOf(m))) > 1:
		v.PollWithin(0)
		found.cleanup = r.interim()
	default:
		found.cleanup = r.retireBootstrapData(ctx, v, m, owners, *p.vm)
	}
	return found
}

// watchFor speeds the shared poll up while a change is awaited.
func (r *machineReconciler) watchFor(v view, mem *memory, wait *progress.Wait) *progress.Wait {
	pace := mem.pace(wait.Message, r.timing)
	v.PollWithin(pace)
	return wait.RetryAfter(pace)
}

func setVM(m *infrav1.OpenNebulaMachine, id int, seenIn *one.Inventory) {
	m.Spec.ProviderID = providerIDPrefix + strconv.Itoa(id)
	metav1.SetMetaDataAnnotation(&m.ObjectMeta, shared.InstallationAnnotation, seenIn.Installation)
	delete(m.Annotations, infrav1.CreateAttemptAnnotation)
}
