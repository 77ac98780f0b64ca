package secretsync

import (
	"fmt"
	"net"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/internal/workload/workloadtest"
)

func (r *rig) addWest() *workloadtest.Server {
	west := workloadtest.Start(r.t, env.Cluster, "west")
	west.AddCluster(r.t, env.Client, r.namespace, "west", map[string]string{"tier": "prod"})
	return west
}

// silence points a Cluster at a port that takes connections and never answers.
func (r *rig) silence(cluster string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	r.Expect(err).NotTo(HaveOccurred())
	r.t.Cleanup(func() { _ = listener.Close() })
	silent := workloadtest.Server{Kubeconfig: kubeconfig(listener.Addr().String(), "token: t")}
	silent.Publish(r.t, env.Client, r.namespace, cluster)
}

func kubeconfig(address, user string) []byte {
	return fmt.Appendf(nil, `{clusters: [{name: c, cluster: {server: "https://%s"}}], users: [{name: u, user: {%s}}], contexts: [{name: x, context: {cluster: c, user: u}}]}`, address, user)
}

func TestASelectorFollowsLabels(t *testing.T) {
	r := newRig(t)
	sync := r.sync("copy", toProd)
	r.awaitReason(sync, clusterv1.ReadyReason)
	west := r.addWest()
	r.Eventually(r.copyIn(west, "copy")).Should(holds("one"))

	r.patch(env.Client, sync, `{"spec":{"clusterSelector":{"matchExpressions":[{"key":"tier","operator":"Like"}]}}}`)
	r.awaitReason(sync, addonsv1.InvalidSelectorReason)
	r.Expect(r.copyIn(r.east, "copy")()).To(holds("one"))
	r.patch(env.Client, sync, `{"spec":{"clusterSelector":{"matchExpressions":null}}}`)

	r.patch(env.Client, r.cluster("east"), `{"metadata":{"labels":null}}`)
	r.awaitGone(r.east.Client, r.secret("copy"))
	r.Expect(r.copyIn(west, "copy")()).To(holds("one"))

	r.patch(env.Client, r.cluster("west"), `{"metadata":{"labels":null}}`)
	r.awaitReason(sync, addonsv1.NoClustersReason)
	r.Expect(r.copyIn(west, "copy")()).Error().To(MatchError(ContainSubstring("not found")))
}

func TestADeadClusterHoldsUpNoOtherAndNotItsOwnDeletion(t *testing.T) {
	r := newRig(t)
	west := r.addWest()
	var syncs []*addonsv1.ClusterSecretSync
	for i := range 8 {
		syncs = append(syncs, r.sync(fmt.Sprint("copy-", i), toProd))
	}
	for _, sync := range syncs {
		r.Eventually(func() string {
			r.awaitReason(sync, clusterv1.ReadyReason)
			return sync.Status.Summary
		}).Should(Equal("2/2"))
	}
	r.silence("west")
	r.patch(env.Client, r.secret("source"), `{"stringData":{"token":"two"}}`)
	for _, sync := range syncs {
		r.Eventually(r.copyIn(r.east, sync.Name)).Should(holds("two"))
	}
	orphan, held := syncs[0], syncs[1]
	r.Expect(r.awaitReason(held, addonsv1.ClusterUnreachableReason)).To(Equal("west: cannot reach the API server of Cluster west: no answer in time"))

	r.patch(env.Client, orphan, `{"spec":{"deletionPolicy":"Orphan"}}`)
	r.delete(env.Client, orphan)
	r.awaitGone(env.Client, orphan)

	r.delete(env.Client, held)
	r.awaitGone(r.east.Client, r.secret(held.Name))
	r.Eventually(func() string { return r.awaitReason(held, addonsv1.ClusterUnreachableReason) }).Should(ContainSubstring("set deletionPolicy to Orphan"))

	r.patch(env.Client, r.cluster("west"), `{"metadata":{"finalizers":["example.com/core"]}}`)
	r.delete(env.Client, r.cluster("west"))
	r.awaitGone(env.Client, held)
	r.awaitReason(syncs[2], clusterv1.ReadyReason)
	r.Expect(r.copyIn(west, held.Name)()).To(holds("one"))
}

func TestAClusterThatNeverAnsweredHoldsNoFinalizer(t *testing.T) {
	r := newRig(t)
	r.delete(env.Client, r.secret("east-kubeconfig"))
	sync := r.sync("copy")
	r.awaitReason(sync, addonsv1.KubeconfigUnavailableReason)
	r.delete(env.Client, sync)
	r.awaitGone(env.Client, sync)
}

func TestANamespaceBeingEmptiedRemovesNothing(t *testing.T) {
	r := newRig(t)
	sync := r.sync("copy")
	r.awaitReason(sync, clusterv1.ReadyReason)
	r.delete(env.Client, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: r.namespace}})
	r.delete(env.Client, sync)
	r.awaitGone(env.Client, sync)
	r.Expect(r.copyIn(r.east, "copy")()).To(holds("one"))
}

func TestANamedKubeconfig(t *testing.T) {
	r := newRig(t)
	west := r.addWest()
	named := r.secret("named")
	named.Data = map[string][]byte{"kubeconfig": kubeconfig("127.0.0.1:1", "exec: {command: /bin/true, apiVersion: client.authentication.k8s.io/v1}")}
	r.create(env.Client, named)
	sync := r.sync("copy", func(spec *addonsv1.ClusterSecretSyncSpec) { spec.KubeconfigSecretRef.Name = "named" })
	r.Expect(r.awaitReason(sync, addonsv1.KubeconfigRefusedReason)).To(ContainSubstring("exec would run a program"))

	r.delete(env.Client, r.secret("east-kubeconfig"))
	r.patch(env.Client, named, fmt.Sprintf(`{"stringData":{"kubeconfig":%q}}`, r.east.Kubeconfig))
	r.awaitReason(sync, clusterv1.ReadyReason)

	// The old cluster is cleaned up with the kubeconfig that filled it.
	r.create(env.Client, &corev1.Secret{ObjectMeta: r.meta("other"), Data: map[string][]byte{"config": west.Kubeconfig}})
	r.patch(env.Client, sync, `{"spec":{"clusterRef":{"name":"west"},"kubeconfigSecretRef":{"name":"other","key":"config"}}}`)
	r.awaitReason(sync, clusterv1.ReadyReason)
	r.Expect(r.copyIn(r.east, "copy")()).Error().To(MatchError(ContainSubstring("not found")))
	r.Expect(r.copyIn(west, "copy")()).To(holds("one"))

	r.delete(env.Client, r.secret("other"))
	r.delete(env.Client, sync)
	r.awaitGone(env.Client, sync)
	r.Expect(r.copyIn(west, "copy")()).Error().To(MatchError(ContainSubstring("not found")))
}

func TestPauseComesBeforeChangeAndDeletion(t *testing.T) {
	r := newRig(t)
	west := r.addWest()
	sync := r.sync("copy", toProd)
	r.awaitReason(sync, clusterv1.ReadyReason)
	r.patch(env.Client, r.cluster("east"), `{"spec":{"paused":true}}`)
	r.awaitReason(sync, addonsv1.ClusterPausedReason)

	r.patch(env.Client, r.secret("source"), `{"stringData":{"token":"two"}}`)
	r.Eventually(r.copyIn(west, "copy")).Should(holds("two"))
	r.delete(env.Client, sync)
	r.awaitGone(west.Client, r.secret("copy"))
	r.awaitReason(sync, addonsv1.ClusterPausedReason)
	r.Expect(r.copyIn(r.east, "copy")()).To(holds("one"))

	r.patch(env.Client, r.cluster("east"), `{"spec":{"paused":false}}`)
	r.awaitGone(env.Client, sync)
	r.Expect(r.copyIn(r.east, "copy")()).Error().To(MatchError(ContainSubstring("not found")))
}

func TestAMoveWritesNothingToTheCluster(t *testing.T) {
	r := newRig(t)
	sync := r.sync("copy", toProd)
	r.awaitReason(sync, clusterv1.ReadyReason)
	before, err := r.copyIn(r.east, "copy")()
	r.Expect(err).NotTo(HaveOccurred())

	moved := &addonsv1.ClusterSecretSync{ObjectMeta: r.meta("copy"), Spec: *sync.Spec.DeepCopy()}
	moved.Annotations, moved.Finalizers = sync.DeepCopy().Annotations, sync.DeepCopy().Finalizers
	for _, obj := range []client.Object{sync, r.cluster("east")} {
		r.patch(env.Client, obj, `{"metadata":{"annotations":{"clusterctl.cluster.x-k8s.io/delete-for-move":""}}}`)
	}
	r.delete(env.Client, sync)
	r.patch(env.Client, sync, `{"metadata":{"finalizers":null}}`)
	r.delete(env.Client, r.cluster("east"))

	// The object arrives before its Cluster.
	r.create(env.Client, moved)
	r.awaitReason(moved, addonsv1.NoClustersReason)
	r.Expect(moved.Annotations).To(HaveKeyWithValue(addonsv1.TargetsAnnotation, `{"east":{}}`))
	r.east.AddCluster(t, env.Client, r.namespace, "east", map[string]string{"tier": "prod"})
	r.awaitReason(moved, clusterv1.ReadyReason)
	r.Expect(r.copyIn(r.east, "copy")()).To(HaveField("ResourceVersion", before.ResourceVersion))
}

func TestASettledObjectIsNotWrittenByARestartOrACheck(t *testing.T) {
	r := newRig(t)
	sync := r.sync("copy", often)
	r.awaitReason(sync, clusterv1.ReadyReason)
	r.Expect(conditions.IsFalse(sync, clusterv1.PausedCondition)).To(BeTrue())
	settled := sync.ResourceVersion

	r.stop()
	r.start()
	for range 2 {
		r.delete(r.east.Client, r.secret("copy"))
		r.Eventually(r.copyIn(r.east, "copy")).Should(holds("one"))
	}
	r.awaitReason(sync, clusterv1.ReadyReason)
	r.Expect(sync.ResourceVersion).To(Equal(settled))
}
