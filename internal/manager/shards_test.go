package manager_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/testenv"
)

// testShardsByNamespace runs two copies of one Deployment, as docs/performance.md has them, and none for a third namespace.
func testShardsByNamespace(t *testing.T, env *testenv.Environment, deployment appsv1.Deployment, scraper scraper) {
	g := NewWithT(t)
	g.SetDefaultEventuallyTimeout(2 * time.Minute)
	g.SetDefaultEventuallyPollingInterval(200 * time.Millisecond)
	// Their Secret does not exist, so nothing is called.
	newConnection := func() *infrav1.OpenNebulaConnection {
		conn := &infrav1.OpenNebulaConnection{ObjectMeta: metav1.ObjectMeta{Namespace: env.Namespace(t), Name: "one"}}
		conn.Spec.Endpoint, conn.Spec.SecretRef.Name = "https://one.invalid/RPC2", "absent"
		g.Expect(env.Client.Create(t.Context(), conn)).To(Succeed())
		return conn
	}
	current := func(conn *infrav1.OpenNebulaConnection) (*infrav1.OpenNebulaConnection, error) {
		latest := &infrav1.OpenNebulaConnection{}
		return latest, env.Client.Get(t.Context(), client.ObjectKeyFromObject(conn), latest)
	}
	east, west, nobodys := newConnection(), newConnection(), newConnection()

	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: deployment.Namespace}, Spec: deployment.Spec.Template.Spec}
	holders := map[string]bool{}
	for conn, other := range map[*infrav1.OpenNebulaConnection]*infrav1.OpenNebulaConnection{east: west, west: east} {
		shard, diagnostics := conn.Namespace, freeAddress(g)
		startManager(t, env, pod, tokenOf(t, env, pod), "--health-addr="+freeAddress(g), "--diagnostics-address="+diagnostics,
			"--namespace="+shard, "--leader-election-id=omnebula-"+shard)
		g.Eventually(current).WithArguments(conn).Should(And(HaveField("Status.Conditions", Not(BeEmpty())), HaveField("Finalizers", Not(BeEmpty()))))
		g.Eventually(scraper.scrape).WithArguments(diagnostics).Should(And(
			ContainSubstring(`omnebula_connection_up{connection="one",connection_kind="OpenNebulaConnection",connection_namespace=%q} 0`, shard),
			Not(ContainSubstring(other.Namespace))))

		lease := &coordinationv1.Lease{}
		g.Expect(env.Client.Get(t.Context(), client.ObjectKey{Namespace: pod.Namespace, Name: "omnebula-" + shard}, lease)).To(Succeed())
		holders[*lease.Spec.HolderIdentity] = true
	}
	g.Expect(holders).To(And(HaveLen(2), Not(HaveKey(""))))
	g.Expect(current(nobodys)).To(HaveField("ResourceVersion", nobodys.ResourceVersion))
}
