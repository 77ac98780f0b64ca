package offline_test

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestProblemsNameFileLineAndCause(t *testing.T) {
	const v1beta2 = "apiVersion: cluster.x-k8s.io/v1beta2\n"
	for name, c := range map[string]struct {
		text string
		want []string
	}{
		"valid":                  {prod, nil},
		"unrelated kinds pass":   {prod + "---\n{apiVersion: omni.example.com/v1, kind: OmniCluster, metadata: {name: x}, spec: {a: 1}}", nil},
		"other providers pass":   {prod + "---\n{apiVersion: infrastructure.cluster.x-k8s.io/v1, kind: AWSCluster, metadata: {name: x}}", nil},
		"no object":              {prod + "---\nreplicas: 3", []string{"f:68: warning: the document lacks apiVersion or kind"}},
		"unknown field":          {edit(prod, "# control plane", "replica: 3"), []string{`f:27: OmniControlPlane prod: unknown field "spec.replica"`}},
		"unknown metadata":       {edit(prod, "{name: any}", "{name: any, label: {}}"), []string{`f:45: OmniMachineTemplate any: unknown field "metadata.label"`}},
		"unknown field in core":  {edit(prod, "# deployment", "replica: 3"), []string{`f:59: MachineDeployment md: unknown field "spec.replica"`}},
		"wrong type":             {edit(prod, "replicas: 1", "replicas: one"), []string{"f:24: OmniControlPlane prod: spec.replicas: Invalid value: must be of type integer"}},
		"wrong type in core":     {edit(prod, "replicas: 2", "replicas: two"), []string{"f:58: MachineDeployment md: spec.replicas: expected int32, found string"}},
		"version without v":      {edit(prod, "v1.34.3", "1.34.3"), []string{"f:25: OmniControlPlane prod: spec.version: Invalid value: must be a full version with a leading v"}},
		"versions that mismatch": {edit(prod, "v1.34.3", "v1.20.0"), []string{"f:25: OmniControlPlane prod: "}},
		"name in capitals":       {prod + "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: Big}}", []string{"f:68: ConfigMap Big: metadata.name: Invalid value"}},
		"wrong apiVersion":       {prod + "---\n{apiVersion: controlplane.cluster.x-k8s.io/v1, kind: OmniConnection}", []string{"f:68: expected apiVersion controlplane.cluster.x-k8s.io/v1alpha1"}},
		"mistyped kind":          {prod + "---\n" + v1beta2 + "kind: MachineDeploymnet", []string{`f:69: cluster.x-k8s.io/v1beta2 has no kind "MachineDeploymnet"`}},
		"defined twice":          {prod + "---\n" + v1beta2 + "kind: Cluster\nmetadata: {name: prod}", []string{"f:70: Cluster prod: it is already defined at f:13"}},
		"missing template":       {edit(prod, "Template, name: any", "Template, name: all"), []string{"f:66: MachineDeployment md: spec.template.spec.infrastructureRef: OmniMachineTemplate default/all is not in the manifests"}},
		"another namespace":      {edit(prod, "{name: workers}", "{name: workers, namespace: x}"), []string{"the one at f:48 has another namespace"}},
		"missing connection":     {without(prod, "OmniConnection"), []string{"f:16: OmniControlPlane prod: spec.connectionRef: OmniConnection default/omni is not"}},
		"missing Secret":         {without(prod, "Secret"), []string{"f:6: warning: OmniConnection omni", "f:24: warning: OmniControlPlane prod"}},
		"no clusterName":         {edit(prod, "  clusterName: prod\n", ""), []string{"f:56: MachineDeployment md: spec.clusterName is required"}},
		"missing key":            {edit(prod, "key: patch", "key: other"), []string{`f:29: OmniControlPlane prod: spec.patches[0].valueFrom.secretKeyRef: Secret default/omni has no key "other"`}},
		"bad CA":                 {edit(prod, "  secretRef:", "  ca: nonsense\n  secretRef:"), []string{"f:11: OmniConnection omni: spec.ca: it holds no PEM"}},
		"too many replicas":      {edit(prod, "replicas: 2", "replicas: 2000000000"), []string{"f:58: MachineDeployment md: spec.replicas must be from 0 to 5000"}},
		"too few hosts":          {edit(prod, "replicas: 1", "replicas: 5"), []string{"f:24: warning: OmniControlPlane prod: it has 5 replicas, and its template lists hosts for 3"}},
		"whole template":         {edit(prod, "# control plane", "workerSets: [{name: a, omniName: x}, {name: b, omniName: x}]"), []string{"OmniControlPlane prod: "}},
		"topology": {
			v1beta2 + "kind: Cluster\nmetadata: {name: c}\nspec:\n  topology: {classRef: {name: x}, version: v1.34.3}",
			[]string{"f:5: warning: Cluster c: ClusterClass default/x is not in the manifests"},
		},
		"every bad patch": {
			edit(prod, "env:", "evn:", "sysctls:", "sysctl:", "install: {disk: /dev/vda}", "patches: [{name: p, inline: {cluster: {secret: x}}}]"),
			[]string{"f:29: OmniControlPlane prod: patch token", "f:30: OmniControlPlane prod: patch sysctl", "f:51: OmniConfigTemplate workers: patch p"},
		},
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

func TestWhatKeepsATemplateFromBeingKnownIsAnErrorOnlyWhenOneIsWanted(t *testing.T) {
	g := NewWithT(t)
	text := edit(prod, "v1beta2\nkind: MachineDeployment", "v1beta1\nkind: MachineDeployment")
	g.Expect(load(t, text, false).Problems.Err()).To(Succeed())
	g.Expect(load(t, text, true).Problems.Err()).To(MatchError(ContainSubstring("f:53: MachineDeployment md: v1beta1")))
}
