package lifecycletest

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"testing"

	. "github.com/onsi/gomega"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/clusterstate"
	"github.com/omnebula/omnebula/internal/profile"
	"github.com/omnebula/omnebula/internal/testenv"
)

// Stage is how a made-up cluster fares.
type Stage int

const (
	// Running has all machines ready.
	Running Stage = iota
	// Pending has only its Cluster.
	Pending
	// Provisioning waits for its first control-plane machine.
	Provisioning
	// Failing cannot make its first machine, for lack of quota.
	Failing
	// Scaling waits for its last machine.
	Scaling
	// ScalingFailed cannot make its last machine, for lack of quota.
	ScalingFailed
	// Degraded has lost the VM of its last machine.
	Degraded
)

// Cluster is a cluster of the family general. All but the name is optional.
type Cluster struct {
	Name, Description   string
	Flavour, Kubernetes string
	Groups              []Group
	Stage               Stage
}

// Group is a node group.
type Group struct {
	Name, Flavour string
	Count         int32
}

var general = sync.OnceValues(func() (*profile.Profile, error) { return profile.Shipped("general") })

// Add creates a cluster, and all that the controllers would have made of it by its stage.
func Add(t testing.TB, env *testenv.Environment, namespace string, cluster Cluster) {
	t.Helper()
	NewWithT(t).Expect(add(t.Context(), env.Client, namespace, cluster)).To(Succeed())
}

func add(ctx context.Context, c client.Client, namespace string, wish Cluster) error {
	p, err := general()
	if err != nil {
		return err
	}
	cluster := &clusterv1.Cluster{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: wish.Name}}
	if wish.Description != "" {
		cluster.Annotations = map[string]string{clusterstate.DescriptionAnnotation: wish.Description}
	}
	networks := map[string]profile.Value{profile.PublicNetworkInput: profile.Text("public"), profile.PrivateNetworkInput: profile.Text("private")}
	if cluster.Spec.Topology, err = p.Topology(wish.Kubernetes, profile.Choice{Flavour: wish.Flavour, Inputs: networks}); err != nil {
		return err
	}
	for _, group := range wish.Groups {
		entry, err := p.NodeGroup(group.Name, profile.Choice{Flavour: group.Flavour, Count: &group.Count})
		if err != nil {
			return err
		}
		cluster.Spec.Topology.Workers.MachineDeployments = append(cluster.Spec.Topology.Workers.MachineDeployments, entry)
	}
	if err := c.Create(ctx, cluster); err != nil {
		return err
	}
	return bring(ctx, c, cluster, wish.Stage)
}

// Fleet adds clusters of mixed sizes and versions, and returns them. Of every 25, six are not running.
func Fleet(t testing.TB, env *testenv.Environment, namespace string, size int) []Cluster {
	t.Helper()
	purposes := []string{"web", "api", "batch", "search", "billing", "ml-training", "edge", "ci"}
	stages := map[int]Stage{2: Provisioning, 5: Failing, 9: Scaling, 13: Degraded, 17: ScalingFailed, 21: Pending}
	clusters := make([]Cluster, size)
	adding, ctx := errgroup.WithContext(t.Context())
	adding.SetLimit(8)
	for i := range clusters {
		purpose := purposes[i%len(purposes)]
		cluster := Cluster{
			Name: fmt.Sprintf("%s-%03d", purpose, i), Stage: stages[i%25],
			Groups: []Group{{Name: "workers", Flavour: "small", Count: int32(1 + i%3)}},
		}
		if i%4 == 0 {
			cluster.Flavour, cluster.Description = "ha", "Production of the "+purpose+" team"
		}
		if i%5 == 3 {
			cluster.Kubernetes, cluster.Groups = "v1.34.3", append(cluster.Groups, Group{Name: "gpu", Flavour: "large", Count: 1})
		}
		clusters[i] = cluster
		adding.Go(func() error { return add(ctx, env.Client, namespace, cluster) })
	}
	NewWithT(t).Expect(adding.Wait()).To(Succeed())
	return clusters
}

// Bring does the controllers' work on a Cluster with a topology: its other objects become what its spec now asks
// for, as far as the stage says. A group whose upgrade is deferred keeps its version.
func Bring(t testing.TB, env *testenv.Environment, namespace, name string, stage Stage) {
	t.Helper()
	g, cluster := NewWithT(t), &clusterv1.Cluster{}
	g.Expect(env.Client.Get(t.Context(), client.ObjectKey{Namespace: namespace, Name: name}, cluster)).To(Succeed())
	g.Expect(bring(t.Context(), env.Client, cluster, stage)).To(Succeed())
}

// Remove ends the deletion of a Cluster that Add or Bring has given a finalizer.
func Remove(t testing.TB, env *testenv.Environment, namespace, name string) {
	t.Helper()
	g, ctx := NewWithT(t), t.Context()
	for _, kind := range []client.Object{
		&clusterv1.Machine{}, &clusterv1.MachineDeployment{}, &controlplanev1.OmniControlPlane{}, &infrav1.OpenNebulaCluster{}, &corev1.Secret{},
	} {
		g.Expect(env.Client.DeleteAllOf(ctx, kind, client.InNamespace(namespace), client.MatchingLabels{clusterv1.ClusterNameLabel: name})).To(Succeed())
	}
	cluster := &clusterv1.Cluster{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
	g.Expect(client.IgnoreNotFound(cmp.Or(
		env.Client.Delete(ctx, cluster),
		env.Client.Patch(ctx, cluster, client.RawPatch(client.Merge.Type(), []byte(`{"metadata": {"finalizers": null}}`))),
	))).To(Succeed())
}
