package serviceplan_test

import (
	"context"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/internal/testenv"
)

const schemaPlan = `
apiVersion: addons.cluster.x-k8s.io/v1alpha1
kind: ServicePlan
metadata: {generateName: plan-}
spec:
  offering: db
  version: "1.0"
  placement:
    dedicatedCluster:
      topology: {classRef: {name: small}, version: v1.34.1, variables: [{name: size, value: {cpu: 2}}]}
    deploymentCell: {zones: [a, b]}
  services:
  - name: db
    apiParameters:
    - {key: ratio, type: Float64, required: false, limits: {min: 0.5, max: 3}}
    - {key: password, type: Password}
    operatorCRDConfiguration:
      template: "{}"
      readinessConditions: {$var._crd.status.ready: 3}
  - name: web
    helmChartConfiguration:
      chart: {repository: "https://charts.example.com", name: web, version: 1.0.0}
      chartValues: {deep: {list: [1, null]}}
`

// TestSchema needs a real API server: whether equality in CEL reaches into fields without a schema is the server's affair.
func TestSchema(t *testing.T) {
	t.Parallel()
	env, err := testenv.Start(context.Background(), addonsv1.AddToScheme)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { NewWithT(t).Expect(env.Stop()).To(Succeed()) })
	namespace := env.Namespace(t)

	for _, test := range []struct{ replace, with, set, to, refusal string }{
		{set: "/spec/lifecycle", to: "Preferred"},
		{set: "/spec/tenants", to: "{namespaces: [a], namespaceSelector: {}}"},
		{set: "/spec/description", to: "A database."},
		{set: "/metadata/finalizers", to: "[example.com/a]"},
		{set: "/spec/version", to: `"2"`, refusal: "offering and version cannot change"},
		{set: "/spec/offering", to: "other", refusal: "offering and version cannot change"},
		{set: "/spec/secrets", to: "[{name: a, secretRef: {name: a}}]", refusal: "secrets cannot change"},
		{set: "/spec/placement/storageClass", to: "fast", refusal: "placement cannot change"},
		{set: "/spec/placement/deploymentCell/zones/0", to: "c", refusal: "placement cannot change"},
		{set: "/spec/placement/dedicatedCluster/topology/variables/0/value/cpu", to: "3", refusal: "placement cannot change"},
		{set: "/spec/services/0/apiParameters/0/limits/min", to: "0.25", refusal: "services cannot change"},
		{set: "/spec/services/0/operatorCRDConfiguration/template", to: "a", refusal: "services cannot change"},
		{set: "/spec/services/0/operatorCRDConfiguration/readinessConditions/$var._crd.status.ready", to: "2", refusal: "services cannot change"},
		{set: "/spec/services/1/helmChartConfiguration/chartValues/deep/list/0", to: "2", refusal: "services cannot change"},
		{replace: "type: Password", with: "type: Password, defaultValue: a", refusal: "has no defaultValue"},
		{replace: "type: Float64", with: "type: Float64, options: ['1'], labeledOptions: {a: '1'}", refusal: "not both"},
		{replace: "deploymentCell: {zones: [a, b]}", with: "clusterSelector: {}", refusal: "exactly one of clusterSelector"},
		{replace: "  - name: web\n", with: "  - name: none\n  - name: web\n", refusal: "exactly one of operatorCRDConfiguration"},
	} {
		g, plan := NewWithT(t), &unstructured.Unstructured{}
		g.Expect(yaml.Unmarshal([]byte(strings.Replace(schemaPlan, test.replace, test.with, 1)), plan)).To(Succeed())
		plan.SetNamespace(namespace)
		err := env.Client.Create(t.Context(), plan, client.FieldValidation("Strict"))
		if test.set != "" {
			g.Expect(err).NotTo(HaveOccurred())
			var patch []byte
			patch, err = yaml.YAMLToJSON([]byte("[{op: add, path: '" + test.set + "', value: " + test.to + "}]"))
			g.Expect(err).NotTo(HaveOccurred())
			err = env.Client.Patch(t.Context(), plan, client.RawPatch(types.JSONPatchType, patch))
		}
		if test.refusal == "" {
			g.Expect(err).NotTo(HaveOccurred(), "%+v", test)
		} else {
			g.Expect(err).To(MatchError(ContainSubstring(test.refusal)), "%+v", test)
		}
	}
}
