package serviceinstance

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/omnebula/omnebula/addons/servicerecord"
	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/internal/progress"
	"github.com/omnebula/omnebula/internal/serviceplan"
	"github.com/omnebula/omnebula/internal/workload"
)

// deliver makes the workload cluster match, and returns nil if every service is ready.
func (r *reconciler) deliver(ctx context.Context, p *pass, d *desired) error {
	placement := d.plan.Spec.Placement
	if placement.DedicatedCluster != nil {
		if err := r.keepDedicated(ctx, p, placement.DedicatedCluster); err != nil {
			return err
		}
	}
	remote, err := r.connect(ctx, p)
	if err != nil {
		return err
	}
	if err := r.keepNamespace(ctx, p, remote); err != nil {
		return err
	}
	var outcome error
	ready := map[string]bool{}
	for _, service := range d.rendered.Services {
		// What it waits for comes earlier, and is the outcome.
		if slices.ContainsFunc(service.DependsOn, func(name string) bool { return !ready[name] }) {
			continue
		}
		if err := r.deliverService(ctx, p, remote, service); err != nil {
			outcome = cmp.Or(outcome, fmt.Errorf("service %s: %w", service.Name, err))
		} else {
			ready[service.Name] = true
		}
	}
	if err := explainByStorage(ctx, remote, placement.StorageClass, d.rendered, outcome); err != nil {
		return err
	}
	return r.prune(ctx, p, remote, partsOf(p.id, d.rendered))
}

func (r *reconciler) connect(ctx context.Context, p *pass) (*workload.Cluster, error) {
	switch {
	case p.cluster == nil:
		return nil, clusterNotFound(p.record.Cluster.Name)
	case !p.cluster.DeletionTimestamp.IsZero():
		return nil, progress.Waitf(addonsv1.ClusterDeletingReason, "Cluster %s is being deleted, and the instance is not placed again", p.cluster.Name)
	}
	remote, err := r.pool.Get(ctx, workload.Access{Cluster: client.ObjectKeyFromObject(p.cluster)})
	isNew := p.record.Cluster.Dedicated && p.record.Namespace == "" && !ptr.Deref(p.cluster.Status.Initialization.ControlPlaneInitialized, false)
	if isNew && progress.AsWait(err) != nil {
		return nil, progress.Waitf(addonsv1.ClusterProvisioningReason, "waiting for the control plane of Cluster %s", p.cluster.Name)
	}
	return remote, err
}

// keepNamespace makes the instance's namespace once. To make it again would pass an empty service off as the old one.
func (r *reconciler) keepNamespace(ctx context.Context, p *pass, remote *workload.Cluster) error {
	reach := func(stage servicerecord.Stage) error {
		return r.note(ctx, p, func(record *servicerecord.Record) { record.Namespace = stage })
	}
	namespace := &corev1.Namespace{}
	err := remote.Client.Get(ctx, client.ObjectKey{Name: p.id}, namespace)
	if apierrors.IsNotFound(err) && p.record.Namespace != servicerecord.Made {
		if err := reach(servicerecord.Making); err != nil {
			return err
		}
		namespace = &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: p.id}}
		p.stamp(namespace)
		err = remote.Client.Create(ctx, namespace)
	}
	switch {
	case apierrors.IsNotFound(err) || !namespace.DeletionTimestamp.IsZero():
		return progress.Waitf(addonsv1.NamespaceLostReason,
			"namespace %s was deleted from Cluster %s, and is not made again; restore it from a backup, or delete the instance", p.id, remote.Name)
	case err != nil:
		return callFailed("making namespace "+p.id, err)
	case !p.owns(namespace):
		return notOwned("Namespace", p.id)
	// A dedicated Cluster was vetted at placement. Here the record says that it has never tried to make the namespace.
	case p.record.Namespace == "" && !p.record.Cluster.Dedicated:
		return reusedID("Namespace", p.id)
	}
	return reach(servicerecord.Made)
}

func (r *reconciler) deliverService(ctx context.Context, p *pass, remote *workload.Cluster, service *serviceplan.Service) error {
	for i := range service.Dependencies {
		if err := r.keepSharedChart(ctx, p, &service.Dependencies[i]); err != nil {
			return err
		}
	}
	if service.Release != nil {
		return r.keepOwnRelease(ctx, p, service.Release)
	}
	resource, err := applyAll(ctx, p, remote, service.Objects())
	if err != nil {
		return err
	}
	showOutputs(&p.instance.Status, service, resource)
	return readiness(ctx, remote, service, resource)
}

// callFailed reports a call to a workload cluster in words that hold still.
func callFailed(doing string, err error) error {
	if apierrors.IsConflict(err) {
		return err
	}
	return progress.Waitf(addonsv1.FailedReason, "%s: %s", doing, workload.Words(err))
}
