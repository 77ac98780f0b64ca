package omni

import (
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
)

// Nodes returns a client of the cluster's Nodes.
func (k Kubeconfig) Nodes() (corev1client.NodeInterface, error) {
	const queriesPerSecond = 50
	client, err := corev1client.NewForConfig(&rest.Config{
		Host: k.Server.String(), BearerToken: k.Token, TLSClientConfig: rest.TLSClientConfig{CAData: []byte(k.CA)},
		Timeout: callTimeout, QPS: queriesPerSecond, Burst: queriesPerSecond,
	})
	if err != nil {
		return nil, err
	}
	return client.Nodes(), nil
}
