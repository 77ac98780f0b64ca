package guest

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
)

const requestTimeout = 30 * time.Second

// kubelet keeps one Node. It writes only when something changes: there are no heartbeats.
type kubelet struct {
	workload *workload
	stop     func()
	// written is the Node as last asked for.
	written *corev1.Node
}

func (k *kubelet) keep(ctx context.Context, desired *corev1.Node) error {
	if !equality.Semantic.DeepEqual(k.written, desired) {
		if err := k.write(ctx, desired, true); err != nil {
			return err
		}
		k.written = desired
	}
	k.workload.serve(k, desired.Name)
	return nil
}

func (k *kubelet) markUnreachable(ctx context.Context) error {
	if k.written == nil {
		return nil
	}
	k.workload.serve(k, "")
	desired := unreachable(k.written)
	if err := k.write(ctx, desired, false); err != nil && !apierrors.IsNotFound(err) {
		return err
	}
	k.written = desired
	return nil
}

func (k *kubelet) write(ctx context.Context, desired *corev1.Node, register bool) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	nodes := k.workload.client.CoreV1().Nodes()
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		node, err := nodes.Get(ctx, desired.Name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) && register {
			node = desired.DeepCopy()
			node.Status = stampedStatus(corev1.NodeStatus{}, desired.Status)
			node, err = nodes.Create(ctx, node, metav1.CreateOptions{})
		}
		if err != nil {
			return err
		}
		mergeSpec(node, k.written, desired)
		if node, err = nodes.Update(ctx, node, metav1.UpdateOptions{}); err != nil {
			return err
		}
		node.Status = stampedStatus(node.Status, desired.Status)
		_, err = nodes.UpdateStatus(ctx, node, metav1.UpdateOptions{})
		return err
	})
}
