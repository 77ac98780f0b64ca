package opennebula

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/annotations"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/api/shared"
	"github.com/omnebula/omnebula/internal/apiobject"
	"github.com/omnebula/omnebula/internal/connection"
	one "github.com/omnebula/omnebula/internal/opennebula"
	"github.com/omnebula/omnebula/internal/ownership"
	"github.com/omnebula/omnebula/internal/progress"
	"github.com/omnebula/omnebula/internal/provider"
)

// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=opennebulamachinetemplates,verbs=get;list;watch
// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=opennebulamachinetemplates/status,verbs=patch

// A base template is read again after so many idle polls: ten minutes, or one while it cannot be read.
const (
	pollsPerRefresh = 30
	pollsPerRetry   = 3
)

// templateReconciler tells the cluster autoscaler what the machines of an OpenNebulaMachineTemplate are like.
type templateReconciler struct {
	client  client.Client
	pool    *sessionPool
	options provider.Options
	timing  Timing
}

func setupMachineTemplates(mgr ctrl.Manager, pool *sessionPool, options provider.Options, timing Timing) error {
	r := &templateReconciler{client: mgr.GetClient(), pool: pool, options: options, timing: timing}
	healthChanged := func(ctx context.Context, conn client.ObjectKey, labels []string) []ctrl.Request {
		if len(labels) > 0 {
			return nil
		}
		return r.lackingCapacity(ctx, conn.Namespace)
	}
	clusterChanged := func(ctx context.Context, cluster client.Object) []ctrl.Request {
		return r.lackingCapacity(ctx, cluster.GetNamespace())
	}
	return ctrl.NewControllerManagedBy(mgr).
		For(&infrav1.OpenNebulaMachineTemplate{}).
		WithOptions(options.Controller()).
		Watches(&clusterv1.Cluster{}, handler.EnqueueRequestsFromMapFunc(clusterChanged), builder.WithPredicates(clusterGateChanged)).
		Watches(&infrav1.OpenNebulaCluster{}, handler.EnqueueRequestsFromMapFunc(clusterChanged), builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		WatchesRawSource(pool.Source(healthChanged)).
		Complete(r)
}

func (r *templateReconciler) lackingCapacity(ctx context.Context, namespace string) []ctrl.Request {
	return connection.RequestsWhere(ctx, r.client, &infrav1.OpenNebulaMachineTemplateList{}, namespace, func(template *infrav1.OpenNebulaMachineTemplate) bool {
		return len(template.Status.Capacity) == 0
	})
}

func (r *templateReconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	template := &infrav1.OpenNebulaMachineTemplate{}
	if err := r.client.Get(ctx, req.NamespacedName, template); err != nil || !r.options.Watches(template) || apiobject.IsDeleting(template) {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	cluster, err := ownership.ClusterOf(ctx, r.client, template)
	if err != nil {
		return ctrl.Result{}, err
	}
	if annotations.HasPaused(template) || (cluster != nil && annotations.IsPaused(cluster, template)) {
		return r.together(pollsPerRetry), nil
	}

	before := template.DeepCopy()
	base, outcome := r.baseOf(ctx, template, cluster)
	if isInterim(progress.AsWait(outcome)) {
		return progress.Result(r.timing.interim().RetryAfter(r.timing.BusyPoll))
	}
	setTemplateStatus(template, base, outcome)
	if !equality.Semantic.DeepEqual(before.Status, template.Status) {
		if err := r.client.Status().Patch(ctx, template, apiobject.LockedTo(before)); err != nil {
			return progress.Result(client.IgnoreNotFound(err))
		}
	}
	switch {
	case outcome != nil:
		return r.together(pollsPerRetry), nil //nolint:nilerr // The condition reports it, and templates retry together.
	case template.Spec.Template.Spec.Template != nil:
		return r.together(pollsPerRefresh), nil
	}
	return ctrl.Result{}, nil
}

// together wakes all templates at the same moment, so that those of one connection share one call.
func (r *templateReconciler) together(polls int) ctrl.Result {
	period, now := time.Duration(polls)*r.timing.IdlePoll, time.Now()
	return ctrl.Result{RequeueAfter: now.Truncate(period).Add(period).Sub(now)}
}

// baseOf returns the attributes of the base template, or nil if the settings name none.
func (r *templateReconciler) baseOf(ctx context.Context, template *infrav1.OpenNebulaMachineTemplate, cluster *clusterv1.Cluster) (one.Template, error) {
	settings := template.Spec.Template.Spec
	if settings.Template == nil {
		return nil, nil
	}
	// A template makes nothing, so it does not hold the connection; it looks as one of its machines would.
	machine := &infrav1.OpenNebulaMachine{}
	machine.Namespace, machine.Spec.ConnectionRef = template.Namespace, settings.ConnectionRef
	if settings.ConnectionRef == nil {
		var err error
		if machine.Spec.ConnectionRef, err = r.connectionOf(ctx, cluster); err != nil {
			return nil, err
		}
	}
	session, err := r.pool.For(ctx, machine)
	if err != nil {
		return nil, err
	}
	base, err := baseTemplate(ctx, session, *settings.Template)
	if err != nil {
		return nil, r.timing.explain("cannot read the base template", err)
	}
	return base.Template, nil
}

func (r *templateReconciler) connectionOf(ctx context.Context, cluster *clusterv1.Cluster) (*shared.LocalReference, error) {
	if cluster != nil {
		if key, ours := openNebulaClusterOf(cluster); ours {
			infra := &infrav1.OpenNebulaCluster{}
			if err := r.client.Get(ctx, key, infra); !apierrors.IsNotFound(err) {
				return &infra.Spec.ConnectionRef, err
			}
		}
	}
	return nil, progress.Waitf(infrav1.WaitingForOwnerReason,
		"reading the base template needs a connection; use this template in a cluster on OpenNebula, or set spec.template.spec.connectionRef")
}
