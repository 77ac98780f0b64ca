package offline_test

import (
	"testing"

	. "github.com/onsi/gomega"
)

// hybrid is prod with its workers on bare metal.
var hybrid = edit(prod, "OmniMachineTemplate, name: any", "OpenCHAMIMachineTemplate, name: metal") + `---
{apiVersion: v1, kind: Secret, metadata: {name: site}, stringData: {token: hunter2}}
---
{apiVersion: v1, kind: Secret, metadata: {name: bmc}, stringData: {username: root, password: hunter2}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: OpenCHAMIConnection
metadata: {name: site}
spec:
  endpoint: https://chami.example
  secretRef: {name: site}
  boot: {service: BootService, url: https://chami.example/boot-service}
  bmc: {secretRef: {name: bmc}}
  # connection
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: OpenCHAMIMachineTemplate
metadata: {name: metal}
spec:
  template:
    spec:
      connectionRef: {name: site}
      nodeSelector: {groups: [compute]}
      boot: {talos: {factoryURL: https://factory.example}}
`

func TestProblemsOfBareMetal(t *testing.T) {
	withArg := func(arg string) string { return edit(hybrid, "{talos:", "{kernelArgs: ['"+arg+"'], talos:") }
	unconnected := edit(hybrid, "      connectionRef: {name: site}\n", "")
	underOwnCluster := edit(unconnected, "  controlPlaneRef:",
		"  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: OpenCHAMICluster, name: prod}\n  controlPlaneRef:") +
		"---\n{apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1, kind: OpenCHAMICluster, metadata: {name: prod}, spec: {connectionRef: {name: site}}}"
	for name, c := range map[string]struct {
		text string
		want []string
	}{
		"valid":                    {hybrid, nil},
		"the cluster's connection": {underOwnCluster, nil},
		"no connection":            {unconnected, []string{"spec.template.spec.connectionRef is required"}},
		"Omni's connection":        {edit(hybrid, "connectionRef: {name: site}", "connectionRef: {name: omni}"), []string{"OpenCHAMIConnection default/omni is not"}},
		"mistyped kind":            {hybrid + "---\n{apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1, kind: OpenCHAMIMachin}", []string{`has no kind "OpenCHAMIMachin"`}},
		"no token":                 {edit(hybrid, "{token:", "{jwt:"), []string{`Secret default/site has no key "token"`}},
		"no BMC password":          {edit(hybrid, "password:", "pass:"), []string{`Secret default/bmc has no key "password"`}},
		"a token for TokenSmith":   {edit(hybrid, "# connection", "tokenSmith: {url: https://t.example}"), []string{`no key "tls.crt"`, `no key "tls.key"`}},
		"bad CA of the BMCs":       {edit(hybrid, "bmc: {", "bmc: {ca: nonsense, "), []string{"spec.bmc.ca: it holds no PEM"}},
		"what boot-service alters": {withArg("a=b&c"), []string{"f:90: OpenCHAMIMachineTemplate metal: boot-service serves the &"}},
		"which BSS leaves alone":   {edit(withArg("a=b&c"), "BootService", "BSS"), nil},
		"a wipe on every boot":     {withArg("talos.experimental.wipe=system"), []string{"would erase the node"}},
		"newer than the cluster":   {edit(underOwnCluster, "{factoryURL:", "{version: v1.13.0, factoryURL:"), []string{"newer than the cluster's"}},
		"too few nodes":            {edit(hybrid, "groups: [compute]", "xnames: [x1000c0s0b0n0]"), []string{"warning: MachineDeployment md: it has 2 replicas, and its template lists nodes for 1"}},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			problems := load(t, c.text, false).Problems.Sorted()
			g.Expect(problems).To(HaveLen(len(c.want)), "%s", problems)
			for i, want := range c.want {
				g.Expect(problems[i].String()).To(And(ContainSubstring(want), Not(ContainSubstring("hunter2"))))
			}
		})
	}
}

func TestBareMetalWorkersAreRendered(t *testing.T) {
	NewWithT(t).Expect(render(t, hybrid, false)).To(And(ContainSubstring("md-new-2"), Not(ContainSubstring("hunter2"))))
}
