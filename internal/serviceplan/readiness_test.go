package serviceplan_test

import (
	"encoding/base64"
	"fmt"
	"net/url"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/omnebula/omnebula/internal/serviceplan"
)

const databaseSchema = `
type: object
properties:
  metadata: {type: object}
  spec: {type: object, properties: {instances: {type: integer}}}
  status:
    type: object
    properties:
      phase: {type: string}
      ready: {type: integer}
      open: {type: object, x-kubernetes-preserve-unknown-fields: true}
      byName: {type: object, additionalProperties: {type: string}}
      conditions: {type: array, items: {type: object, properties: {type: {type: string}, status: {type: string}}}}
`

func live(t *testing.T, status string) *unstructured.Unstructured {
	object := parse[unstructured.Unstructured](t, "{kind: Database, metadata: {generation: 2}, spec: {instances: 3}, "+status+"}")
	return &object
}

func TestReadiness(t *testing.T) {
	const (
		phase     = `$var._crd.status.phase: Running`
		condition = `'$var._crd.status.conditions[?(@.type=="Ready")].status': True`
		all       = `'$var._crd.status.conditions[*].status': 'True'`
	)
	schema := parse[apiextensionsv1.JSONSchemaProps](t, databaseSchema)
	for _, test := range []struct {
		conditions, status string
		state              serviceplan.State
		message            string
	}{
		{``, ``, serviceplan.Ready, ``},
		{phase, `status: {phase: Running, observedGeneration: 2}`, serviceplan.Ready, ``},
		{condition, `status: {conditions: [{type: A, status: 'False'}, {type: Ready, status: 'True'}]}`, serviceplan.Ready, ``},
		{`$var._crd.status.ready: '{{ $var.count }}'`, `status: {ready: 3}`, serviceplan.Ready, ``},
		{`$var._crd.status.ready: '3'`, `status: {ready: 3}`, serviceplan.Ready, ``},
		{`$var._crd.status.ready: $var.a`, ``, serviceplan.Ready, ``},
		{`$var._crd.status.open.a.b: 1, $var._crd.status.byName.a: b, $var._crd.metadata.generation: 2`, `status: {open: {a: {b: 1}}, byName: {a: b}}`, serviceplan.Ready, ``},

		{`$var._crd.status.readyCount: 1`, ``, serviceplan.PathNotInSchema, `status.readyCount is not in the CRD's schema: status has ready, byName, conditions, open, phase`},
		{`$var._crd.status.conditions.a: 1`, ``, serviceplan.PathNotInSchema, `status.conditions.a is not in the CRD's schema: status.conditions is of the type array`},
		{`'$var._crd.status.conditions[?(@.kind=="a")].status': 1`, ``, serviceplan.PathNotInSchema, `status.conditions[?(@.kind=="a")].status is not in the CRD's schema: status.conditions[*] has status, type`},
		{`$var._crd.status.ready: $var._crd.spec.size`, ``, serviceplan.PathNotInSchema, `spec.size is not in the CRD's schema: spec has instances`},

		{phase, ``, serviceplan.NotReported, `status.phase is not reported yet: the resource has the keys kind, metadata, spec`},
		{phase, `status: {ready: 1, open: {}}`, serviceplan.NotReported, `status.phase is not reported yet: status has the keys open, ready`},
		{phase, `status: {phase: null}`, serviceplan.NotReported, `status.phase is not reported yet: it is empty`},
		{condition, `status: {conditions: [{type: B}, {type: A}]}`, serviceplan.NotReported, `status.conditions[?(@.type=="Ready")].status is not reported yet: status.conditions has items whose type is A, B`},
		{all, `status: {conditions: []}`, serviceplan.NotReported, `status.conditions[*].status is not reported yet: it is empty`},

		{phase, `status: {phase: Starting}`, serviceplan.ValueDiffers, `status.phase has the value "Starting", and "Running" is wanted`},
		{`$var._crd.status.ready: $var._crd.spec.instances`, `status: {ready: 2}`, serviceplan.ValueDiffers, `status.ready has the value 2, and 3 is wanted`},
		{all, `status: {conditions: [{status: 'True'}, {status: 'False', message: no disk}]}`, serviceplan.ValueDiffers,
			`status.conditions[*].status has the value "False", and "True" is wanted (the operator says "no disk")`},
		{phase + `, $var._crd.status.ready: 1`, `status: {ready: 0}`, serviceplan.ValueDiffers,
			`status.ready has the value 0, and 1 is wanted; status.phase is not reported yet: status has the keys ready`},

		{phase + `, ` + condition, `status: {phase: Running, observedGeneration: 1}`, serviceplan.NotObserved, `status is about generation 1, and the operator has yet to report on 2`},
		{condition, `status: {conditions: [{type: Ready, status: 'True', observedGeneration: 1}]}`, serviceplan.NotObserved,
			`status.conditions[?(@.type=="Ready")] is about generation 1, and the operator has yet to report on 2`},
	} {
		plan := draft{parameters: text + ", {key: count, type: Float64}", operator: "readinessConditions: {" + test.conditions + "}, outputParameters: {A: $var._crd.status.never}"}.compile(t)
		got := render(t, plan, order(t, "count: 3")).Services[0].Readiness(live(t, test.status), &schema)
		if want := (serviceplan.Verdict{State: test.state, Message: test.message}); got != want {
			t.Errorf("%s with %s:\n got %v\nwant %v", test.conditions, test.status, got, want)
		}
	}
}

func TestOutputs(t *testing.T) {
	plan := draft{parameters: text, operator: `outputParameters: {Image Name: $var._crd.status.image, Topology: $var._crd.status.topology,
		URL: "db://{{ $sys.id }}:{{ $var._crd.status.port }}", Later: $var._crd.status.topology.later, Large: $var._crd.status.large, Unset: $var.a}`}.compile(t)
	status := "status: {image: 'db:1', port: 5432, topology: {nodes: 2}, large: " + strings.Repeat("a", 5000) + "}"
	NewWithT(t).Expect(render(t, plan, order(t, "")).Services[0].Outputs(live(t, status))).To(Equal([]serviceplan.Output{
		{Name: "Image Name", Value: "db:1"},
		{Name: "Large", Missing: "the value is longer than 4096 bytes"},
		{Name: "Later", Missing: "status.topology.later is not reported yet: status.topology has the keys nodes"},
		{Name: "Topology", Value: `{"nodes":2}`},
		{Name: "URL", Value: "db://db-abc:5432"},
		{Name: "Unset", Missing: "its parameter has no value"},
	}))
}

func TestWhatAnOperatorRepeatsStaysHidden(t *testing.T) {
	const given = "hunter2 <\"/\\\n>"
	plan := draft{
		parameters: password,
		spec:       `a: {{ $func.base64encode($func.string("me:", $var.pw)) }}` + "\nb: {{ $func.random(string, 20) }}",
		operator: `readinessConditions: {$var._crd.status.text: a, $var._crd.status.object: a, $var._crd.status.keys.a: a},
			outputParameters: {A: $var._crd.status.text, B: $var._crd.status.object, C: $var._crd.status.keys.a}`,
	}.compile(t)
	instance := render(t, plan, serviceplan.Order{Passwords: map[string]string{"pw": given}})
	service := instance.Services[0]
	spec := service.Resource.Object["spec"].(map[string]any)
	for _, secret := range []string{
		given, license, spec["a"].(string), spec["b"].(string),
		base64.StdEncoding.EncodeToString([]byte(given)), url.QueryEscape(given), url.PathEscape(given),
	} {
		// The padding puts the secret across the point at which a value is cut.
		g, said := NewWithT(t), toJSON(t, strings.Repeat(".", 193)+secret)
		object := live(t, fmt.Sprintf("status: {text: %s, message: %[1]s, object: [%[1]s], keys: {%s: 1}}", said, toJSON(t, secret)))
		shown := fmt.Sprint(service.Readiness(object, nil), service.Outputs(object), instance.Redact(fmt.Sprintf("%s %[1]q %s", secret, said)))
		g.Expect(shown).To(And(ContainSubstring("(hidden)"), ContainSubstring("the value holds a password")))
		g.Expect(shown).NotTo(ContainSubstring(secret[:5]))
	}
}
