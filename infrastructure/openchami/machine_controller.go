package openchami

import (
	"context"
	"errors"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/events"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/apiobject"
	"github.com/omnebula/omnebula/internal/ownership"
	"github.com/omnebula/omnebula/internal/progress"
	"github.com/omnebula/omnebula/internal/provider"
)

// machineReconciler keeps one node claimed and booted for each OpenCHAMIMachine, and gives it back afterwards.
type machineReconciler struct {
	client       client.Client
	live         client.Reader
	events       events.EventRecorder
	factory      *http.Client
	pool         *sessionPool
	options      provider.Options
	timing       Timing
	memories     memories
	reservations reservations
}

func (r *machineReconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	m := &infrav1.OpenCHAMIMachine{}
	if err := r.client.Get(ctx, req.NamespacedName, m); err != nil {
		if apierrors.IsNotFound(err) {
			r.memories.Forget(req.NamespacedName)
			r.reservations.cancel(req.NamespacedName)
		}
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if !r.options.Watches(m) || (apiobject.IsDeleting(m) && !controllerutil.ContainsFinalizer(m, infrav1.OpenCHAMIMachineFinalizer)) {
		return ctrl.Result{}, nil
	}
	stored := m.Status.DeepCopy()
	owners, err := ownersOf(ctx, r.client, m)
	if err != nil {
		return ctrl.Result{}, err
	}
	if handsOff, err := ownership.HandsOff(ctx, r.client, owners.cluster, m); handsOff {
		// Another manager may act for the machine meanwhile, so what this one has seen no longer counts.
		r.memories.Forget(req.NamespacedName)
		return progress.Result(err)
	}
	if err := r.save(ctx, m, func() { takeOwnership(m) }); err != nil {
		return progress.Result(client.IgnoreNotFound(err))
	}

	found := r.converge(ctx, m, owners)
	switch {
	case errors.Is(found.outcome, errOutdated):
		return ctrl.Result{RequeueAfter: r.timing.FirstRetry}, nil
	case apiobject.IsDeleting(m) && found.outcome == nil:
		return progress.Result(client.IgnoreNotFound(r.save(ctx, m, func() { controllerutil.RemoveFinalizer(m, infrav1.OpenCHAMIMachineFinalizer) })))
	}
	setMachineStatus(m, owners, found)
	return progress.Result(found.outcome, found.recheck, progress.SaveLocked(ctx, r.client, m, &m.Status, stored))
}

// takeOwnership sets the finalizer and the owner ID, which must both precede the first remote effect.
func takeOwnership(m *infrav1.OpenCHAMIMachine) {
	controllerutil.AddFinalizer(m, infrav1.OpenCHAMIMachineFinalizer)
	if m.Spec.OwnerID == "" {
		m.Spec.OwnerID = ownership.NewID()
	}
}

// save writes a change to metadata or spec. It fails on a stale object, so nothing is decided twice.
func (r *machineReconciler) save(ctx context.Context, m *infrav1.OpenCHAMIMachine, change func()) error {
	return apiobject.Edit(ctx, r.client, m, change, apiobject.LockedTo)
}

func (r *machineReconciler) advance(ctx context.Context, m *infrav1.OpenCHAMIMachine, stage infrav1.OpenCHAMIStage) error {
	return r.save(ctx, m, func() { m.Spec.Allocation.Stage = stage })
}
