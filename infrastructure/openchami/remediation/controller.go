// Package remediation reconciles OpenCHAMIRemediations: Cluster API's external remediation, by power cycle.
package remediation

import (
	"context"
	"maps"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/connection"
	"github.com/omnebula/omnebula/internal/ownership"
	"github.com/omnebula/omnebula/internal/progress"
	"github.com/omnebula/omnebula/internal/provider"
)

// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=openchamiremediations,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=openchamiremediations/status,verbs=patch
// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=openchamimachines,verbs=get
// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=clusters,verbs=get;list;watch
// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=machines,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=machines/status,verbs=patch

// PowerCycle checks afresh that the node is the machine's, calls before, and unless that fails restarts the
// node once. A *progress.Wait means that the node was surely not restarted.
type PowerCycle func(ctx context.Context, machine *infrav1.OpenCHAMIMachine, before func() error) error

type reconciler struct {
	client     client.Client
	live       client.Reader
	powerCycle PowerCycle
	options    provider.Options
	// turns makes one step of finding that it is a node's turn and storing its attempt.
	turns sync.Mutex
}

// Setup adds the controller to the manager.
func Setup(mgr ctrl.Manager, powerCycle PowerCycle, options provider.Options) error {
	r := &reconciler{client: mgr.GetClient(), live: mgr.GetAPIReader(), powerCycle: powerCycle, options: options}
	return ctrl.NewControllerManagedBy(mgr).
		For(&infrav1.OpenCHAMIRemediation{}, builder.WithPredicates(predicate.Funcs{UpdateFunc: changedByOthers})).
		WithOptions(options.Controller()).
		// A MachineHealthCheck gives a remediation its Machine's name.
		Watches(&clusterv1.Machine{}, &handler.EnqueueRequestForObject{}).
		Watches(&clusterv1.Cluster{}, handler.EnqueueRequestsFromMapFunc(r.ofCluster), builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		Complete(r)
}

// changedByOthers leaves out cycledAt, or taking back an attempt would bring on the next at once.
func changedByOthers(e event.UpdateEvent) bool {
	before, after := e.ObjectOld.(*infrav1.OpenCHAMIRemediation), e.ObjectNew.(*infrav1.OpenCHAMIRemediation)
	return before.Spec.OpenCHAMIRemediationSettings != after.Spec.OpenCHAMIRemediationSettings ||
		!maps.Equal(before.Annotations, after.Annotations) || len(before.OwnerReferences) != len(after.OwnerReferences)
}

func (r *reconciler) ofCluster(ctx context.Context, cluster client.Object) []ctrl.Request {
	list := &infrav1.OpenCHAMIRemediationList{}
	err := r.client.List(ctx, list, client.InNamespace(cluster.GetNamespace()), client.MatchingLabels{clusterv1.ClusterNameLabel: cluster.GetName()})
	requests := make([]ctrl.Request, len(list.Items))
	for i := range list.Items {
		requests[i].NamespacedName = client.ObjectKeyFromObject(&list.Items[i])
	}
	return connection.OrLog(ctx, requests, err)
}

// Reconcile implements reconcile.Reconciler. Remediations are few and act on running nodes, so once the
// cache shows one, all is read from the API server.
func (r *reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	if err := r.client.Get(ctx, req.NamespacedName, &infrav1.OpenCHAMIRemediation{}); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	request := &infrav1.OpenCHAMIRemediation{}
	if err := r.live.Get(ctx, req.NamespacedName, request); err != nil || !request.DeletionTimestamp.IsZero() {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	s, err := r.subjectOf(ctx, request)
	// The remediation has none of the Machine's labels but the cluster's name.
	if err != nil || s.cluster == nil || !r.options.Watches(s.machine) {
		return ctrl.Result{}, err
	}
	before := request.DeepCopy()
	wasPaused := conditions.IsTrue(request, clusterv1.PausedCondition) || conditions.GetReason(request, infrav1.RemediatedCondition) == clusterv1.PausedReason
	if stop, err := ownership.HandsOff(ctx, r.client, s.cluster, request); stop {
		return progress.Result(err)
	}

	outcome := s.whyNotTouch()
	if outcome == nil {
		if wasPaused {
			request.Status.ResumedAt = metav1.Now().Rfc3339Copy()
		}
		outcome = r.act(ctx, request, s)
	}
	progress.Report(request, infrav1.RemediatedCondition, infrav1.RemediatedCondition, outcome)
	return progress.Result(outcome, progress.Save(ctx, r.client, before, request))
}

func (r *reconciler) act(ctx context.Context, request *infrav1.OpenCHAMIRemediation, s subject) error {
	switch next := decide(request, s.machine, time.Now()); next.action {
	case awaitVerdict:
		return progress.Waitf(infrav1.NotUnhealthyReason, "the Machine shows no failed health check, so its node is left alone")
	case awaitResume:
		return waitUntil(next.until, infrav1.ResumingReason, "a pause has ended, and the health check may look again")
	case awaitRecovery:
		return recovering(request, next.until)
	case cycle:
		if s.infrastructure.Name == "" {
			return r.replace(ctx, s.machine)
		}
		return r.cycle(ctx, request, s, next.until)
	default:
		return r.replace(ctx, s.machine)
	}
}
