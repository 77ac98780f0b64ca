package opennebula

import (
	"context"
	"net/http"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/event"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/apiobject"
	"github.com/omnebula/omnebula/internal/ownership"
	"github.com/omnebula/omnebula/internal/progress"
	"github.com/omnebula/omnebula/internal/provider"
)

// imageImporter gives machines and routers their images, and reconciles the OpenNebulaImages behind those.
type imageImporter struct {
	client  client.Client
	live    client.Reader
	pool    *sessionPool
	factory *http.Client
	options provider.Options
	timing  Timing
	doubts  chan event.GenericEvent
	pace    provider.Pace

	memories apiobject.Memories[imageMemory]
}

func (r *imageImporter) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	img := &infrav1.OpenNebulaImage{}
	if err := r.client.Get(ctx, req.NamespacedName, img); err != nil {
		if apierrors.IsNotFound(err) {
			r.memories.Forget(req.NamespacedName)
			r.pace.Forget(req)
		}
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if !r.options.Watches(img) || (apiobject.IsDeleting(img) && !controllerutil.ContainsFinalizer(img, infrav1.OpenNebulaImageFinalizer)) {
		return ctrl.Result{}, nil
	}
	stored := img.Status.DeepCopy()
	clusters, err := r.clustersOf(ctx, img)
	if err != nil {
		return ctrl.Result{}, err
	}
	if handsOff, err := ownership.HandsOff(ctx, r.client, pausingCluster(img, clusters), img); handsOff {
		return progress.Result(client.IgnoreNotFound(err))
	}
	if err := r.keepForOrphans(ctx, img, clusters); err != nil {
		return progress.Result(client.IgnoreNotFound(err))
	}
	if err := r.keepTies(ctx, img, clusters); err != nil {
		return progress.Result(client.IgnoreNotFound(err))
	}
	undecided := r.reviewKeep(ctx, img, clusters)
	if progress.IgnoreWait(undecided) != nil {
		return progress.Result(client.IgnoreNotFound(undecided))
	}

	var outcome, retirement error
	switch {
	case undecided != nil && apiobject.IsDeleting(img):
		outcome = undecided
	case apiobject.IsDeleting(img):
		if outcome = r.letGo(ctx, img); outcome == nil {
			return progress.Result(client.IgnoreNotFound(r.save(ctx, img, func() {
				controllerutil.RemoveFinalizer(img, infrav1.OpenNebulaImageFinalizer)
			})))
		}
	default:
		// An unused image that stays for its VMs is ready all the same.
		var stays bool
		if stays, retirement = r.retireIfUnused(ctx, img, clusters); !stays {
			return progress.Result(retirement)
		}
		outcome = r.provide(ctx, img)
	}
	reportReady(img, infrav1.ImageReadyReason, outcome)
	return progress.Result(outcome, retirement, undecided, progress.SaveLocked(ctx, r.client, img, &img.Status, stored))
}

// clustersOf returns the owners that exist. Only the API server is believed about one that does not.
func (r *imageImporter) clustersOf(ctx context.Context, img *infrav1.OpenNebulaImage) ([]*clusterv1.Cluster, error) {
	var clusters []*clusterv1.Cluster
	for _, name := range owningClusters(img) {
		cluster, err := ownership.ClusterOf(ctx, r.client, memberOf(img.Namespace, name))
		if cluster == nil && err == nil {
			cluster, err = ownership.ClusterOf(ctx, r.live, memberOf(img.Namespace, name))
		}
		if err != nil {
			return nil, err
		}
		if cluster != nil {
			clusters = append(clusters, cluster)
		}
	}
	return clusters, nil
}

// memberOf stands for an object of one cluster, where an image may be of several.
func memberOf(namespace, cluster string) metav1.Object {
	return &metav1.ObjectMeta{Namespace: namespace, Labels: map[string]string{clusterv1.ClusterNameLabel: cluster}}
}

func isPausedCluster(cluster *clusterv1.Cluster) bool {
	return (cluster.Spec.Paused != nil && *cluster.Spec.Paused) || ownership.MovedAway(cluster)
}

// pausingCluster returns the owner whose pause holds the image, or nil. One active owner is enough for an
// import, and one paused owner holds up a deletion.
func pausingCluster(img *infrav1.OpenNebulaImage, clusters []*clusterv1.Cluster) *clusterv1.Cluster {
	paused := slices.DeleteFunc(slices.Clone(clusters), func(c *clusterv1.Cluster) bool { return !isPausedCluster(c) })
	if len(paused) > 0 && (apiobject.IsDeleting(img) || len(paused) == len(clusters)) {
		return paused[0]
	}
	return nil
}

// save writes a change to metadata or spec, and keeps the status in hand. It fails on a stale object.
func (r *imageImporter) save(ctx context.Context, img *infrav1.OpenNebulaImage, change func()) error {
	status := img.Status.DeepCopy()
	err := apiobject.Edit(ctx, r.client, img, change, apiobject.LockedTo)
	img.Status = *status
	return err
}
