package guest

import (
	"context"
	"errors"
	"log/slog"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
)

var cniName = regexp.MustCompile(`cilium|calico|canal|flannel|antrea|kube-router|kube-ovn|weave|\bcni\b`)

// workloads shares one client and one pair of watches among the kubelets of a cluster.
type workloads struct {
	mu    sync.Mutex
	byAPI map[*rest.Config]*workload
}

type workload struct {
	client     kubernetes.Interface
	pods       cache.Store
	daemonSets cache.Store
	podsDue    chan struct{}
	stop       context.CancelFunc

	mu       sync.Mutex
	kubelets map[*kubelet]*registration
}

type registration struct {
	// node is empty while the kubelet runs no Pods.
	node string
	wake chan<- struct{}
}

// newKubelet returns a kubelet whose guest is woken when the cluster's CNI may have changed.
func (all *workloads) newKubelet(api *rest.Config, wake chan<- struct{}, logger *slog.Logger) (*kubelet, error) {
	all.mu.Lock()
	defer all.mu.Unlock()
	w := all.byAPI[api]
	if w == nil {
		var err error
		if w, err = watchWorkload(api, logger); err != nil {
			return nil, err
		}
		if all.byAPI == nil {
			all.byAPI = map[*rest.Config]*workload{}
		}
		all.byAPI[api] = w
	}
	k := &kubelet{workload: w}
	k.stop = func() { all.release(api, k) }
	w.mu.Lock()
	defer w.mu.Unlock()
	w.kubelets[k] = &registration{wake: wake}
	return k, nil
}

func (all *workloads) release(api *rest.Config, k *kubelet) {
	all.mu.Lock()
	defer all.mu.Unlock()
	w := k.workload
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.kubelets, k)
	if len(w.kubelets) == 0 {
		w.stop()
		delete(all.byAPI, api)
	}
}

func watchWorkload(api *rest.Config, logger *slog.Logger) (*workload, error) {
	client, err := kubernetes.NewForConfig(api)
	if err != nil {
		return nil, err
	}
	factory := informers.NewSharedInformerFactory(client, 0)
	pods, daemonSets := factory.Core().V1().Pods().Informer(), factory.Apps().V1().DaemonSets().Informer()
	w := &workload{
		client:     client,
		pods:       pods.GetStore(),
		daemonSets: daemonSets.GetStore(),
		podsDue:    make(chan struct{}, 1),
		kubelets:   map[*kubelet]*registration{},
	}
	if err := errors.Join(onChange(pods, func() { signal(w.podsDue) }), onChange(daemonSets, w.wakeGuests)); err != nil {
		return nil, err
	}
	var ctx context.Context
	ctx, w.stop = context.WithCancel(context.Background())
	factory.Start(ctx.Done())
	go w.reapPods(ctx, logger)
	return w, nil
}

func onChange(informer cache.SharedInformer, notify func()) error {
	_, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    func(any) { notify() },
		UpdateFunc: func(any, any) { notify() },
		DeleteFunc: func(any) { notify() },
	})
	return err
}

func (w *workload) wakeGuests() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, r := range w.kubelets {
		signal(r.wake)
	}
}

// serve says whose Pods a kubelet looks after.
func (w *workload) serve(k *kubelet, node string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.kubelets[k].node = node
	signal(w.podsDue)
}

func (w *workload) servedNodes() map[string]bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	nodes := make(map[string]bool, len(w.kubelets))
	for _, r := range w.kubelets {
		nodes[r.node] = r.node != ""
	}
	return nodes
}

func (w *workload) hasCNI() bool {
	return slices.ContainsFunc(w.daemonSets.List(), func(item any) bool {
		set, ok := item.(*appsv1.DaemonSet)
		return ok && isCNI(set)
	})
}

// isCNI knows a CNI by its name, or by its mount of the host's CNI configuration.
func isCNI(set *appsv1.DaemonSet) bool {
	return cniName.MatchString(set.Name) || slices.ContainsFunc(set.Spec.Template.Spec.Volumes, func(v corev1.Volume) bool {
		return v.HostPath != nil && strings.HasPrefix(v.HostPath.Path, "/etc/cni")
	})
}

// reapPods finishes the deletion of Pods whose kubelet runs.
func (w *workload) reapPods(ctx context.Context, logger *slog.Logger) {
	var due <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case <-w.podsDue:
		case <-due:
		}
		due = nil
		served := w.servedNodes()
		for _, item := range w.pods.List() {
			pod, ok := item.(*corev1.Pod)
			if !ok || pod.DeletionTimestamp == nil || !served[pod.Spec.NodeName] {
				continue
			}
			if err := w.finishDeletion(ctx, pod); err != nil && ctx.Err() == nil {
				logger.Warn("Could not finish the deletion of a Pod", "pod", pod.Name, "error", err)
				due = time.After(retryDelay)
			}
		}
	}
}

func (w *workload) finishDeletion(ctx context.Context, pod *corev1.Pod) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	options := metav1.DeleteOptions{GracePeriodSeconds: new(int64), Preconditions: metav1.NewUIDPreconditions(string(pod.UID))}
	if err := w.client.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, options); !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) {
		return err
	}
	return nil
}
