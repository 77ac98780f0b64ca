package serviceinstance

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/internal/progress"
)

// remove destroys or orphans the service, and returns nil once the finalizer is off.
func (r *reconciler) remove(ctx context.Context, p *pass) error {
	// A tenant can write the annotation too, so it only explains a record's absence. An orphan keeps its passwords even then.
	excused := p.stored == nil && metav1.HasAnnotation(p.instance.ObjectMeta, addonsv1.ServiceRemovedAnnotation)
	if !excused || p.instance.Spec.DeletionPolicy == addonsv1.DeletionPolicyOrphan {
		if err := r.removeService(ctx, p); err != nil {
			return err
		}
		if err := r.excuseRecord(ctx, p.instance); err != nil {
			return err
		}
	}
	if p.record != nil {
		if err := r.dropRecord(ctx, p.stored); err != nil {
			return err
		}
	}
	return client.IgnoreNotFound(r.amend(ctx, p.instance, func(instance *addonsv1.ServiceInstance) {
		controllerutil.RemoveFinalizer(instance, addonsv1.ServiceInstanceFinalizer)
	}))
}

func (r *reconciler) removeService(ctx context.Context, p *pass) error {
	if p.stored == nil && !p.placed() {
		return nil
	}
	if p.instance.Spec.DeletionPolicy == addonsv1.DeletionPolicyOrphan {
		return r.orphan(ctx, p)
	}
	// A namespace is emptied in no useful order. Its Clusters will be destroyed, or orphaned with what runs on them.
	if namespace, err := r.namespace(ctx, p.instance.PlanNamespace()); client.IgnoreNotFound(err) != nil {
		return err
	} else if err == nil && !namespace.DeletionTimestamp.IsZero() {
		return r.abandonReleases(ctx, p)
	}
	if p.record == nil {
		return orOrphan(p.lost)
	}
	if err := r.emptyCluster(ctx, p); err != nil {
		return orOrphan(err)
	}
	if err := r.abandonReleases(ctx, p); err != nil {
		return err
	}
	if p.record.Cluster.Dedicated {
		if err := r.removeDedicated(ctx, p); err != nil {
			return err
		}
	}
	r.events.Eventf(p.instance, nil, corev1.EventTypeNormal, "Removed", "Delete", "Removed the service from Cluster %s", p.record.Cluster.Name)
	return nil
}

// emptyCluster removes the parts, so that operators can release what they hold elsewhere, and then the namespace.
func (r *reconciler) emptyCluster(ctx context.Context, p *pass) error {
	if p.record.Namespace == "" || p.cluster == nil || !p.cluster.DeletionTimestamp.IsZero() {
		return nil
	}
	remote, err := r.connect(ctx, p)
	if err != nil && p.record.Cluster.Dedicated {
		return progress.IgnoreWait(err) // It is deleted as a whole.
	}
	if err != nil {
		return err
	}
	if err := r.removeParts(ctx, p, remote, p.record.Parts); err != nil {
		return err
	}
	remaining, err := removeMarked(ctx, p, remote, corev1.SchemeGroupVersion.WithKind("Namespace"), client.ObjectKey{Name: p.id})
	if remaining != nil {
		return progress.Waitf(addonsv1.RemovingReason, "waiting for namespace %s of Cluster %s to be deleted", p.id, remote.Name)
	}
	return err
}

func (r *reconciler) orphan(ctx context.Context, p *pass) error {
	if err := r.keepPasswords(ctx, p); err != nil {
		return err
	}
	if err := r.abandonReleases(ctx, p); err != nil {
		return err
	}
	r.events.Eventf(p.instance, nil, corev1.EventTypeNormal, "Orphaned", "Delete", "Left the service running in namespace %s", p.id)
	return nil
}

// abandonReleases deletes the instance's ClusterHelmReleases with no uninstall, and does not wait for them.
func (r *reconciler) abandonReleases(ctx context.Context, p *pass) error {
	if p.record == nil {
		return nil
	}
	for _, part := range p.record.Parts {
		if part.Release {
			if err := progress.IgnoreWait(r.removeRelease(ctx, p, part.Name, addonsv1.DeletionPolicyOrphan)); err != nil {
				return err
			}
		}
	}
	return nil
}

// orOrphan adds the way out to a wait that may never end.
func orOrphan(outcome error) error {
	if wait := progress.AsWait(outcome); wait != nil && wait.Reason != addonsv1.RemovingReason {
		return progress.Waitf(wait.Reason, "%s; to delete only this object, set deletionPolicy to Orphan", wait.Message)
	}
	return outcome
}
