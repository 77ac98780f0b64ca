package omni

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/api/shared"
	"github.com/omnebula/omnebula/internal/apiobject"
	"github.com/omnebula/omnebula/internal/omni"
	"github.com/omnebula/omnebula/internal/ownership"
	"github.com/omnebula/omnebula/internal/progress"
	"github.com/omnebula/omnebula/internal/provider"
)

// machineReconciler reserves a host for each OmniMachine. It writes nothing in Omni but that reservation:
// the control plane adds the host to the cluster and takes it out.
type machineReconciler struct {
	client  client.Client
	live    client.Reader
	pool    *omni.Pool
	options provider.Options
}

// owners are the objects above an OmniMachine. Each is nil if it does not exist.
type owners struct {
	machine      *clusterv1.Machine
	cluster      *clusterv1.Cluster
	controlPlane *controlplanev1.OmniControlPlane
}

func (r *machineReconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	m := &infrav1.OmniMachine{}
	err := r.client.Get(ctx, req.NamespacedName, m)
	if err != nil || !r.options.Watches(m) || (apiobject.IsDeleting(m) && !controllerutil.ContainsFinalizer(m, infrav1.OmniMachineFinalizer)) {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	stored := m.Status.DeepCopy()
	above, err := r.ownersOf(ctx, m)
	if err != nil {
		return ctrl.Result{}, err
	}
	if stop, err := ownership.HandsOff(ctx, r.client, above.cluster, m); stop {
		return progress.Result(err)
	}

	var seen observed
	if !apiobject.IsDeleting(m) {
		seen = r.converge(ctx, m, above)
	} else if seen.outcome = r.finalize(ctx, m, above); seen.outcome == nil {
		return progress.Result(client.IgnoreNotFound(r.save(ctx, m, func() { controllerutil.RemoveFinalizer(m, infrav1.OmniMachineFinalizer) })))
	}
	setStatus(m, seen)
	return progress.Result(seen.outcome, progress.SaveLocked(ctx, r.client, m, &m.Status, stored))
}

func (r *machineReconciler) ownersOf(ctx context.Context, m *infrav1.OmniMachine) (above owners, err error) {
	if above.cluster, err = ownership.ClusterOf(ctx, r.client, m); err != nil {
		return above, err
	}
	machine, controlPlane := &clusterv1.Machine{}, &controlplanev1.OmniControlPlane{}
	found, machineErr := exists(ctx, r.client, m.Namespace, ownership.OwnerName(m, "Machine"), machine)
	if found {
		above.machine = machine
	}
	if above.cluster != nil {
		if found, err = exists(ctx, r.client, m.Namespace, controlplanev1.NameOfOmniControlPlane(above.cluster), controlPlane); found {
			above.controlPlane = controlPlane
		}
	}
	return above, errors.Join(machineErr, err)
}

func exists(ctx context.Context, reader client.Reader, namespace, name string, into client.Object) (bool, error) {
	if name == "" {
		return false, nil
	}
	err := reader.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, into)
	if err != nil && !apierrors.IsNotFound(err) {
		return false, fmt.Errorf("reading %s: %w", name, err)
	}
	return err == nil, nil
}

// converge gets the machine a host, and notes when that has joined.
func (r *machineReconciler) converge(ctx context.Context, m *infrav1.OmniMachine, above owners) observed {
	session, err := r.claim(ctx, m, above)
	if err != nil {
		return observed{outcome: err}
	}
	sight, err := r.look(ctx, m, above, session)
	if err != nil {
		return observed{outcome: err}
	}
	plan := sight.decide()
	if plan.reserve {
		if err := reserve(ctx, session, m, plan.host); err != nil {
			return observed{outcome: err}
		}
	}
	if err := r.save(ctx, m, func() { plan.record(&m.Spec) }); err != nil {
		return observed{outcome: err}
	}
	// Only now that nothing points at them may other hosts be given up.
	if err := release(ctx, session, m, plan.release); err != nil {
		return observed{outcome: err}
	}
	return observed{looked: true, host: plan.host, outcome: plan.outcome}
}

// claim stores the finalizer, the owner ID and the connection, which must all precede the first reservation.
func (r *machineReconciler) claim(ctx context.Context, m *infrav1.OmniMachine, above owners) (*omni.Session, error) {
	switch {
	case above.machine == nil || above.cluster == nil:
		return nil, progress.Waitf(infrav1.WaitingForOwnerReason, "no Machine of an existing Cluster names this object in spec.infrastructureRef yet")
	case above.controlPlane == nil || above.controlPlane.Spec.OwnerID == "":
		return nil, progress.Waitf(infrav1.WaitingForControlPlaneReason,
			"waiting for the Cluster to have an OmniControlPlane that has reached Omni; its Synced condition says more")
	case m.Spec.ConnectionRef != nil && m.ConnectionName() != above.controlPlane.ConnectionName():
		return nil, progress.Waitf(infrav1.ConnectionMismatchReason,
			"spec.connectionRef names %s, but the cluster is in the Omni of connection %s; take connectionRef out of the template and replace the machine",
			m.ConnectionName(), above.controlPlane.ConnectionName())
	}
	err := r.save(ctx, m, func() {
		controllerutil.AddFinalizer(m, infrav1.OmniMachineFinalizer)
		if m.Spec.OwnerID == "" {
			m.Spec.OwnerID = ownership.NewID()
		}
		if m.Spec.ConnectionRef == nil {
			m.Spec.ConnectionRef = &shared.LocalReference{Name: above.controlPlane.ConnectionName()}
		}
	})
	if err != nil {
		return nil, err
	}
	return r.pool.For(ctx, m)
}

// save writes a change to metadata or spec. It fails on a stale object, so nothing is decided twice.
func (r *machineReconciler) save(ctx context.Context, m *infrav1.OmniMachine, change func()) error {
	return apiobject.Edit(ctx, r.client, m, change, apiobject.LockedTo)
}
