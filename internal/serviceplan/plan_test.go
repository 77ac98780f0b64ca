package serviceplan_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/omnebula/omnebula/internal/serviceplan"
)

const (
	text     = "{key: a, type: String}"
	password = "{key: pw, type: Password}"
	freeForm = "{key: j, type: JSON}"
)

func chartService(name, fields string) string {
	return "{name: " + name + ", helmChartConfiguration: {" + someChart + "}, " + fields + "}"
}

func sharedChart(values string) string {
	return "helmChartDependencies: [{" + someChart + ", chartValues: " + values + "}]"
}

func expectRefusals(t *testing.T, tests map[string]draft) {
	for cause, d := range tests {
		plan, problems := serviceplan.Compile(d.build(t))
		if got := fmt.Sprint(problems); plan != nil || !strings.Contains(got, cause) {
			t.Errorf("got %.600s, want %q", got, cause)
		}
	}
}

func TestCompileRefusesWhatCouldChangeStructure(t *testing.T) {
	named := func(name string) string { return "apiVersion: v1\nkind: A\nmetadata:\n  name: " + name }
	expectRefusals(t, map[string]draft{
		"Database/db .spec: a key cannot hold":      {parameters: text, spec: "{{ $var.a }}: 1"},
		"chartValues.a: a key cannot hold":          {operator: sharedChart(`{a: {"x{{ $sys.id }}": 1}}`)},
		"apiVersion and kind cannot hold":           {parameters: text, template: "apiVersion: v1\nkind: {{ $var.a }}\nmetadata: {name: a}"},
		"needs apiVersion, kind and metadata.name":  {parameters: freeForm, template: "apiVersion: v1\nkind: A\nmetadata: {{ $func.structure($var.j) }}"},
		"line 1: an object needs":                   {parameters: freeForm, template: "{{ $func.structure($var.j) }}"},
		"$var.j would let the tenant add fields":    {parameters: freeForm, spec: "a: {{ $var.j }}"},
		"$var.j.a would let the tenant add fields":  {parameters: freeForm, spec: "a: {{ $var.j.a }}"},
		"cannot add fields to metadata":             {parameters: freeForm, template: named("a\n  ownerReferences: {{ $func.structure($var.j) }}")},
		"the parameter a is modifiable":             {parameters: "{key: a, type: String, modifiable: true}", template: named("x-{{ $var.a }}")},
		".metadata.labels.version: must be text":    {template: named("a\n  labels: {app: a, version: 2}")},
		".metadata.annotations: must be a mapping":  {parameters: text, template: named("a\n  annotations: {{ $var.a }}")},
		"must be text; put it in quotes":            {template: named("0123")},
		"line 5: invalid YAML":                      {parameters: freeForm, spec: "<<: [{{ $func.structure($var.j) }}"},
		"map merge requires map":                    {parameters: freeForm, spec: "<<: {{ $func.structure($var.j) }}"},
		"templates have no conditions or loops":     {spec: "a: {{ .Values.a }}"},
		"it holds 2 objects":                        {template: head + "---\n" + head},
		"it holds 0 objects":                        {template: "# nothing"},
		"the line has no }}":                        {parameters: text, spec: `a: "{{ $var.a }"`},
		`line 6: duplicate key "a", first set on l`: {spec: "a: 1\na: 2"},
	})
}

func TestCompileRefusesToShowSecrets(t *testing.T) {
	const encoded = "$func.base64encode($func.string('x', $var.pw))"
	expectRefusals(t, map[string]draft{
		`output A: $var.pw is confidential`:            {parameters: password, operator: `outputParameters: {A: "db://{{ $var.pw }}"}`},
		`$var.pw)) is confidential`:                    {parameters: password, operator: `outputParameters: {A: "` + encoded + `"}`},
		`$func.uuidv4() is confidential`:               {operator: `outputParameters: {A: "$func.uuidv4()"}`},
		`host: $secret.license is confidential`:        {service: `endpointConfiguration: {a: {host: $secret.license}}`},
		`$var.pw) is confidential`:                     {parameters: password, service: `endpointConfiguration: {a: {host: a, portExpressions: ["$func.randomminmax(1, 9, $var.pw)"]}}`},
		`wanted value: $var.pw is confidential`:        {parameters: password, operator: `readinessConditions: {$var._crd.status.a: $var.pw}`},
		`$var._crd.spec would show Database/db .spec.`: {parameters: password, spec: "a: [{{ $var.pw }}]", operator: `outputParameters: {A: $var._crd.spec}`},
		`cannot be passed to a function`:               {operator: `outputParameters: {A: "$func.base64encode($var._crd.status)"}`},
		`metadata is shown to people`:                  {parameters: password, template: "{apiVersion: v1, kind: A, metadata: {name: a, labels: {a: {{ $var.pw }} }}}"},
		`a Password has no defaultValue`:               {parameters: "{key: pw, type: Password, defaultValue: a}"},
	})
}

func TestCompileNamesMistakes(t *testing.T) {
	const handsOn = "{key: a, type: String, parameterDependencyMap: {web: b}}"
	expectRefusals(t, map[string]draft{
		"$var.b: the service has no such parameter; it has a": {parameters: text, spec: "a: {{ $var.b }}"},
		"a String has no members":                             {parameters: text, spec: "a: {{ $var.a.b }}"},
		"$sys.network has internalClusterEndpoint":            {spec: "a: {{ $sys.network.node }}"},
		"it needs spec.placement.dnsDomain":                   {spec: "a: {{ $sys.network.externalClusterEndpoint }}"},
		"it is not in spec.placement.deploymentCell":          {spec: "a: {{ $sys.deploymentCell.zones[*] }}"},
		"spec.secrets has no such entry":                      {spec: "a: {{ $secret.other }}"},
		"there is no such function":                           {spec: "a: {{ $func.upper(a) }}"},
		"write $func.random(string, length[, seed])":          {spec: "a: {{ $func.random(8) }}"},
		"from 1 to 1024":                                      {spec: "a: {{ $func.random(string, 5000) }}"},
		"min not greater than max":                            {spec: "a: {{ $func.randomminmax(9, 1) }}"},
		"can read the resource":                               {spec: "a: {{ $var._crd.status.a }}"},
		"$sys.id: all instances share this chart":             {operator: sharedChart("{a: $sys.id}")},
		"$var.a: all instances share this chart":              {parameters: text, operator: sharedChart("{a: $var.a}")},
		"$func.uuidv4(): all instances share":                 {operator: sharedChart("{a: $func.uuidv4()}")},
		"describes the release default/web differently":       {operator: "helmChartDependencies: [{" + someChart + "}, {" + someChart + ", chartValues: {a: 1}}]"},
		"the key must be a path in the resource":              {operator: "readinessConditions: {status.phase: a}"},
		"must be a text, a number or a Boolean":               {operator: "readinessConditions: {$var._crd.status.a: [1]}"},
		"the name must have 1 to 63 bytes":                    {operator: "outputParameters: {'': a}"},
		"there is no service web; the plan has db":            {service: "dependsOn: [web]"},
		"in a circle: db, web, db":                            {service: "dependsOn: [web]", others: chartService("web", "dependsOn: [db]")},
		"another service is named db":                         {others: chartService("db", "")},
		"web is not in dependsOn":                             {parameters: handsOn, others: chartService("web", "")},
		"the service web has no parameter b":                  {parameters: handsOn, service: "dependsOn: [web]", others: chartService("web", "")},
		"whose type is String":                                {parameters: handsOn, service: "dependsOn: [web]", others: chartService("web", "apiParameters: [{key: b, type: Integer}]")},
		"which has another default":                           {parameters: text, others: chartService("web", "apiParameters: [{key: a, type: String, defaultValue: x}]")},
		"tenants cannot give it to an internal service":       {parameters: "{key: a, type: String, required: true}", service: "internal: true"},
		"defaultValue: Invalid value: must be at least 2":     {parameters: "{key: a, type: Integer, defaultValue: '1', limits: {min: 2}}"},
		"options[1]: Invalid value: must be a number":         {parameters: "{key: a, type: Float64, options: ['1', x]}"},
		"which has no look-ahead":                             {parameters: "{key: a, type: String, regex: '(?=a)'}"},
		"min and max are for numbers":                         {parameters: "{key: a, type: String, limits: {max: 1}}"},
		"regex are for text":                                  {parameters: "{key: a, type: Integer, regex: a}"},
		"min is greater than max":                             {parameters: "{key: a, type: Integer, limits: {min: 2, max: 1}}"},
		"clusterSelector.matchLabels":                         {placement: "clusterSelector: {matchLabels: {a: 'b c'}}"},
		"must be In, NotIn":                                   {placement: "nodeGroup: {matchExpressions: [{key: a, operator: Is}]}"},
	})
}

func TestCompileLimits(t *testing.T) {
	laughs := func(levels int) string {
		text := "a0: &a0 " + strings.Repeat("x", 1000) + "\n"
		for i := 1; i <= levels; i++ {
			text += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 9))
		}
		return text
	}
	nested := func(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }
	expectRefusals(t, map[string]draft{
		"the plan is larger than 1 MiB":                                 {files: slices.Repeat([]string{strings.Repeat("#", 250_000)}, 5)},
		"aliases expand to more than 4 MiB":                             {spec: laughs(20)},
		"supplementalFiles[2]: Invalid value: the plan expands to more": {files: slices.Repeat([]string{head + laughs(3)}, 8)},
		"chartValues: Invalid value: the plan expands to more than 2 M": {operator: sharedChart("{" + strings.Repeat("k", 1000) + ": [" + strings.Repeat("$secret.license,", 5000) + "]}")},
		"template: Invalid value: the plan expands to more than 2 MiB":  {spec: "a: &a {{ $func.string('" + strings.Repeat("x", 900) + "') }}\nb: [" + strings.Repeat("*a,", 3000) + "]"},
		"regex: Invalid value: the plan expands to more than 2 MiB":     {parameters: "{key: a, type: String, regex: '" + strings.Repeat(".{1000}", 140) + "'}"},
		"nested more than 100 levels":                                   {spec: "a: " + nested(50_000)},
		"nested more than 48 levels":                                    {operator: sharedChart("{a: " + nested(48) + "}")},
	})
}

func TestWarnings(t *testing.T) {
	for cause, d := range map[string]draft{
		"the node group has no effect":       {placement: "nodeGroup: {instanceType: large}"},
		"kube-system is ignored":             {template: "{apiVersion: v1, kind: A, metadata: {name: a, namespace: kube-system}}"},
		"it is not between {{ and }}":        {spec: "a: https://$sys.id/"},
		"lets a tenant name another's":       {parameters: text, spec: "target: {namespace: {{ $var.a }} }"},
		"so every tenant must give one":      {parameters: "{key: pw, type: Password, regex: '.*!.*'}"},
		"chartValues.a: what looks like an ": {operator: sharedChart("{a: x-$sys.id}")},
	} {
		NewWithT(t).Expect(d.compile(t).Warnings()).To(ConsistOf(MatchError(ContainSubstring(cause))))
	}
	quiet := draft{
		placement: "nodeGroup: {instanceType: large}",
		template:  "apiVersion: v1\nkind: A # {{ $not.valid }}\nmetadata:\n  name: a\n  namespace: {{$sys.id}}\nspec: {{ $sys.compute.nodeSelector }}",
	}
	NewWithT(t).Expect(quiet.compile(t).Warnings()).To(BeEmpty())
}
