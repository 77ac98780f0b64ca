package testenv_test

import (
	"os"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/omnebula/omnebula/internal/testenv"
)

var env *testenv.Environment

func TestMain(m *testing.M) { os.Exit(testenv.Run(m, &env)) }

func TestCoreKindsAreServedInSeparateNamespaces(t *testing.T) {
	g := NewWithT(t)
	first, second := env.Namespace(t), env.Namespace(t)
	cluster := &clusterv1.Cluster{
		ObjectMeta: metav1.ObjectMeta{Namespace: first, Name: "demo"},
		Spec:       clusterv1.ClusterSpec{Paused: new(true)},
	}
	g.Expect(env.Client.Create(t.Context(), cluster)).To(Succeed())

	var clusters clusterv1.ClusterList
	g.Expect(env.Client.List(t.Context(), &clusters, client.InNamespace(first))).To(Succeed())
	g.Expect(clusters.Items).To(HaveLen(1))
	g.Expect(env.Client.List(t.Context(), &clusters, client.InNamespace(second))).To(Succeed())
	g.Expect(clusters.Items).To(BeEmpty())
}

func TestSchemasAreEnforced(t *testing.T) {
	machine := &clusterv1.Machine{ObjectMeta: metav1.ObjectMeta{Namespace: env.Namespace(t), Name: "no-spec"}}
	NewWithT(t).Expect(env.Client.Create(t.Context(), machine)).To(MatchError(ContainSubstring("spec: Required value")))
}
