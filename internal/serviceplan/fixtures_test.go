package serviceplan_test

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/internal/serviceplan"
)

const (
	head      = "apiVersion: example.com/v1\nkind: Database\nmetadata: {name: db}\n"
	someChart = `chart: {repository: "https://charts.example.com", name: web, version: 1.0.0}`
	license   = "license-of-the-author"
)

var site = serviceplan.Site{
	ID: "db-abc", Namespace: "db-abc", Name: "orders", TenantNamespace: "shop", ClusterName: "shared",
	Secrets: map[string]string{"license": license},
}

func parse[T any](t testing.TB, text string) (value T) {
	t.Helper()
	NewWithT(t).Expect(yaml.UnmarshalStrict([]byte(text), &value)).To(Succeed(), text)
	return value
}

// draft is a plan with the service "db". Its fields are YAML: the inside of a flow mapping or list, or a block.
type draft struct {
	placement, parameters string
	// spec follows the head of the template; template replaces all of it.
	spec, template string
	files          []string
	// operator and service are further fields of each, and others further services.
	operator, service, others string
}

func (d draft) build(t testing.TB) *addonsv1.ServicePlanSpec {
	t.Helper()
	more := func(text string) string { return strings.TrimSuffix(", "+text, ", ") }
	spec := parse[addonsv1.ServicePlanSpec](t, "{placement: {"+d.placement+"}, secrets: [{name: license, secretRef: {name: a}}], services: ["+
		"{name: db, apiParameters: ["+d.parameters+"], operatorCRDConfiguration: {"+d.operator+"}"+more(d.service)+"}"+more(d.others)+"]}")
	operator := spec.Services[0].OperatorCRDConfiguration
	if operator.Template, operator.SupplementalFiles = d.template, d.files; d.template == "" {
		operator.Template = head + "spec:\n  " + strings.ReplaceAll(d.spec, "\n", "\n  ") + "\n"
	}
	return &spec
}

func (d draft) compile(t testing.TB) *serviceplan.Plan {
	t.Helper()
	plan, problems := serviceplan.Compile(d.build(t))
	NewWithT(t).Expect(problems).To(BeEmpty())
	return plan
}

// order reads parameters from the inside of a flow mapping.
func order(t testing.TB, values string) serviceplan.Order {
	t.Helper()
	return serviceplan.Order{
		Values:     parse[map[string]apiextensionsv1.JSON](t, "{"+values+"}"),
		InstanceID: func(name string) (string, bool) { return name + "-id", name == "cache" },
	}
}

func seeded(t testing.TB, seed byte) serviceplan.Record {
	t.Helper()
	record, err := serviceplan.ParseRecord([]byte(`{"version":1,"seed":"` + base64.StdEncoding.EncodeToString(bytes.Repeat([]byte{seed}, 32)) + `"}`))
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return record
}

func tryRender(t testing.TB, plan *serviceplan.Plan, order serviceplan.Order) (*serviceplan.Instance, error) {
	t.Helper()
	values, problems := plan.Resolve(order, seeded(t, 1))
	NewWithT(t).Expect(problems).To(BeEmpty())
	return plan.Render(values, site)
}

func render(t testing.TB, plan *serviceplan.Plan, order serviceplan.Order) *serviceplan.Instance {
	t.Helper()
	instance, err := tryRender(t, plan, order)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return instance
}

func toJSON(t testing.TB, value any) string {
	t.Helper()
	data, err := json.Marshal(value)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return string(data)
}
