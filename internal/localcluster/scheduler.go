package localcluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// schedule returns the Node for a new Pod, or nil if Pods need none.
func (r *runner) schedule(ctx context.Context, spec *corev1.PodSpec) (*corev1.Node, error) {
	if !r.bound {
		return nil, nil
	}
	var nodes corev1.NodeList
	if err := r.server.client.List(ctx, &nodes); err != nil {
		return nil, err
	}
	return chooseNode(nodes.Items, spec)
}

// chooseNode heeds readiness, cordons, taints and the node selector, and neither affinity nor resources.
// Among equals it takes a worker before a tainted control plane, and the first by name, so that a run can be repeated.
func chooseNode(nodes []corev1.Node, spec *corev1.PodSpec) (*corev1.Node, error) {
	var fitting []*corev1.Node
	var objections []string
	for i := range nodes {
		if why := objection(&nodes[i], spec); why != "" {
			objections = append(objections, nodes[i].Name+" "+why)
		} else {
			fitting = append(fitting, &nodes[i])
		}
	}
	if len(nodes) == 0 {
		return nil, errors.New("the cluster has no Node")
	}
	if len(fitting) == 0 {
		return nil, fmt.Errorf("no Node takes the Pod: %s", strings.Join(objections, "; "))
	}
	reluctance := func(node *corev1.Node) int { return len(untolerated(node, spec, corev1.TaintEffectPreferNoSchedule)) }
	return slices.MinFunc(fitting, func(a, b *corev1.Node) int {
		return cmp.Or(cmp.Compare(reluctance(a), reluctance(b)), cmp.Compare(len(a.Spec.Taints), len(b.Spec.Taints)), cmp.Compare(a.Name, b.Name))
	}), nil
}

func objection(node *corev1.Node, spec *corev1.PodSpec) string {
	taints := untolerated(node, spec, corev1.TaintEffectNoSchedule, corev1.TaintEffectNoExecute)
	switch {
	case readiness(node) != corev1.ConditionTrue:
		return "is not Ready"
	case node.Spec.Unschedulable:
		return "is cordoned"
	case len(taints) > 0:
		return "has the untolerated taint " + taints[0].Key
	case !labels.SelectorFromSet(spec.NodeSelector).Matches(labels.Set(node.Labels)):
		return "does not match the node selector"
	default:
		return ""
	}
}

func untolerated(node *corev1.Node, spec *corev1.PodSpec, effects ...corev1.TaintEffect) []corev1.Taint {
	return slices.DeleteFunc(slices.Clone(node.Spec.Taints), func(taint corev1.Taint) bool {
		return !slices.Contains(effects, taint.Effect) || slices.ContainsFunc(spec.Tolerations, func(toleration corev1.Toleration) bool {
			return toleration.ToleratesTaint(logr.Discard(), &taint, false)
		})
	})
}

func readiness(node *corev1.Node) corev1.ConditionStatus {
	for _, condition := range node.Status.Conditions {
		if condition.Type == corev1.NodeReady {
			return condition.Status
		}
	}
	return corev1.ConditionUnknown
}

// lostNode reports whether a pod's machine has gone, fallen silent or booted again.
// Kubernetes would wait five minutes for a silent one before it started the Pod elsewhere.
func (r *runner) lostNode(ctx context.Context, p *pod) (bool, error) {
	if p == nil || p.node == nil {
		return false, nil
	}
	node := &corev1.Node{}
	if err := r.server.client.Get(ctx, client.ObjectKeyFromObject(p.node), node); err != nil {
		return apierrors.IsNotFound(err), client.IgnoreNotFound(err)
	}
	return node.UID != p.node.UID || readiness(node) == corev1.ConditionUnknown || node.Status.NodeInfo.BootID != p.node.Status.NodeInfo.BootID, nil
}

func (r *runner) deploymentsOn(_ context.Context, node client.Object) []reconcile.Request {
	var requests []reconcile.Request
	for _, p := range r.allPods() {
		if p.node.Name == node.GetName() {
			requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(p.deployment)})
		}
	}
	return requests
}
