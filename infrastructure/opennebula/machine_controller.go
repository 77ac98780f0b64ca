package opennebula

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/controllers/external"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/apiobject"
	"github.com/omnebula/omnebula/internal/ownership"
	"github.com/omnebula/omnebula/internal/progress"
	"github.com/omnebula/omnebula/internal/provider"
)

// makerTurn is left to a MachineSet, which patches each object just after making it. A write of ours in between
// would cost it a retry, and it makes its machines one after another.
const makerTurn = 300 * time.Millisecond

// machineReconciler keeps exactly one VM for each OpenNebulaMachine, and none after it.
type machineReconciler struct {
	client   client.Client
	writes   *provider.OwnWrites
	live     client.Reader
	pool     *sessionPool
	images   *imageImporter
	claims   *external.ObjectTracker
	options  provider.Options
	timing   Timing
	memories memories
}

// owners are the Cluster API objects above a machine. Either may be missing.
type owners struct {
	cluster *clusterv1.Cluster
	machine *clusterv1.Machine
}

func (r *machineReconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	m := &infrav1.OpenNebulaMachine{}
	if err := r.client.Get(ctx, req.NamespacedName, m); err != nil {
		if apierrors.IsNotFound(err) {
			r.memories.Forget(req.NamespacedName)
		}
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if !r.options.Watches(m) || (apiobject.IsDeleting(m) && !controllerutil.ContainsFinalizer(m, infrav1.OpenNebulaMachineFinalizer)) {
		return ctrl.Result{}, nil
	}
	if r.writes.Behind(m) {
		return provider.AwaitCache, nil
	}
	stored := m.Status.DeepCopy()
	owners, err := ownersOf(ctx, r.client, m)
	if err != nil {
		return ctrl.Result{}, err
	}
	handsOff := ownership.HandsOff
	if m.Spec.OwnerID == "" && m.Spec.ProviderID == "" && m.Status.Identity == nil {
		handsOff = ownership.HandsOffAtFirst // No VM is made before the status has the identity.
	}
	if stop, err := handsOff(ctx, r.client, owners.cluster, m); stop {
		// Another manager may act for the machine meanwhile, so what this one has seen no longer counts.
		r.memories.Forget(req.NamespacedName)
		return progress.Result(err)
	}
	if fresh := isCloned(m) && owners.machine == nil && m.Spec.OwnerID == ""; fresh {
		if remaining := makerTurn - time.Since(r.memories.of(m).touchedAt); remaining > 0 {
			return ctrl.Result{RequeueAfter: remaining}, nil
		}
	}
	if err := r.claim(ctx, m, owners); err != nil {
		return progress.Result(client.IgnoreNotFound(err))
	}

	found := r.converge(ctx, m, owners)
	if found.released {
		if found.outcome = r.releaseAddresses(ctx, m, found.vmStays); found.outcome == nil {
			return progress.Result(client.IgnoreNotFound(r.save(ctx, m, func() {
				controllerutil.RemoveFinalizer(m, infrav1.OpenNebulaMachineFinalizer)
			})))
		}
	}
	setMachineStatus(m, owners.machine, found)
	ownership.ReportNotPaused(m)
	return progress.Result(found.outcome, found.cleanup, r.keepClaims(ctx, m), progress.SaveLocked(ctx, r.client, m, &m.Status, stored))
}

func ownersOf(ctx context.Context, reader client.Reader, m *infrav1.OpenNebulaMachine) (owners, error) {
	machine, err := apiobject.Find[clusterv1.Machine](ctx, reader, m.Namespace, ownership.OwnerName(m, "Machine"))
	if err != nil {
		return owners{}, err
	}
	cluster, err := ownership.ClusterOf(ctx, reader, m)
	return owners{cluster: cluster, machine: machine}, err
}

// claim stores the finalizer and the owner ID, which must both precede the first remote effect.
// Where it is known already, the cluster's connection goes into the same write.
func (r *machineReconciler) claim(ctx context.Context, m *infrav1.OpenNebulaMachine, owners owners) error {
	inherited := m.Spec.ConnectionRef
	if inherited == nil && m.Spec.OwnerID == "" && m.Spec.ProviderID == "" && isCloned(m) && owners.cluster != nil && infrastructureProvisioned(owners.cluster) {
		inherited, _ = r.connectionOf(ctx, owners.cluster) // prepare asks again, and reports.
	}
	return r.save(ctx, m, func() {
		m.Spec.ConnectionRef = inherited
		controllerutil.AddFinalizer(m, infrav1.OpenNebulaMachineFinalizer)
		if m.Spec.OwnerID == "" {
			m.Spec.OwnerID = ownership.NewID()
		}
	})
}

// save writes a change to metadata or spec. It fails on a stale object, so nothing is decided twice.
func (r *machineReconciler) save(ctx context.Context, m *infrav1.OpenNebulaMachine, change func()) error {
	return apiobject.Edit(ctx, r.client, m, change, apiobject.LockedTo)
}

// record writes the outcome of a call, which holds however the object has changed meanwhile.
func (r *machineReconciler) record(ctx context.Context, m *infrav1.OpenNebulaMachine, change func()) error {
	return apiobject.Edit(ctx, r.client, m, change, client.MergeFrom)
}

// isCloned reports whether a controller made the machine from a template, and so vouches for its cluster's label.
func isCloned(m *infrav1.OpenNebulaMachine) bool {
	return m.Annotations[clusterv1.TemplateClonedFromNameAnnotation] != ""
}

func markOf(m *infrav1.OpenNebulaMachine) string { return ownership.Mark(m, m.Spec.OwnerID) }
