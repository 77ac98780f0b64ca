package selfmanaged

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/annotations"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/internal/ownership"
	"github.com/omnebula/omnebula/internal/provider"
)

type reconciler struct {
	client  client.Client
	live    client.Reader
	options provider.Options
	pace    provider.Pace
}

// Setup adds the controller that keeps Annotation. Its requests name Clusters.
func Setup(mgr ctrl.Manager, options provider.Options) error {
	toCluster := handler.EnqueueRequestsFromMapFunc(func(_ context.Context, object client.Object) []ctrl.Request {
		if name := ownership.ClusterName(object); name != "" {
			return []ctrl.Request{{NamespacedName: client.ObjectKey{Namespace: object.GetNamespace(), Name: name}}}
		}
		return nil
	})
	r := &reconciler{client: mgr.GetClient(), live: mgr.GetAPIReader(), options: options}
	return ctrl.NewControllerManagedBy(mgr).
		Named("self-managed").
		WithOptions(r.pace.Apply(options.Controller())).
		For(&clusterv1.Cluster{}, whenChanged(func(c *clusterv1.Cluster) string {
			return fmt.Sprint(annotations.IsPaused(c, c), c.Spec.ControlPlaneRef)
		})).
		Watches(&controlplanev1.OmniControlPlane{}, toCluster, whenChanged(func(c *controlplanev1.OmniControlPlane) string {
			return fmt.Sprint(annotations.HasPaused(c), ownership.ClusterName(c), c.Annotations[Annotation])
		})).
		Watches(&clusterv1.Machine{}, toCluster, whenChanged(func(m *clusterv1.Machine) string {
			return m.Spec.ProviderID + " " + m.Status.NodeRef.Name
		})).
		Complete(r)
}

// whenChanged drops the updates that cannot change the answer, since each pass lists the Nodes.
func whenChanged[T client.Object](view func(T) string) builder.Predicates {
	return builder.WithPredicates(predicate.Funcs{
		UpdateFunc: func(e event.UpdateEvent) bool { return view(e.ObjectOld.(T)) != view(e.ObjectNew.(T)) },
	})
}

// Reconcile implements reconcile.Reconciler.
func (r *reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	cluster, controlPlane := &clusterv1.Cluster{}, &controlplanev1.OmniControlPlane{}
	if err := r.client.Get(ctx, request.NamespacedName, cluster); err != nil {
		r.pace.Forget(request)
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	name := controlplanev1.NameOfOmniControlPlane(cluster)
	if name == "" || !cluster.DeletionTimestamp.IsZero() {
		return ctrl.Result{}, nil
	}
	if err := r.client.Get(ctx, client.ObjectKey{Namespace: cluster.Namespace, Name: name}, controlPlane); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	// While a move has the cluster paused, some of its Machines may be missing.
	if !r.options.Watches(controlPlane) || annotations.IsPaused(cluster, controlPlane) || annotations.HasPaused(cluster) || ownership.MovedAway(controlPlane) {
		return ctrl.Result{}, nil
	}
	self, err := r.look(ctx, cluster, controlPlane)
	if apierrors.IsForbidden(err) {
		// A manager that is confined to a namespace may have no right to Nodes. No answer is then the true one.
		return ctrl.Result{}, nil
	}
	if err != nil || controlPlane.Annotations[Annotation] == answer(controlPlane, self) {
		return ctrl.Result{}, err
	}
	patch := client.MergeFrom(controlPlane.DeepCopy())
	metav1.SetMetaDataAnnotation(&controlPlane.ObjectMeta, Annotation, answer(controlPlane, self))
	return ctrl.Result{}, client.IgnoreNotFound(r.client.Patch(ctx, controlPlane, patch))
}

// look believes the cached Machines while they bear out the published answer, and only the API server for a new one.
func (r *reconciler) look(ctx context.Context, cluster *clusterv1.Cluster, controlPlane metav1.Object) (self bool, _ error) {
	var nodes corev1.NodeList
	if err := r.live.List(ctx, &nodes); err != nil || len(nodes.Items) == 0 {
		return false, err
	}
	var cached, stored clusterv1.MachineList
	inNamespace, own := client.InNamespace(cluster.Namespace), client.MatchingLabels{clusterv1.ClusterNameLabel: cluster.Name}
	if err := r.client.List(ctx, &cached, inNamespace, own, client.UnsafeDisableDeepCopy); err != nil {
		return false, err
	}
	r.pace.Begin(ctrl.Request{NamespacedName: client.ObjectKeyFromObject(cluster)}, len(cached.Items))
	if published, known := Published(controlPlane); known && published == RunsOn(nodes.Items, cached.Items) {
		return published, nil
	}
	err := r.live.List(ctx, &stored, inNamespace, own)
	return RunsOn(nodes.Items, stored.Items), err
}
