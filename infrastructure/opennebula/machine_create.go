package opennebula

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/api/shared"
	"github.com/omnebula/omnebula/internal/apiobject"
	one "github.com/omnebula/omnebula/internal/opennebula"
	"github.com/omnebula/omnebula/internal/ownership"
	"github.com/omnebula/omnebula/internal/progress"
)

// ownerTurn is how long a clone takes it for granted that its Machine comes. Each change of Ready costs two writes,
// as core repeats it on the Machine.
const ownerTurn = 30 * time.Second

// prepare gives the machine its connection, and returns a wait until a VM may be created for it.
func (r *machineReconciler) prepare(ctx context.Context, m *infrav1.OpenNebulaMachine, owners owners) error {
	switch remaining := ownerTurn - time.Since(r.memories.of(m).touchedAt); {
	case owners.machine == nil && owners.cluster != nil && isCloned(m) && remaining > 0:
		return awaitBootstrapData().RetryAfter(remaining)
	case owners.machine == nil || owners.cluster == nil:
		return progress.Waitf(infrav1.WaitingForOwnerReason, "waiting for a Machine of an existing Cluster to name this object in spec.infrastructureRef")
	case apiobject.IsDeleting(owners.machine) || apiobject.IsDeleting(owners.cluster):
		return ownerDeleting()
	case !infrastructureProvisioned(owners.cluster):
		return progress.Waitf(clusterv1.WaitingForClusterInfrastructureReadyReason, "waiting for the infrastructure of Cluster %s", owners.cluster.Name)
	}
	if err := r.inheritConnection(ctx, m, owners.cluster); err != nil {
		return err
	}
	switch {
	case owners.machine.Spec.Bootstrap.DataSecretName == nil:
		return awaitBootstrapData()
	case m.Status.Identity == nil:
		// A guest must never join under an identity that nobody has been told of.
		return r.interim()
	}
	return nil
}

// inheritConnection copies the cluster's connection, so that the machine can be deleted without the cluster's objects.
func (r *machineReconciler) inheritConnection(ctx context.Context, m *infrav1.OpenNebulaMachine, cluster *clusterv1.Cluster) error {
	if m.Spec.ConnectionRef != nil {
		return nil
	}
	ref, err := r.connectionOf(ctx, cluster)
	if err != nil {
		return err
	}
	return r.save(ctx, m, func() { m.Spec.ConnectionRef = ref })
}

func (r *machineReconciler) connectionOf(ctx context.Context, cluster *clusterv1.Cluster) (*shared.LocalReference, error) {
	key, ours := openNebulaClusterOf(cluster)
	if !ours {
		return nil, progress.Waitf(shared.ConnectionNotFoundReason, "Cluster %s has no OpenNebulaCluster to take a connection from; set spec.connectionRef", cluster.Name)
	}
	infra := &infrav1.OpenNebulaCluster{}
	switch err := r.client.Get(ctx, key, infra); {
	case apierrors.IsNotFound(err):
		return nil, progress.Waitf(clusterv1.WaitingForClusterInfrastructureReadyReason, "OpenNebulaCluster %s does not exist", key.Name).RetryAfter(r.timing.FirstRetry)
	case err != nil:
		return nil, fmt.Errorf("reading OpenNebulaCluster %s: %w", key.Name, err)
	}
	return &infra.Spec.ConnectionRef, nil
}

func (r *machineReconciler) create(ctx context.Context, m *infrav1.OpenNebulaMachine, owners owners, v view) error {
	if err := r.prepare(ctx, m, owners); err != nil {
		return err
	}
	settings, err := clusterNetworkDefaults(ctx, r.client, owners.cluster, m.Spec.OpenNebulaMachineSettings)
	if err != nil {
		return err
	}
	addresses, err := r.claimAddresses(ctx, m, owners.cluster.Name)
	if err != nil {
		return err
	}
	sources, err := r.resolve(ctx, v.Session, m, owners, settings)
	if one.KindOf(err) != "" {
		return r.explain("cannot create the VM", err)
	} else if err != nil {
		return err
	}
	sources.addresses = addresses
	userData, err := r.bootstrapData(ctx, owners.machine)
	if err != nil {
		return err
	}
	request, err := renderVM(settings, sources, guest{
		hostname: hostname(owners.machine.Name),
		uuid:     ownership.UUID(m, m.Spec.OwnerID),
		mark:     markOf(m),
		userData: userData,
	})
	if err != nil {
		return err
	}
	if request, err = r.place(ctx, v, m, owners, sources, request); err != nil {
		return err
	}
	if err := r.requireLiveMachine(ctx, owners.machine); err != nil {
		return err
	}
	return r.createOnce(ctx, m, v, request)
}

// createOnce brackets the call with a stored intent. That write fails on a stale object, and while it
// stands nothing else is created and the finalizer stays.
func (r *machineReconciler) createOnce(ctx context.Context, m *infrav1.OpenNebulaMachine, v view, request one.VMRequest) error {
	err := r.save(ctx, m, func() {
		metav1.SetMetaDataAnnotation(&m.ObjectMeta, infrav1.CreateAttemptAnnotation, time.Now().UTC().Format(time.RFC3339Nano))
		metav1.SetMetaDataAnnotation(&m.ObjectMeta, shared.InstallationAnnotation, v.inventory.Installation)
	})
	if err != nil {
		return err
	}
	id, refusal := v.CreateVM(ctx, request)
	mem, log := r.memories.of(m), ctrl.LoggerFrom(ctx)
	mem.attemptEndedAt = time.Now()

	if refusal != nil && one.KindOf(refusal) != one.Unanswered {
		err := r.record(ctx, m, func() {
			delete(m.Annotations, infrav1.CreateAttemptAnnotation)
			delete(m.Annotations, shared.InstallationAnnotation)
		})
		if err != nil {
			return err
		}
		return r.explainCreate(m, refusal)
	}
	mem.touchedAt = mem.attemptEndedAt
	v.PollWithin(0)
	if refusal != nil {
		log.Info("The call to create the VM got no answer", "cause", refusal.Error())
		return createUnconfirmed()
	}
	log.Info("Created the VM", "vmID", id)
	if err := r.record(ctx, m, func() { setVM(m, id, v.inventory) }); err != nil {
		return err
	}
	return r.timing.created(m, id)
}

func (r *machineReconciler) bootstrapData(ctx context.Context, machine *clusterv1.Machine) ([]byte, error) {
	name := *machine.Spec.Bootstrap.DataSecretName
	if name == "" {
		return nil, nil // Cluster API's way to say that the machine needs none.
	}
	secret := &corev1.Secret{}
	err := r.live.Get(ctx, client.ObjectKey{Namespace: machine.Namespace, Name: name}, secret)
	if client.IgnoreNotFound(err) != nil {
		return nil, fmt.Errorf("reading Secret %s: %w", name, err)
	}
	if len(secret.Data["value"]) == 0 {
		return nil, progress.Waitf(clusterv1.WaitingForBootstrapDataReason, "waiting for Secret %s to hold the bootstrap data under the key \"value\"", name)
	}
	return secret.Data["value"], nil
}

// requireLiveMachine asks the API server, since the control plane takes a deleted Machine that has no VM
// yet for one that will never join.
func (r *machineReconciler) requireLiveMachine(ctx context.Context, cached *clusterv1.Machine) error {
	machine := &clusterv1.Machine{}
	switch err := r.live.Get(ctx, client.ObjectKeyFromObject(cached), machine); {
	case apierrors.IsNotFound(err) || apiobject.IsDeleting(machine):
		return ownerDeleting()
	case err != nil:
		return fmt.Errorf("reading Machine %s: %w", cached.Name, err)
	}
	return nil
}
