package serviceinstance

import (
	"bytes"
	"context"
	"fmt"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/api/shared"
	"github.com/omnebula/omnebula/internal/apiobject"
	"github.com/omnebula/omnebula/internal/progress"
	"github.com/omnebula/omnebula/internal/serviceplan"
)

const valuesKeyPrefix = "values-"

// chartRelease is a ClusterHelmRelease with the Secret that holds its values. Each is nil if it does not exist.
type chartRelease struct {
	release *addonsv1.ClusterHelmRelease
	values  *corev1.Secret
}

func ownReleaseName(id string, release *serviceplan.Release) string { return id + "-" + release.Name }

func valuesName(release string) string { return release + "-values" }

func (r *reconciler) readRelease(ctx context.Context, key client.ObjectKey) (found chartRelease, err error) {
	release := &addonsv1.ClusterHelmRelease{}
	if err = r.cache.Get(ctx, key, release); apierrors.IsNotFound(err) {
		err = r.live.Get(ctx, key, release)
	}
	if err == nil {
		found.release = release
	} else if !apierrors.IsNotFound(err) {
		return found, fmt.Errorf("reading ClusterHelmRelease %s: %w", key.Name, err)
	}
	found.values, err = r.secret(ctx, client.ObjectKey{Namespace: key.Namespace, Name: valuesName(key.Name)})
	return found, err
}

// refuseForeign returns a Wait if either object exists and fails the test.
func (c chartRelease) refuseForeign(ours func(metav1.Object) bool) error {
	switch {
	case c.release != nil && !ours(c.release):
		return notOwned(addonsv1.ClusterHelmReleaseKind, c.release.Name)
	case c.values != nil && !ours(c.values):
		return notOwned("Secret", c.values.Name)
	}
	return nil
}

// keepOwnRelease installs a service's chart in the instance's namespace.
func (r *reconciler) keepOwnRelease(ctx context.Context, p *pass, wanted *serviceplan.Release) error {
	blank := &addonsv1.ClusterHelmRelease{ObjectMeta: r.metadata(p, ownReleaseName(p.id, wanted))}
	blank.Spec.CreateNamespace = new(false)
	p.stamp(blank)
	found, err := r.readRelease(ctx, client.ObjectKeyFromObject(blank))
	if err != nil {
		return err
	}
	if err := found.refuseForeign(p.owns); err != nil {
		return err
	}
	if err := r.keepOwner(ctx, p, &found); err != nil {
		return err
	}
	release, err := r.writeRelease(ctx, p, found, blank, wanted)
	if err != nil {
		return err
	}
	return releaseReady(release)
}

// keepOwner gives a release and its values their Cluster back, should that reference have been removed.
func (r *reconciler) keepOwner(ctx context.Context, p *pass, found *chartRelease) (err error) {
	if found.values, err = ownedBy(ctx, r.client, found.values, p.cluster); err == nil {
		found.release, err = ownedBy(ctx, r.client, found.release, p.cluster)
	}
	return err
}

// ownedBy returns the object as it is stored afterwards. Either it or the Cluster may be nil.
func ownedBy[T any, P apiobject.Pointer[T]](ctx context.Context, c client.Client, obj P, cluster *clusterv1.Cluster) (P, error) {
	if obj == nil || cluster == nil || apiobject.IsDeleting(obj) {
		return obj, nil
	}
	owned, _ := obj.DeepCopyObject().(P)
	setOwner(owned, cluster, clusterv1.GroupVersion.String(), clusterv1.ClusterKind)
	if equality.Semantic.DeepEqual(obj.GetOwnerReferences(), owned.GetOwnerReferences()) {
		return obj, nil
	}
	if err := c.Patch(ctx, owned, apiobject.LockedTo(obj)); err != nil {
		return obj, fmt.Errorf("making the Cluster an owner of %s: %w", obj.GetName(), err)
	}
	return owned, nil
}

// writeRelease makes found match wanted. What does not exist starts as blank.
func (r *reconciler) writeRelease(ctx context.Context, p *pass, found chartRelease, blank *addonsv1.ClusterHelmRelease, wanted *serviceplan.Release) (*addonsv1.ClusterHelmRelease, error) {
	values, release := &corev1.Secret{ObjectMeta: *blank.ObjectMeta.DeepCopy()}, blank
	values.Name = valuesName(blank.Name)
	if found.values != nil {
		values = found.values.DeepCopy()
	}
	if found.release != nil {
		release = found.release.DeepCopy()
	}
	key := valuesKey(values.Data, wanted.Values)
	values.Data = map[string][]byte{key: wanted.Values}
	if err := r.writeSecret(ctx, found.values, values); err != nil {
		return nil, err
	}

	spec := &release.Spec
	spec.ClusterRef.Name, spec.ReleaseName, spec.Namespace = p.record.Cluster.Name, wanted.Name, wanted.Namespace
	spec.Chart, spec.Options = wanted.Chart, *wanted.Options.DeepCopy()
	spec.LiteralValues = !isShared(release) // Only an instance's own chart gets a tenant's text.
	spec.ValuesFrom = []addonsv1.ValuesSource{{Kind: addonsv1.ValuesFromSecret, LocalReference: shared.LocalReference{Name: values.Name}, Key: key}}
	var err error
	switch {
	case found.release == nil:
		err = r.client.Create(ctx, release)
	case !equality.Semantic.DeepEqual(found.release.Spec, release.Spec):
		err = r.client.Patch(ctx, release, apiobject.LockedTo(found.release))
	}
	if apierrors.IsAlreadyExists(err) {
		return nil, progress.Waitf(addonsv1.ReleaseNotReadyReason, "waiting for chart %s", wanted.Chart.Name)
	}
	if err != nil {
		return nil, fmt.Errorf("writing ClusterHelmRelease %s: %w", release.Name, err)
	}
	return release, nil
}

// valuesKey numbers the versions of the values. New values thus change the release's spec, and its status is
// not believed until it has caught up.
func valuesKey(stored map[string][]byte, values []byte) string {
	last := 0
	for key, old := range stored {
		if bytes.Equal(old, values) {
			return key
		}
		number, _ := strconv.Atoi(strings.TrimPrefix(key, valuesKeyPrefix))
		last = max(last, number)
	}
	return valuesKeyPrefix + strconv.Itoa(last+1)
}

func releaseReady(release *addonsv1.ClusterHelmRelease) error {
	ready := conditions.Get(release, clusterv1.ReadyCondition)
	chart := release.Spec.Chart.Name
	switch {
	case ready == nil || ready.ObservedGeneration != release.Generation:
		return progress.Waitf(addonsv1.ReleaseNotReadyReason, "waiting for chart %s", chart)
	case ready.Status != metav1.ConditionTrue || !release.DeletionTimestamp.IsZero():
		return progress.Waitf(addonsv1.ReleaseNotReadyReason, "waiting for chart %s (ClusterHelmRelease %s): %s: %s", chart, release.Name, ready.Reason, ready.Message)
	}
	return nil
}

// removeRelease deletes one of the instance's own releases, and returns a Wait until it has gone.
func (r *reconciler) removeRelease(ctx context.Context, p *pass, name string, policy addonsv1.DeletionPolicy) error {
	found, err := r.readRelease(ctx, p.beside(name))
	if err != nil {
		return err
	}
	if found.values != nil && p.owns(found.values) {
		if err := r.client.Delete(ctx, found.values); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("deleting Secret %s: %w", found.values.Name, err)
		}
	}
	if found.release == nil || !p.owns(found.release) {
		return nil
	}
	release := found.release.DeepCopy()
	if policy == addonsv1.DeletionPolicyOrphan && release.Spec.DeletionPolicy != policy {
		release.Spec.DeletionPolicy = policy
		err = r.client.Patch(ctx, release, client.MergeFrom(found.release))
	}
	if err == nil && release.DeletionTimestamp.IsZero() {
		err = r.client.Delete(ctx, release, client.Preconditions{UID: &release.UID})
	}
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("deleting ClusterHelmRelease %s: %w", name, err)
	}
	return progress.Waitf(addonsv1.RemovingReason, "waiting for ClusterHelmRelease %s to be uninstalled", name)
}
