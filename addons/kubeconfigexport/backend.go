package kubeconfigexport

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"
	"k8s.io/apimachinery/pkg/api/meta"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/source"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/internal/connection"
	"github.com/omnebula/omnebula/internal/omni"
	"github.com/omnebula/omnebula/internal/ownership"
	"github.com/omnebula/omnebula/internal/progress"
)

// providerRetry is how often an export looks whether the control-plane provider has been installed.
const providerRetry = 10 * time.Second

// backEnd is all that needs the control-plane provider's CRDs. A watch on a kind that does not exist would stop the
// whole manager, so these begin when the first export needs them and the kinds are there.
type backEnd struct {
	manager    lateManager
	controller controller.Controller

	mu   sync.Mutex
	pool *omni.Pool
}

// sessions returns the pool, and starts it if need be.
func (b *backEnd) sessions() (*omni.Pool, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.pool != nil {
		return b.pool, nil
	}
	kind := omni.ConnectionKind(omni.KindOf[*omnires.Cluster](), omni.KindOf[*omnires.ClusterUUID]())
	for _, name := range []string{controlplanev1.OmniControlPlaneKind, kind.Name} {
		if err := b.requireKind(name); err != nil {
			return nil, err
		}
	}
	pool, err := connection.NewPool(b.manager, kind)
	if err == nil {
		controlPlanes := handler.TypedEnqueueRequestsFromMapFunc(b.exportsOf)
		err = errors.Join(
			b.controller.Watch(pool.Source(b.exportsOfSubjects)),
			b.controller.Watch(source.Kind(b.manager.GetCache(), &controlplanev1.OmniControlPlane{}, controlPlanes)),
		)
	}
	if err != nil {
		return nil, fmt.Errorf("starting to watch Omni: %w", err)
	}
	b.pool = pool
	return pool, nil
}

func (b *backEnd) requireKind(name string) error {
	gvk := controlplanev1.GroupVersion.WithKind(name)
	_, err := b.manager.GetRESTMapper().RESTMapping(gvk.GroupKind(), gvk.Version)
	if meta.IsNoMatchError(err) {
		return progress.Waitf(addonsv1.ControlPlaneUnavailableReason,
			"this management cluster has no kind %s; install the control-plane provider omnebula", name).RetryAfter(providerRetry)
	}
	return err
}

func (b *backEnd) exportsOf(ctx context.Context, controlPlane *controlplanev1.OmniControlPlane) []ctrl.Request {
	return exportsWith(ctx, b.manager.GetCache(), controlPlane.Namespace, byCluster, ownership.ClusterName(controlPlane))
}

func (b *backEnd) exportsOfSubjects(ctx context.Context, conn client.ObjectKey, subjects []string) []ctrl.Request {
	list := &controlplanev1.OmniControlPlaneList{}
	err := b.manager.GetCache().List(ctx, list, client.InNamespace(conn.Namespace), client.UnsafeDisableDeepCopy)
	var requests []ctrl.Request
	for i := range list.Items {
		controlPlane := &list.Items[i]
		concerned := len(subjects) == 0 || slices.Contains(subjects, omni.ClusterSubject(controlPlane.Spec.OmniClusterName))
		if concerned && controlPlane.ConnectionName() == conn.Name {
			requests = append(requests, b.exportsOf(ctx, controlPlane)...)
		}
	}
	return connection.OrLog(ctx, requests, err)
}
