package localcluster

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"
)

const (
	startingProbePeriod = 100 * time.Millisecond
	defaultProbePeriod  = 10 * time.Second
	maxRestartDelay     = 5 * time.Second
	steadyRun           = 3 * time.Second
	parallelDeployments = 16
)

// runner stands in for the Deployment controller and a kubelet. It keeps one process for each Deployment.
type runner struct {
	*standIns

	images map[string]Program
	// bound says that a Pod needs a Node, and ends with it.
	bound   bool
	exits   chan event.GenericEvent
	stopped chan struct{}
	// delays grows while a Deployment's program cannot start, or ends within steadyRun.
	delays workqueue.TypedRateLimiter[client.ObjectKey]

	mu   sync.Mutex
	pods map[client.ObjectKey]*pod
}

func newRunner(s *standIns, images map[string]Program, bound bool) *runner {
	return &runner{
		standIns: s, images: images, bound: bound,
		exits:   make(chan event.GenericEvent),
		stopped: make(chan struct{}),
		delays:  workqueue.NewTypedItemExponentialFailureRateLimiter[client.ObjectKey](pollInterval, maxRestartDelay),
		pods:    map[client.ObjectKey]*pod{},
	}
}

func (r *runner) addTo(mgr manager.Manager) error {
	// Our own deletions need no second look, and one would cut a restart delay short.
	runningPodDeleted := predicate.NewPredicateFuncs(func(object client.Object) bool {
		return slices.ContainsFunc(r.allPods(), func(p *pod) bool { return p.object.UID == object.GetUID() })
	})
	runningPodDeleted.CreateFunc = func(event.CreateEvent) bool { return false }
	b := builder.ControllerManagedBy(mgr).Named("runner")
	if r.bound {
		b = b.WatchesMetadata(&corev1.Node{}, handler.EnqueueRequestsFromMapFunc(r.deploymentsOn))
	}
	return b.For(&appsv1.Deployment{}, builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		Owns(&corev1.Pod{}, builder.OnlyMetadata, builder.WithPredicates(runningPodDeleted)).
		WatchesRawSource(source.Channel(r.exits, &handler.EnqueueRequestForObject{})).
		WithOptions(controller.Options{MaxConcurrentReconciles: parallelDeployments}).
		Complete(r)
}

// Reconcile makes the process of one Deployment match its spec, and reports on it.
func (r *runner) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	key := request.NamespacedName
	deployment := &appsv1.Deployment{}
	if err := r.server.client.Get(ctx, key, deployment); apierrors.IsNotFound(err) {
		r.delays.Forget(key)
		return reconcile.Result{}, r.removePod(ctx, key)
	} else if err != nil {
		return reconcile.Result{}, err
	}

	p := r.pod(key)
	if p != nil && p.process.exited() {
		if time.Since(p.started) > steadyRun {
			r.delays.Forget(key)
		}
		return r.retryLater(ctx, deployment, p.process.exitError())
	}
	lost, err := r.lostNode(ctx, p)
	if err != nil {
		return reconcile.Result{}, err
	}
	if lost {
		p.kill()
	}
	current, err := r.isCurrent(ctx, p, deployment)
	if err != nil {
		return reconcile.Result{}, err
	}
	if lost || !current {
		if err := r.removePod(ctx, key); err != nil {
			return reconcile.Result{}, err
		}
		if !wantsPod(deployment) {
			return reconcile.Result{}, r.report(ctx, deployment, nil, nil)
		}
		if p, err = r.addPod(ctx, deployment); err != nil {
			return r.retryLater(ctx, deployment, err)
		}
	}
	return r.observe(ctx, deployment, p)
}

func wantsPod(deployment *appsv1.Deployment) bool {
	return deployment.DeletionTimestamp.IsZero() && ptr.Deref(deployment.Spec.Replicas, 1) > 0
}

// isCurrent reports whether a pod may stay: it runs the Deployment's spec, and nobody has deleted its object.
func (r *runner) isCurrent(ctx context.Context, p *pod, deployment *appsv1.Deployment) (bool, error) {
	if p == nil || !p.runs(deployment) {
		return false, nil
	}
	object := &corev1.Pod{}
	err := r.server.client.Get(ctx, client.ObjectKeyFromObject(p.object), object)
	return err == nil && object.DeletionTimestamp.IsZero(), client.IgnoreNotFound(err)
}

func (r *runner) observe(ctx context.Context, deployment *appsv1.Deployment, p *pod) (reconcile.Result, error) {
	period := defaultProbePeriod
	if probe := p.container().ReadinessProbe; probe != nil {
		period = time.Duration(probe.PeriodSeconds) * time.Second
	}
	problem := p.probe(ctx)
	if problem != nil {
		problem = fmt.Errorf("not ready (see %s): %w", p.process.logPath, problem)
		period = startingProbePeriod
	}
	if err := r.report(ctx, deployment, p, problem); err != nil {
		return reconcile.Result{}, err
	}
	return reconcile.Result{RequeueAfter: period}, nil
}

func (r *runner) retryLater(ctx context.Context, deployment *appsv1.Deployment, problem error) (reconcile.Result, error) {
	key := client.ObjectKeyFromObject(deployment)
	if err := errors.Join(r.removePod(ctx, key), r.report(ctx, deployment, nil, problem)); err != nil {
		return reconcile.Result{}, err
	}
	return reconcile.Result{RequeueAfter: r.delays.When(key)}, nil
}

func (r *runner) addPod(ctx context.Context, deployment *appsv1.Deployment) (*pod, error) {
	p, err := r.startPod(ctx, deployment)
	if err != nil {
		return nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.pods[client.ObjectKeyFromObject(deployment)] = p
	go func() {
		<-p.process.done
		select {
		case r.exits <- event.GenericEvent{Object: p.deployment}:
		case <-r.stopped:
		}
	}()
	return p, nil
}

// removePod ends a Deployment's process, and deletes its files and its Pod objects, those of an earlier run included.
func (r *runner) removePod(ctx context.Context, key client.ObjectKey) error {
	if p := r.pod(key); p != nil {
		p.stop()
		r.mu.Lock()
		delete(r.pods, key)
		r.mu.Unlock()
	}
	var pods corev1.PodList
	errs := []error{os.RemoveAll(r.podDir(key)), r.server.client.List(ctx, &pods, client.InNamespace(key.Namespace))}
	for i := range pods.Items {
		if owner := metav1.GetControllerOf(&pods.Items[i]); owner != nil && owner.Kind == "Deployment" && owner.Name == key.Name {
			errs = append(errs, client.IgnoreNotFound(r.server.client.Delete(ctx, &pods.Items[i], client.GracePeriodSeconds(0))))
		}
	}
	return errors.Join(errs...)
}

func (r *runner) pod(key client.ObjectKey) *pod {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.pods[key]
}

func (r *runner) allPods() []*pod {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Collect(maps.Values(r.pods))
}

// stop ends every process. Reconciles must have ended before.
func (r *runner) stop() {
	close(r.stopped)
	var group sync.WaitGroup
	for _, p := range r.allPods() {
		if r.bound {
			group.Go(p.kill) // Their Nodes go with the cluster.
		} else {
			group.Go(p.stop)
		}
	}
	group.Wait()
}

func (r *runner) podDir(key client.ObjectKey) string {
	return filepath.Join(r.dir, "pods", podName(key))
}

// podName names a Deployment's log and folder. Neither part can hold an underscore.
func podName(key client.ObjectKey) string { return key.Namespace + "_" + key.Name }
