package offline_test

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/internal/manifest"
	"github.com/omnebula/omnebula/internal/offline"
	"github.com/omnebula/omnebula/internal/serviceplan"
)

const shippedPlans = "../../examples/plans"

func TestShippedPlansAreValid(t *testing.T) {
	g := NewWithT(t)
	documents, problems := manifest.Read([]string{shippedPlans}, nil)
	g.Expect(problems).To(BeEmpty())
	manifests, err := offline.Load(t.Context(), documents, offline.Options{Namespace: "default"})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(manifests.Problems).To(BeEmpty())
	g.Expect(manifests.Checked).To(And(Equal(len(documents)), BeNumerically(">", 0)))
}

func TestPostgresPlanRenders(t *testing.T) {
	g := NewWithT(t)
	var plan addonsv1.ServicePlan
	var order addonsv1.ServiceInstance
	documents, _ := manifest.Read([]string{shippedPlans + "/postgres.yaml", shippedPlans + "/postgres-instance.yaml"}, nil)
	g.Expect(append(documents[0].DecodeStrict(&plan), documents[1].DecodeStrict(&order)...)).To(BeEmpty())
	compiled, problems := serviceplan.Compile(&plan.Spec)
	g.Expect(problems).To(BeEmpty())
	values, problems := compiled.Resolve(serviceplan.Order{Values: order.Spec.Parameters}, serviceplan.NewRecord())
	g.Expect(problems).To(BeEmpty())
	instance, err := compiled.Render(values, serviceplan.Site{ID: "orders-1", Namespace: "orders-1"})
	g.Expect(err).NotTo(HaveOccurred())
	postgres := instance.Services[0]

	var owner corev1.Secret
	g.Expect(runtime.DefaultUnstructuredConverter.FromUnstructured(postgres.Supplemental[0].Object, &owner)).To(Succeed())
	g.Expect(owner.Data).To(Equal(map[string][]byte{"username": []byte("app"), "password": []byte(values.Passwords()["password"])}))
	spec := postgres.Resource.Object["spec"].(map[string]any)
	g.Expect(spec["instances"]).To(BeEquivalentTo(3))
	g.Expect(yaml.Marshal(spec["storage"])).To(MatchYAML("{size: 20Gi, storageClass: standard}"))
	g.Expect(yaml.Marshal(spec["bootstrap"])).To(MatchYAML("initdb: {database: orders, owner: app, secret: {name: " + owner.Name + "}}"))
	g.Expect(postgres.Endpoints).To(HaveExactElements(HaveField("Host", "postgres-rw.orders-1.svc"), HaveField("Host", "postgres.orders-1.db.example.com")))

	for ready, state := range map[int64]string{2: "ValueDiffers", 3: "Ready"} {
		live := postgres.Resource.DeepCopy()
		g.Expect(unstructured.SetNestedMap(live.Object, map[string]any{"phase": "Cluster in healthy state", "readyInstances": ready}, "status")).To(Succeed())
		g.Expect(postgres.Readiness(live, nil).State).To(BeEquivalentTo(state), "with %d servers ready", ready)
	}
}
