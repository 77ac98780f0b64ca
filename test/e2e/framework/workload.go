package framework

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/cluster-api/util/secret"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const requestTimeout = 30 * time.Second

// KubeconfigSecret names the Secret <cluster>-kubeconfig.
func (c *Cluster) KubeconfigSecret() *corev1.Secret {
	return c.Secret(secret.Name(c.Name, secret.Kubeconfig))
}

// Workload returns a client that reaches the cluster with what its kubeconfig Secret holds now.
func (c *Cluster) Workload(ctx context.Context) (kubernetes.Interface, error) {
	stored := c.KubeconfigSecret()
	if err := c.sandbox.Client.Get(ctx, client.ObjectKeyFromObject(stored), stored); err != nil {
		return nil, err
	}
	config, err := clientcmd.RESTConfigFromKubeConfig(stored.Data[secret.KubeconfigDataName])
	if err != nil {
		return nil, err
	}
	config.Timeout = requestTimeout
	return kubernetes.NewForConfig(config)
}

// Nodes lists the workload cluster's Nodes.
func (c *Cluster) Nodes(ctx context.Context) ([]corev1.Node, error) {
	workload, err := c.Workload(ctx)
	if err != nil {
		return nil, err
	}
	list, err := workload.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	return list.Items, nil
}

// NodeNames lists the names of the workload cluster's Nodes.
func (c *Cluster) NodeNames(ctx context.Context) ([]string, error) {
	nodes, err := c.Nodes(ctx)
	var names []string
	for _, node := range nodes {
		names = append(names, node.Name)
	}
	return names, err
}
