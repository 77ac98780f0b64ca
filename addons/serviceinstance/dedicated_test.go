package serviceinstance

import (
	"testing"

	. "github.com/onsi/gomega"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
)

func dedicated(kubernetes string) func(*plan) {
	return func(p *plan) {
		p.Spec.Placement.ClusterSelector = nil
		p.Spec.Placement.DedicatedCluster = &addonsv1.DedicatedCluster{
			Labels:   map[string]addonsv1.LabelValue{"cni": "cilium"},
			Topology: clusterv1.Topology{ClassRef: clusterv1.ClusterClassRef{Name: "small"}, Version: kubernetes},
		}
	}
}

func (r *rig) dedicatedTo(i *instance) *clusterv1.Cluster {
	r.t.Helper()
	r.reason(i, addonsv1.ClusterProvisioningReason)
	return read(r, env.Client, &clusterv1.Cluster{ObjectMeta: named(r.author, i.Status.ClusterName)})
}

func TestADedicatedClusterLivesAndEndsWithItsInstance(t *testing.T) {
	r := newRig(t)
	r.delete(env.Client, r.cluster)
	r.publish("1", dedicated("v1.34.0"))
	r.publish("2", dedicated("v1.35.0"))
	r.publish("shared")
	i := r.order("shop")
	cluster := r.dedicatedTo(i)
	r.Expect(cluster.Labels).To(HaveKeyWithValue("cni", "cilium"))
	r.Expect(cluster.Spec.Topology.ClassRef.Name).To(Equal("small"))
	r.east.Publish(t, env.Client, r.author, cluster.Name)
	r.ready(i)
	r.reason(r.order("lodger", onVersion("shared")), addonsv1.NoClusterReason)

	r.patch(env.Client, cluster, `{"metadata":{"finalizers":["example.com/core"]},"spec":{"topology":{"version":"v1.34.1"}}}`)
	r.edit(i, with("replicas", 2))
	r.ready(i)
	r.Expect(read(r, env.Client, cluster).Spec.Topology.Version).To(Equal("v1.34.1"), "the author's own change stands")
	r.edit(i, onVersion("shared"))
	r.reason(i, addonsv1.PlacementDiffersReason)
	r.edit(i, onVersion("2"))
	r.ready(i)
	r.Expect(read(r, env.Client, cluster).Spec.Topology.Version).To(Equal("v1.35.0"))

	r.delete(env.Client, i)
	r.finishNamespace(i)
	r.Eventually(func() string { return r.reason(i, addonsv1.RemovingReason) }).Should(ContainSubstring("waiting for Cluster"))
	r.Expect(read(r, env.Client, cluster).DeletionTimestamp).NotTo(BeNil())
	r.patch(env.Client, cluster, `{"metadata":{"finalizers":null}}`)
	r.gone(env.Client, i)
}

func TestADedicatedClusterIsMadeOnceAndDeletedOnlyOnPurpose(t *testing.T) {
	r := newRig(t)
	r.publish("1", dedicated("v1.34.0"))

	i := r.order("vanished")
	cluster := r.dedicatedTo(i)
	r.delete(env.Client, cluster)
	r.reason(i, addonsv1.ClusterNotFoundReason)
	r.Expect(r.exists(env.Client, cluster)).To(BeFalse())
	namesake := r.east.AddCluster(t, env.Client, r.author, cluster.Name, nil)
	r.reason(i, addonsv1.NotOwnedReason)
	r.delete(env.Client, i)
	r.gone(env.Client, i)
	r.Expect(r.exists(env.Client, namesake)).To(BeTrue())

	i = r.order("orphaned", orphaning)
	cluster = r.dedicatedTo(i)
	r.delete(env.Client, i)
	r.gone(env.Client, i)
	r.Expect(r.exists(env.Client, cluster)).To(BeTrue())

	i = r.order("dead")
	cluster = r.dedicatedTo(i)
	r.east.Publish(t, env.Client, r.author, cluster.Name)
	r.ready(i)
	r.disconnect(cluster.Name, badGateway)
	r.reason(i, addonsv1.ClusterUnreachableReason)
	r.delete(env.Client, i)
	r.gone(env.Client, i)
	r.Expect(r.exists(env.Client, cluster)).To(BeFalse())
}
