// Package workloadtest gives tests workload clusters: real API servers, with no Nodes and no controllers,
// and Cluster objects that lead to them.
package workloadtest

import (
	"context"
	"os"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/secret"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/omnebula/omnebula/internal/localcluster"
	"github.com/omnebula/omnebula/internal/workload"
)

// Server is a workload cluster's API server. Nothing in it is garbage-collected, and a deleted namespace stays terminating.
type Server struct {
	*workload.Cluster
	// Kubeconfig is an administrator's.
	Kubeconfig []byte
}

// Start returns the named server, which is started if it is not running, and ends with the host or its StopAPIServer.
// Tests share one by using one name. After a stop it has its objects still, and perhaps another port.
func Start(t testing.TB, host *localcluster.Cluster, name string) *Server {
	t.Helper()
	server, err := host.StartAPIServer(context.WithoutCancel(t.Context()), name)
	must(t, err)
	kubeconfig, err := os.ReadFile(server.KubeconfigPath())
	must(t, err)
	scheme, err := workload.NewScheme()
	must(t, err)
	cluster, err := workload.NewCluster(name, server.RESTConfig(), scheme)
	must(t, err)
	return &Server{Cluster: cluster, Kubeconfig: kubeconfig}
}

// AddCluster makes a Cluster and its kubeconfig Secret in the management cluster.
func (s *Server) AddCluster(t testing.TB, management client.Client, namespace, name string, labels map[string]string) *clusterv1.Cluster {
	t.Helper()
	s.Publish(t, management, namespace, name)
	cluster := &clusterv1.Cluster{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: labels}}
	cluster.Spec.Paused = new(false) // The schema refuses an empty spec.
	must(t, management.Create(t.Context(), cluster))
	return cluster
}

// Publish makes the named Cluster's kubeconfig Secret lead to this server.
func (s *Server) Publish(t testing.TB, management client.Client, namespace, cluster string) {
	t.Helper()
	holder := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: secret.Name(cluster, secret.Kubeconfig)}}
	must(t, client.IgnoreAlreadyExists(management.Create(t.Context(), holder.DeepCopy())))
	before := holder.DeepCopy()
	holder.Data = map[string][]byte{secret.KubeconfigDataName: s.Kubeconfig}
	must(t, management.Patch(t.Context(), holder, client.MergeFrom(before)))
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
