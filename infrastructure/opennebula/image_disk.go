package opennebula

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/apiobject"
	"github.com/omnebula/omnebula/internal/clustertalos"
	"github.com/omnebula/omnebula/internal/connection"
	one "github.com/omnebula/omnebula/internal/opennebula"
	"github.com/omnebula/omnebula/internal/progress"
)

// disk returns the fields that pick the source's image in a DISK, or a wait.
func (r *imageImporter) disk(ctx context.Context, session *one.Session, user connection.User, cluster *clusterv1.Cluster, source infrav1.OpenNebulaImageSource) (one.Template, error) {
	if !source.Imported() {
		return selector(ctx, "IMAGE", source.Reference(), session.ImageNamed)
	}
	if isTalos(source) {
		talos, err := clustertalos.Of(ctx, r.live, cluster)
		if err != nil {
			return nil, err
		}
		var refusal *progress.Wait
		if source, refusal = admitTalos(talos, source); refusal != nil {
			return nil, refusal.RetryAfter(r.timing.SlowestRetry)
		}
	}
	img, err := r.order(ctx, user, cluster, source)
	if apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) {
		return nil, r.awaiting(user, img).RetryAfter(r.timing.BusyPoll / 4)
	}
	if err != nil {
		return nil, err
	}
	if !usable(img) {
		return nil, r.awaiting(user, img)
	}
	// The session keeps its list of images until a create misses one, so this costs no call per VM.
	listed, err := session.ImageNamed(ctx, img.Status.ImageName)
	if kind := one.KindOf(err); err != nil && kind != one.NotFound && kind != one.Ambiguous {
		return nil, err
	}
	if err != nil || listed.ID != int(*img.Status.ImageID) {
		r.doubt(img)
		return nil, progress.Waitf(infrav1.ImageImportingReason, "OpenNebulaImage %s: its image is gone, and is imported again", img.Name).RetryAfter(r.timing.FirstRetry)
	}
	return one.Template{}.With("IMAGE_ID", strconv.Itoa(listed.ID)), nil
}

// order returns the OpenNebulaImage for a source, with the Cluster among its owners.
func (r *imageImporter) order(ctx context.Context, user connection.User, cluster *clusterv1.Cluster, source infrav1.OpenNebulaImageSource) (*infrav1.OpenNebulaImage, error) {
	img := &infrav1.OpenNebulaImage{ObjectMeta: metav1.ObjectMeta{
		Namespace: user.GetNamespace(), Name: identifyImport(source).objectName(user.ConnectionName(), user.GetLabels()[clusterv1.WatchLabel]),
	}}
	err := r.client.Get(ctx, client.ObjectKeyFromObject(img), img)
	switch {
	case apierrors.IsNotFound(err):
		img.Spec.ConnectionRef.Name, img.Spec.Source = user.ConnectionName(), source
		if shard, sharded := user.GetLabels()[clusterv1.WatchLabel]; sharded {
			img.Labels = map[string]string{clusterv1.WatchLabel: shard}
		}
		if err = controllerutil.SetOwnerReference(cluster, img, r.client.Scheme()); err == nil {
			err = r.client.Create(ctx, img)
		}
	case err == nil && !isOwnedBy(img, cluster):
		before := img.DeepCopy()
		if err = controllerutil.SetOwnerReference(cluster, img, r.client.Scheme()); err == nil {
			err = r.client.Patch(ctx, img, apiobject.LockedTo(before))
		}
	}
	if err != nil {
		return img, fmt.Errorf("asking for OpenNebulaImage %s: %w", img.Name, err)
	}
	return img, nil
}

// usable includes an object whose deletion waits for VMs, since no other can take its name until they are gone.
func usable(img *infrav1.OpenNebulaImage) bool {
	want := infrav1.ImageReadyReason
	if apiobject.IsDeleting(img) {
		want = infrav1.ImageInUseReason
	}
	return img.Status.ImageID != nil && conditions.GetReason(img, clusterv1.ReadyCondition) == want
}

// awaiting passes the image's state on. A watch wakes machines, and others look again soon, which costs no call.
func (r *imageImporter) awaiting(user connection.User, img *infrav1.OpenNebulaImage) *progress.Wait {
	reason, message := infrav1.ImageImportingReason, "waiting for the import to start"
	if ready := conditions.Get(img, clusterv1.ReadyCondition); ready != nil && ready.Status != metav1.ConditionTrue {
		message = ready.Message
		switch {
		case ready.Reason == infrav1.ImageNotOwnedReason:
			reason = ready.Reason
		case ready.Reason != reason && !apiobject.IsDeleting(img) && !isInterim(&progress.Wait{Reason: ready.Reason}):
			reason = infrav1.ImageFailedReason
		}
	}
	retry := r.timing.BusyPoll
	if _, woken := user.(*infrav1.OpenNebulaMachine); woken {
		retry = r.timing.SlowestRetry
	}
	return progress.Waitf(reason, "OpenNebulaImage %s: %s", img.Name, message).RetryAfter(retry)
}

// awaitsImage reports whether a wait is one of disk's own, which no call to OpenNebula has caused.
func awaitsImage(wait *progress.Wait) bool {
	return strings.HasPrefix(wait.Reason, "Image") || wait.Reason == infrav1.TalosVersionUnknownReason
}
