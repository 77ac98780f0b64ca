package opennebula

import (
	"context"
	"errors"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/api/shared"
	one "github.com/omnebula/omnebula/internal/opennebula"
	"github.com/omnebula/omnebula/internal/provider"
)

// retries notices changes of a Cluster's retry annotation. The value at first sight asks for nothing, so a restart or
// a move repeats no retry.
type retries struct {
	seen  bool
	value string
}

func (r *retries) asked(cluster *clusterv1.Cluster) bool {
	if cluster == nil {
		return false
	}
	earlier := *r
	*r = retries{seen: true, value: cluster.Annotations[shared.RetryAnnotation]}
	return earlier.seen && earlier.value != r.value
}

func retryAsked(before, after client.Object) bool {
	return before.GetAnnotations()[shared.RetryAnnotation] != after.GetAnnotations()[shared.RetryAnnotation]
}

// heedRetry ends the pauses between a machine's failed calls.
func (m *memory) heedRetry(cluster *clusterv1.Cluster) {
	if m.retries.asked(cluster) {
		m.create, m.confirm, m.terminate = backoff{}, backoff{}, backoff{}
	}
}

// heedRetry ends the pauses between a cluster's failed calls, and has its router's broken VMs looked at.
func (m *clusterMemory) heedRetry(cluster *clusterv1.Cluster) {
	if m.retries.asked(cluster) {
		m.allocate, m.instantiate, m.balance, m.terminate, m.reserve, m.sweep = backoff{}, backoff{}, backoff{}, backoff{}, backoff{}, backoff{}
		m.retryRouter = true
	}
}

// giveUpOn dooms the VMs that were broken at a retry and still are, if the router has no room for another try.
func (m *clusterMemory) giveUpOn(plan routerPlan) routerPlan {
	if m.retryRouter && plan.create == 0 && len(plan.starting) == 0 {
		m.givenUp = slices.Clone(plan.broken)
	}
	m.retryRouter = false
	var broken []one.VM
	for _, vm := range plan.broken {
		if slices.ContainsFunc(m.givenUp, func(earlier one.VM) bool { return earlier.ID == vm.ID }) {
			plan.doomed = append(plan.doomed, vm)
		} else {
			broken = append(broken, vm)
		}
	}
	if len(broken) == len(plan.broken) {
		m.givenUp = nil
	}
	plan.broken = broken
	return plan
}

// setupImageRetries deletes a Cluster's OpenNebulaImages whose import ended in an error, at each retry. Whoever waits
// for one then orders it again.
func setupImageRetries(mgr ctrl.Manager, options provider.Options) error {
	c := mgr.GetClient()
	onRetry := predicate.Funcs{
		CreateFunc: func(event.CreateEvent) bool { return false },
		DeleteFunc: func(event.DeleteEvent) bool { return false },
		UpdateFunc: func(e event.UpdateEvent) bool { return retryAsked(e.ObjectOld, e.ObjectNew) },
	}
	return ctrl.NewControllerManagedBy(mgr).
		Named("opennebulaimage-retry").
		For(&clusterv1.Cluster{}, builder.WithPredicates(onRetry)).
		WithOptions(options.Controller()).
		Complete(reconcile.Func(func(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
			cluster, images := &clusterv1.Cluster{}, &infrav1.OpenNebulaImageList{}
			if err := c.Get(ctx, req.NamespacedName, cluster); err != nil || isPausedCluster(cluster) || !options.Watches(cluster) {
				return ctrl.Result{}, client.IgnoreNotFound(err)
			}
			failures := c.List(ctx, images, client.InNamespace(req.Namespace))
			for _, img := range images.Items {
				owned := slices.ContainsFunc(img.OwnerReferences, func(ref metav1.OwnerReference) bool { return ref.UID == cluster.UID })
				if owned && strings.Contains(conditions.GetMessage(&img, clusterv1.ReadyCondition), imageInError) {
					failures = errors.Join(failures, client.IgnoreNotFound(c.Delete(ctx, &img, client.Preconditions{UID: &img.UID, ResourceVersion: &img.ResourceVersion})))
				}
			}
			return ctrl.Result{}, failures
		}))
}
