// Package lifecycletest fills a test's API server with families and with made-up clusters in every stage of life.
//
//	var env *testenv.Environment
//
//	func TestMain(m *testing.M) { os.Exit(lifecycletest.Run(m, &env)) }
//
// No controller runs. A cluster changes only when Bring or Remove is called.
package lifecycletest

import (
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	bootstrapv1 "github.com/omnebula/omnebula/api/bootstrap/v1alpha1"
	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/api/shared"
	"github.com/omnebula/omnebula/internal/profile"
	"github.com/omnebula/omnebula/internal/testenv"
)

// OmniEndpoint is that of the OmniConnection in each namespace. Nothing calls it.
const OmniEndpoint = "https://omni.example.com"

// Networks are those that the OpenNebulaConnection in each namespace lists.
var Networks = []string{"private", "public", "storage"}

// Run is testenv.Run with all of Omnebula's kinds.
func Run(m *testing.M, env **testenv.Environment) int {
	return testenv.Run(m, env, addonsv1.AddToScheme, bootstrapv1.AddToScheme, controlplanev1.AddToScheme, infrav1.AddToScheme)
}

// Namespace returns a new namespace that Furnish has seen to.
func Namespace(t testing.TB, env *testenv.Environment) string {
	t.Helper()
	namespace := env.Namespace(t)
	Furnish(t, env, namespace)
	return namespace
}

// Furnish gives a namespace the shipped families, and connections to Omni and OpenNebula.
func Furnish(t testing.TB, env *testenv.Environment, namespace string) {
	t.Helper()
	g, ctx := NewWithT(t), t.Context()
	for _, family := range []string{"general", "openchami", "registered"} {
		p, err := profile.Shipped(family)
		g.Expect(err).NotTo(HaveOccurred())
		Install(t, env, namespace, p)
	}
	omni := &controlplanev1.OmniConnection{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "omni"}}
	omni.Spec = shared.ConnectionSpec{Endpoint: OmniEndpoint}
	omni.Spec.SecretRef.Name = "omni"
	g.Expect(env.Client.Create(ctx, omni)).To(Succeed())

	one := &infrav1.OpenNebulaConnection{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "opennebula"}}
	one.Spec.Endpoint, one.Spec.SecretRef.Name = "https://one.example.com/RPC2", "opennebula"
	g.Expect(env.Client.Create(ctx, one)).To(Succeed())
	for id, name := range Networks {
		one.Status.Networks = append(one.Status.Networks, infrav1.OpenNebulaNetwork{Name: name, ID: int32(id)})
	}
	g.Expect(env.Client.Status().Update(ctx, one)).To(Succeed())
}

// Install builds a family's class and templates, and creates them.
func Install(t testing.TB, env *testenv.Environment, namespace string, p *profile.Profile) {
	t.Helper()
	g := NewWithT(t)
	objects, err := p.Build(t.Context(), namespace)
	g.Expect(err).NotTo(HaveOccurred())
	for _, object := range objects {
		g.Expect(env.Client.Create(t.Context(), object)).To(Succeed())
	}
}
