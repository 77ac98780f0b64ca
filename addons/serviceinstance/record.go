package serviceinstance

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/omnebula/omnebula/addons/servicerecord"
	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/internal/apiobject"
	"github.com/omnebula/omnebula/internal/ownership"
	"github.com/omnebula/omnebula/internal/progress"
)

// observe reads the instance's record and its Cluster. The absence of either is never taken from a cache.
func (r *reconciler) observe(ctx context.Context, instance *addonsv1.ServiceInstance) (*pass, error) {
	p := &pass{instance: instance, id: servicerecord.ID(instance), mark: ownership.Label(instance, instance.Spec.OwnerID)}
	if instance.Spec.InstanceID != "" && !p.placed() {
		p.lost = progress.Waitf(addonsv1.CopiedManifestReason, "spec.instanceID is another instance's; make this one again without ownerID and instanceID")
		return p, nil
	}
	if instance.Spec.OwnerID == "" {
		return p, nil
	}
	key, secret := servicerecord.Key(instance), &corev1.Secret{}
	switch err := r.live.Get(ctx, key, secret); {
	case apierrors.IsNotFound(err) && p.placed():
		p.lost = progress.Waitf(addonsv1.RecordUnavailableReason,
			"waiting for the instance's record, Secret %s, which moves with that namespace; the service is left as it is", key)
		return p, nil
	case err != nil:
		return p, client.IgnoreNotFound(err)
	}
	record, err := servicerecord.Decode(secret)
	if err != nil {
		p.stored, p.lost = secret, progress.Waitf(addonsv1.RecordUnavailableReason, "cannot read the instance's record, Secret %s: %v; the service is left as it is", key, err)
		return p, nil
	}
	p.stored, p.record = secret, record
	if p.cluster, err = r.clusterOf(ctx, p); p.cluster != nil || err != nil {
		return p, err
	}
	// A move takes the record away before its Cluster, so only a record that is still there shows the Cluster to be deleted.
	if err = r.live.Get(ctx, key, &corev1.Secret{}); apierrors.IsNotFound(err) {
		return r.observe(ctx, instance)
	}
	return p, err
}

func (p *pass) placed() bool { return p.instance.Spec.InstanceID == p.id }

func (p *pass) name() string { return client.ObjectKeyFromObject(p.instance).String() }

// beside names an object of the plan's namespace.
func (p *pass) beside(name string) client.ObjectKey {
	return client.ObjectKey{Namespace: p.instance.PlanNamespace(), Name: name}
}

func (r *reconciler) clusterOf(ctx context.Context, p *pass) (*clusterv1.Cluster, error) {
	key, cluster := p.beside(p.record.Cluster.Name), &clusterv1.Cluster{}
	if p.instance.DeletionTimestamp.IsZero() && r.cache.Get(ctx, key, cluster) == nil {
		return cluster, nil
	}
	if err := r.live.Get(ctx, key, cluster); err != nil {
		return nil, client.IgnoreNotFound(fmt.Errorf("reading Cluster %s: %w", key, err))
	}
	return cluster, nil
}

// save stores a changed copy of the record, and makes it the pass's own if that succeeds. A plan, if given, becomes
// an owner of it, as the Cluster does: a move then brings both before the record, and takes both away after it.
// The garbage collector deletes a record once both are gone or going in the foreground, and the finalizer then keeps it
// for the instance, which could not tell that loss from a move.
func (r *reconciler) save(ctx context.Context, p *pass, record servicerecord.Record, plan *addonsv1.ServicePlan) error {
	key := servicerecord.Key(p.instance)
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}}
	if p.stored != nil {
		secret = p.stored.DeepCopy()
	}
	if err := record.Encode(p.id, secret); err != nil {
		return err
	}
	if !apiobject.IsDeleting(secret) {
		controllerutil.AddFinalizer(secret, servicerecord.Finalizer)
	}
	if plan != nil {
		setOwner(secret, plan, addonsv1.GroupVersion.String(), addonsv1.ServicePlanKind)
	}
	if p.cluster != nil {
		setOwner(secret, p.cluster, clusterv1.GroupVersion.String(), clusterv1.ClusterKind)
	}
	var err error
	switch {
	case p.stored == nil:
		err = r.client.Create(ctx, secret)
	case !equality.Semantic.DeepEqual(p.stored, secret):
		err = r.client.Patch(ctx, secret, apiobject.LockedTo(p.stored))
	}
	if err != nil {
		return fmt.Errorf("storing the instance's record: %w", err)
	}
	p.record, p.stored = &record, secret
	return nil
}

// note stores one change to the record.
func (r *reconciler) note(ctx context.Context, p *pass, change func(*servicerecord.Record)) error {
	record := *p.record
	change(&record)
	return r.save(ctx, p, record, nil)
}

// dropRecord deletes a record's Secret, if that is still as it was read.
func (r *reconciler) dropRecord(ctx context.Context, record client.Object) (err error) {
	before, _ := record.DeepCopyObject().(client.Object)
	if controllerutil.RemoveFinalizer(record, servicerecord.Finalizer) {
		err = r.client.Patch(ctx, record, apiobject.LockedTo(before))
	}
	if err == nil && !apiobject.IsDeleting(before) {
		err = r.client.Delete(ctx, record, client.Preconditions{UID: new(before.GetUID())})
	}
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("deleting the instance's record: %w", err)
	}
	return nil
}

// excuseRecord precedes a record's removal, which would otherwise look like a move.
func (r *reconciler) excuseRecord(ctx context.Context, instance *addonsv1.ServiceInstance) error {
	return r.amend(ctx, instance, func(instance *addonsv1.ServiceInstance) {
		metav1.SetMetaDataAnnotation(&instance.ObjectMeta, addonsv1.ServiceRemovedAnnotation, "")
	})
}

// markPlaced tells later passes that a missing record is a loss. It precedes everything that is made for the instance.
func (r *reconciler) markPlaced(ctx context.Context, p *pass) error {
	isNew := !p.placed()
	err := r.amend(ctx, p.instance, func(instance *addonsv1.ServiceInstance) {
		instance.Spec.InstanceID = p.id
		if instance.Namespace == instance.PlanNamespace() {
			metav1.SetMetaDataLabel(&instance.ObjectMeta, clusterv1.ClusterNameLabel, p.record.Cluster.Name)
		}
	})
	if err == nil && isNew {
		r.events.Eventf(p.instance, nil, corev1.EventTypeNormal, "Placed", "Place", "Placed version %s on Cluster %s", p.record.Plan.Version, p.record.Cluster.Name)
	}
	return err
}

// setOwner replaces the object's owner of that kind, unless the new one is going.
func setOwner(obj, owner metav1.Object, apiVersion, kind string) {
	if !owner.GetDeletionTimestamp().IsZero() {
		return
	}
	refs, ref := obj.GetOwnerReferences(), metav1.OwnerReference{APIVersion: apiVersion, Kind: kind, Name: owner.GetName(), UID: owner.GetUID()}
	if i := slices.IndexFunc(refs, func(old metav1.OwnerReference) bool { return old.Kind == kind }); i >= 0 {
		refs[i] = ref
	} else {
		refs = append(refs, ref)
	}
	obj.SetOwnerReferences(refs)
}
