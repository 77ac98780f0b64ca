package helmrelease

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/api/shared"
)

func after(names ...string) change {
	return func(spec *addonsv1.ClusterHelmReleaseSpec) {
		for _, name := range names {
			spec.DependsOn = append(spec.DependsOn, shared.LocalReference{Name: name})
		}
	}
}

// graphOf reads "ab b" as: a depends on b, and b on nothing.
func graphOf(text string) graph {
	g := graph{}
	for entry := range strings.FieldsSeq(text) {
		names := strings.Split(entry, "")
		g[names[0]] = &addonsv1.ClusterHelmRelease{ObjectMeta: metav1.ObjectMeta{Name: names[0]}}
		after(names[1:]...)(&g[names[0]].Spec)
	}
	return g
}

func TestCyclesAndDependents(t *testing.T) {
	for _, c := range []struct{ why, graph, cycle, dependents string }{
		{"a diamond is no cycle", "abc bd cd d ea", "", "e"},
		{"a missing dependency is none either", "ax", "", ""},
		{"itself", "aa", "aa", ""},
		{"those in a cycle do not wait for each other, but for others", "axb bc ca da", "abca", "d"},
		{"a cycle further on is not this one's", "ab bc cb", "", ""},
	} {
		g, dependents := graphOf(c.graph), ""
		for _, dependent := range g.dependents("a") {
			dependents += dependent.Name
		}
		NewWithT(t).Expect([]string{strings.Join(g.path("a", "a"), ""), dependents}).To(Equal([]string{c.cycle, c.dependents}), c.why)
	}
}

func TestReadinessIsPerClusterAndGeneration(t *testing.T) {
	g, releases := NewWithT(t), graphOf("a")
	a := releases["a"]
	a.Status.Clusters = []addonsv1.ClusterStatus{{Name: "east", Ready: true}, {Name: "west"}}
	g.Expect(releases.unready("a", "east")).To(BeEmpty())
	g.Expect(releases.unready("a", "west")).To(Equal("is not ready"))
	g.Expect(releases.unready("a", "north")).To(Equal("does not pick this cluster"))
	a.Generation++
	g.Expect(releases.unready("a", "east")).To(Equal("is not ready"))
	a.DeletionTimestamp = new(metav1.Now())
	g.Expect(releases.unready("a", "east")).To(Equal("is being deleted"))
}

func TestDependenciesComeFirstAndGoLast(t *testing.T) {
	r := newRig(t)
	app := r.release("app", after("operator"))
	r.await(app, addonsv1.DependencyNotReadyReason, "operator, which does not exist")
	operator := r.release("operator", after("app"))
	r.await(app, addonsv1.DependencyCycleReason, "app -> operator -> app")
	r.await(operator, addonsv1.DependencyCycleReason, "operator -> app -> operator")
	r.Expect(r.revisions()).To(BeEmpty())

	r.patch(env.Client, operator, `{"spec": {"dependsOn": null}}`)
	r.await(app, ready)
	// One that was never installed holds nothing up.
	r.await(r.release("waiting", after("operator", "missing")), addonsv1.DependencyNotReadyReason, "missing")

	r.delete(operator)
	r.await(operator, addonsv1.DependentsRemainReason, "ClusterHelmRelease app;")
	r.patch(r.east.Client, r.configMap("app"), `{"metadata": {"finalizers": ["example.com/hold"]}}`)
	r.delete(app)
	r.Eventually(r.revisions).Should(ConsistOf("app 1 uninstalling", "operator 1 deployed"))
	r.patch(r.east.Client, r.configMap("app"), `{"metadata": {"finalizers": null}}`)
	r.awaitGone(env.Client, operator)
	r.Expect(r.revisions()).To(BeEmpty())
}
