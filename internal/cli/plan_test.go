package cli_test

import (
	"bytes"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/omnebula/omnebula/internal/cli"
)

const planSpec = `name: Cache
pricing: [a]
services:
- name: Cache
  apiParameters:
  - {key: user, type: String, required: true}
  - {key: size, type: Float64, defaultValue: "1"}
  - {key: password, type: Password}
  endpointConfiguration: {main: {host: $sys.network.externalClusterEndpoint, ports: [6379]}}
  operatorCRDConfiguration:
    template: |
      apiVersion: example.com/v1
      kind: Cache
      metadata: {name: cache}
      spec:
        size: {{ $var.size }}
        url: cache://{{ $var.user }}:{{ $var.password }}@host
        user: {{ $var.user }}
`

const planOrder = `apiVersion: addons.cluster.x-k8s.io/v1alpha1
kind: ServiceInstance
metadata: {name: mine}
spec:
  plan: {offering: cache, version: "1"}
  parameters:
    user: "0123"
---
`

func runPlan(t *testing.T, args, stdin string) (stdout, stderr string, code int) {
	var out, errOut bytes.Buffer
	root := cli.New()
	root.SetArgs(strings.Fields("plan " + args))
	root.SetIn(strings.NewReader(stdin))
	root.SetOut(&out)
	root.SetErr(&errOut)
	code = cli.ExitCode(root.ExecuteContext(t.Context()))
	return out.String(), errOut.String(), code
}

func TestPlanImportsAndRenders(t *testing.T) {
	g := NewWithT(t)
	plan, notes, code := runPlan(t, "import - --dns-domain example.com --cluster-selector pool=a", planSpec)
	g.Expect(code).To(BeZero())
	g.Expect(notes).To(Equal("<stdin>:2: warning: left out pricing: there is no billing\n"))
	g.Expect(plan).To(ContainSubstring("pool: a"))
	second := strings.NewReplacer(`version: "1"`, `version: "2"`, "kind: Cache", "kind: Newer").Replace(plan)
	active := strings.Replace(plan, "Preferred", "Active", 1)

	for _, test := range []struct {
		args, stdin, output string
		code                int
	}{
		{args: "render -f - --set user=no --set size=3", stdin: plan, output: "  size: 3\n  url: cache://no:(hidden)@host\n  user: \"no\"\n"},
		{args: "render -f - --set user=a", stdin: plan, output: `# Endpoint "main": cache.instance-id.example.com, ports [6379], PUBLIC`},
		{args: "render -f -", stdin: planOrder + plan, output: `user: "0123"`},
		{args: "render -f -", stdin: planOrder + active + "---\n" + second, output: "kind: Cache"},
		{args: "render -f - --set user=a", stdin: active + "---\n" + second, output: "kind: Newer"},
		{args: "render -f - --set user=a", stdin: plan + "---\n" + second, code: 2, output: "several ServicePlans fit"},
		{args: "render -f -", stdin: planOrder + second, code: 2, output: "no ServicePlan for cache 1 in the namespace default"},
		{args: "render -f -", stdin: strings.Replace(planOrder, `"0123"`, "no", 1) + plan, code: 1, output: "<stdin>:7: spec.parameters[user]: must be text"},
		{args: "render -f -", stdin: plan, code: 1, output: "--set: spec.parameters[user]: give a value"},
		{args: "render -f - --set user=a --set password=a", stdin: plan, code: 1, output: "must come from a Secret"},
		{args: "render -f -", stdin: strings.Replace(plan, "required:", "needed:", 1), code: 1, output: `unknown field "spec.services[0].apiParameters[0].needed"`},
		{args: "render -f -", stdin: strings.Replace(planOrder, "v1alpha1", "v1", 1) + plan, code: 1, output: "<stdin>:1: expected apiVersion"},
		{args: "render -f - --set user", stdin: plan, code: 2, output: "write KEY=VALUE"},
		{args: "render -f -", stdin: planSpec, code: 2, output: "`omnebula plan import` makes one"},
		{args: "import -", stdin: strings.Replace(planSpec, "$var.size", "$var.sizes", 1), code: 1, output: "no such parameter"},
		{args: "import -", stdin: "a: [", code: 1, output: "invalid YAML"},
		{args: "import -", stdin: planSpec + "---\n" + planSpec, code: 2, output: "2 YAML documents"},
		{args: "import absent.yaml", code: 2, output: "no such file"},
		{args: "import", code: 2, output: "name one file"},
	} {
		stdout, stderr, code := runPlan(t, test.args, test.stdin)
		g.Expect(stdout+stderr).To(ContainSubstring(test.output), test.args)
		g.Expect(code).To(Equal(test.code), test.output)
	}
}
