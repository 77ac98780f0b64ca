package serviceplan_test

import (
	"encoding/base64"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/internal/serviceplan"
)

var awkward = []string{"no", "0123", "a #b", "{a: 1}", "", "a\nimageName: evil", "{{ $sys.id }}", "$secret.license", "null", "*a", "\"\n---\nkind: X"}

func TestAwkwardValuesArriveAsTyped(t *testing.T) {
	plan := draft{
		parameters: text,
		spec:       "bare: {{ $var.a }}\nquoted: \"{{ $var.a }}\"\njoined: <{{ $var.a }}>\nflow: [{{ $var.a }}]\nblock: |\n  {{ $var.a }}\ncoded: {{ $func.base64encode($var.a) }}",
		others:     `{name: web, apiParameters: [` + text + `], helmChartConfiguration: {` + someChart + `, chartValues: {bare: $var.a, joined: "<{{ $var.a }}>"}}}`,
	}.compile(t)
	for _, value := range awkward {
		g, services := NewWithT(t), render(t, plan, order(t, "a: "+toJSON(t, value))).Services
		g.Expect(services[0].Resource.Object).To(Equal(map[string]any{
			"apiVersion": "example.com/v1", "kind": "Database", "metadata": map[string]any{"name": "db", "namespace": "db-abc"},
			"spec": map[string]any{
				"bare": value, "quoted": value, "joined": "<" + value + ">", "flow": []any{value}, "block": value + "\n",
				"coded": base64.StdEncoding.EncodeToString([]byte(value)),
			},
		}))
		g.Expect(services[1].Release.Values).To(MatchJSON(toJSON(t, map[string]string{"bare": value, "joined": "<" + value + ">"})))
	}
}

func TestExpressions(t *testing.T) {
	d := draft{
		placement: `storageClass: fast, dnsDomain: example.com, region: north, deploymentCell: {subnets: [{id: a}, {id: b}]},
			nodeGroup: {instanceType: large, labels: {pool: db}, matchExpressions: [{key: spot, operator: DoesNotExist}], tolerations: [{key: db, operator: Exists}]}`,
		parameters: "{key: num, type: Float64}, {key: flag, type: Boolean}, {key: unset, type: String}, {key: other, type: Resource}, " + freeForm,
	}
	for written, want := range map[string]string{
		`[{{ $var.num }}, "{{ $var.num }}", !!str {{ $var.num }}, {{ $var.num }}0, {{ $func.string($var.num) }}]`: `[3, "3", "3", "30", "3"]`,
		`[{{ $var.flag }}, '{{ $var.flag }}', no, 0123, null]`:                                                    `[false, "false", false, 83, null]`,
		`{a: {{ $var.unset }}, b: "{{ $var.unset }}", c: [{{ $var.unset }}], d: x{{ $var.unset }}}`:               `{c: [], d: x}`,
		`[{{ $func.base64encode($var.unset) }}, {{ $func.string($var.unset) }}]`:                                  `[""]`,
		`[{{ $func.structure($var.j) }}, "{{ $var.j }}", {{ $func.structure($var.j.k[0]) }}, "{{ $var.j.z }}"]`:   `[{k: [1]}, '{"k":[1]}', 1]`,
		`[&a {{ $var.num }}, *a]`:                      `[3, 3]`,
		`{{ $var.other }}`:                             `cache-id`,
		`{{ $secret.license }}`:                        license,
		`'{{ .Name }} {{ "{{" }} $value }}'`:           `'{{ .Name }} {{ $value }}'`,
		`r-{{ $sys.network.externalClusterEndpoint }}`: `r-db.db-abc.example.com`,
		`{{ $sys.network.internalClusterEndpoint }}`:   `db.db-abc.svc.cluster.local`,
		`"{{ $sys.deploymentCell.subnets[*].id }}"`:    `a,b`,
		`{{ $sys.deploymentCell.subnets[*].id }}`:      `[a, b]`,
		`{{ $sys.storage.className }}`:                 `fast`,
		`{{ $sys.deploymentCell.region }}`:             `north`,
		`{{ $sys.tenant }}`:                            `{namespace: shop, instanceName: orders}`,
		`{{ $sys.compute.nodeSelector }}`:              `{pool: db, node.kubernetes.io/instance-type: large}`,
		`{{ $sys.compute.tolerations }}`:               `[{key: db, operator: Exists}]`,
		`{{ $sys.compute.nodeAffinity }}`: `requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [
			{key: node.kubernetes.io/instance-type, operator: In, values: [large]}, {key: pool, operator: In, values: [db]}, {key: spot, operator: DoesNotExist}]}]}`,
	} {
		d.spec = "v: " + written
		resource := render(t, d.compile(t), order(t, "num: 3.0, flag: false, other: cache, j: {k: [1]}")).Services[0].Resource
		NewWithT(t).Expect(toJSON(t, resource.DeepCopy().Object["spec"].(map[string]any)["v"])).To(MatchJSON(toJSON(t, parse[any](t, want))), written)
	}
	unplaced := draft{spec: "a: {{ $sys.compute.nodeAffinity }}\nb: {{ $sys.compute.tolerations }}\nc: {{ $sys.storage.className }}"}
	NewWithT(t).Expect(render(t, unplaced.compile(t), order(t, "")).Services[0].Resource.Object["spec"]).To(BeEmpty())
}

func TestServices(t *testing.T) {
	g := NewWithT(t)
	plan := draft{
		placement:  "dnsDomain: example.com, storageClass: fast",
		parameters: "{key: size, type: Integer, modifiable: true, parameterDependencyMap: {store: count}}",
		files:      []string{"\ufeffapiVersion: v1\r\nkind: Secret\r\nmetadata:\r\n  name: {{ $sys.id }}-a\r\n  namespace: kube-system\r\n---\r\n{apiVersion: v1, kind: List, items: [{apiVersion: v1, kind: ConfigMap, metadata: {name: b}}]}"},
		operator:   sharedChart("{class: $sys.storage.className}"),
		service:    `dependsOn: [store], endpointConfiguration: {writer: {host: $sys.network.externalClusterEndpoint, ports: [5432], portExpressions: ["{{ $var.size }}00"], primary: true}}`,
		others: `{name: store, internal: true, endpointConfiguration: {a: {host: a}}, helmChartConfiguration: {` + someChart + `, chartValues: {count: $var.count, mode: $var.mode}},
			apiParameters: [{key: count, type: Integer, limits: {max: 5}}, {key: mode, type: String, defaultValue: safe}, ` + password + `]}`,
	}.compile(t)
	g.Expect(plan.Parameters()).To(ConsistOf(And(HaveField("Key", "size"), HaveField("Modifiable", false))))
	_, problems := plan.Resolve(order(t, "size: 6, store.mode: fast"), seeded(t, 1))
	g.Expect(problems).To(ConsistOf(MatchError(ContainSubstring("no such parameter")), MatchError(ContainSubstring("at most 5"))))
	values, _ := plan.Resolve(order(t, "size: 2"), seeded(t, 1))
	g.Expect(values.Passwords()).To(BeEmpty())

	services := render(t, plan, order(t, "size: 2")).Services
	store, db := services[0], services[1]
	g.Expect(*store.Release).To(And(HaveField("Name", "store"), HaveField("Namespace", "db-abc"), HaveField("Values", MatchJSON(`{"count":2,"mode":"safe"}`))))
	g.Expect(store.Endpoints).To(BeEmpty())
	g.Expect(db.Dependencies).To(ConsistOf(And(HaveField("Name", "web"), HaveField("Namespace", "default"), HaveField("Values", MatchJSON(`{"class":"fast"}`)))))
	g.Expect(db.Endpoints).To(Equal([]serviceplan.Endpoint{
		{Name: "writer", Host: "db.db-abc.example.com", Ports: []int32{5432, 200}, Primary: true, NetworkingType: addonsv1.NetworkingPublic},
	}))
	var names []string
	for _, object := range db.Objects() {
		names = append(names, object.GetNamespace()+"/"+object.GetName())
	}
	g.Expect(names).To(Equal([]string{"db-abc/db-abc-a", "db-abc/b", "db-abc/db"}))
}

func TestLabelsAndAnnotationsAreText(t *testing.T) {
	g := NewWithT(t)
	plan := draft{
		placement: "nodeGroup: {labels: {pool: db}}", parameters: "{key: num, type: Integer}, {key: flag, type: Boolean}, " + text,
		template: "{apiVersion: v1, kind: A, metadata: {name: a, labels: {app: a, size: {{ $var.num }}, unset: {{ $var.a }} }, annotations: {flag: {{ $var.flag }} }}}",
		files:    []string{"{apiVersion: v1, kind: B, metadata: {name: b, labels: {{ $sys.compute.nodeSelector }} }}"},
	}.compile(t)
	service := render(t, plan, order(t, "num: 3, flag: true")).Services[0]
	g.Expect(service.Resource.GetLabels()).To(Equal(map[string]string{"app": "a", "size": "3"}))
	g.Expect(service.Resource.GetAnnotations()).To(Equal(map[string]string{"flag": "true"}))
	g.Expect(service.Supplemental[0].GetLabels()).To(Equal(map[string]string{"pool": "db"}))
}

func TestAValueThatIsHandedOnFallsBackOnTheDependencysDefault(t *testing.T) {
	g := NewWithT(t)
	plan := draft{
		parameters: "{key: a, type: String, parameterDependencyMap: {store: tier}}, {key: b, type: String, defaultValue: own, parameterDependencyMap: {store: mode}}",
		service:    "dependsOn: [store]",
		others: `{name: store, helmChartConfiguration: {` + someChart + `, chartValues: {tier: $var.tier, mode: $var.mode}},
			apiParameters: [{key: tier, type: String, defaultValue: small}, {key: mode, type: String, defaultValue: theirs}]}`,
	}.compile(t)
	g.Expect(render(t, plan, order(t, "")).Services[0].Release.Values).To(MatchJSON(`{"tier":"small","mode":"own"}`))
	g.Expect(plan.Parameters()).To(HaveExactElements(HaveField("DefaultValue", HaveValue(Equal("small"))), HaveField("DefaultValue", HaveValue(Equal("own")))))
}

func TestRenderRefusals(t *testing.T) {
	named := []string{"{apiVersion: example.com/v2, kind: Database, metadata: {name: {{ $var.a }} }}"}
	for _, test := range []struct {
		draft
		value, cause string
	}{
		{draft{files: named}, "../../kube-system/secrets/a", "must be at most 253 lower-case"},
		{draft{files: named}, "", `the name "" must`},
		{draft{files: named}, "db", "two of Database.example.com db"},
		{draft{service: "endpointConfiguration: {a: {host: $var.a}}"}, "a/b", "neither a DNS name nor"},
		{draft{service: "endpointConfiguration: {a: {host: '::1', portExpressions: [$var.a]}}"}, "70000", "is not a port"},
		{draft{spec: "a: [" + strings.Repeat("{{ $var.a }},", 20) + "]"}, strings.Repeat("a", 60_000), "produce more than 1 MiB"},
		{draft{files: []string{strings.Repeat("---\n"+head+"a: "+strings.Repeat("{{ $var.a }}", 15)+"\n", 10)}}, strings.Repeat("a", 60_000), "produce more than 8 MiB"},
		{draft{spec: "a: {{ $func.random(string, $var.a) }}"}, "x", "Database/db .spec.a: $func.random: the length must be"},
	} {
		test.parameters = text
		_, err := tryRender(t, test.compile(t), order(t, "a: "+toJSON(t, test.value)))
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring(test.cause)))
	}
}

// Running instances depend on these values. If this test fails, their passwords and ports would change.
func TestRandomValuesAreStable(t *testing.T) {
	g := NewWithT(t)
	plan := draft{parameters: password, spec: `a: {{ $func.random(string, 12) }} {{ $func.random(string, 12) }}
b: {{ $func.random(string, 12, $sys.deterministicSeedValue) }}
c: {{ $func.random(string, 12, $sys.deterministicSeedValue) }}
d: {{ $func.uuidv4() }}
e: [{{ $func.randomminmax(10000, 20000, 42) }}, {{ $func.randomminmax(10000, 20000, 43) }}, {{ $func.randomminmax(7, 7) }}]
f: {{ $var.pw }}`}.compile(t)
	spec := render(t, plan, order(t, "")).Services[0].Resource.Object["spec"].(map[string]any)
	g.Expect(toJSON(t, spec)).To(MatchJSON(`{"a": "fUzBYkeVtp9y E9BCoy5PRL8M", "b": "dq5sqv8i4buK", "c": "dq5sqv8i4buK",
		"d": "f717332c-352e-4506-a1a5-d941c6366914", "e": [14164, 15180, 7], "f": "wj06tOluo8ygyew8HlASCvhy1j2IDL9I"}`))

	values, _ := plan.Resolve(order(t, ""), seeded(t, 2))
	other, err := plan.Render(values, site)
	g.Expect(err).NotTo(HaveOccurred())
	for key, value := range other.Services[0].Resource.Object["spec"].(map[string]any) {
		g.Expect(value).NotTo(Equal(spec[key]), key)
	}
}

func TestPreviewMasks(t *testing.T) {
	g := NewWithT(t)
	plan := draft{
		parameters: text + ", {key: token, type: Secret, required: true}",
		spec:       "a: {{ $var.a }}:{{ $var.token }}\nb: {{ $func.base64encode($secret.license) }}\nc: {{ $func.uuidv4() }}",
	}.compile(t)
	instance, problems, err := plan.Preview(order(t, "a: user").Values, serviceplan.Site{ID: "a", Namespace: "a"})
	g.Expect(problems).To(BeEmpty())
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(instance.Services[0].Resource.Object["spec"]).To(Equal(map[string]any{"a": "user:(hidden)", "b": "(hidden)", "c": "(hidden)"}))
}
