package offline_test

import (
	"strings"
	"testing"

	"github.com/cosi-project/runtime/pkg/resource"
	"github.com/cosi-project/runtime/pkg/state"
	. "github.com/onsi/gomega"

	"github.com/omnebula/omnebula/internal/provenance"
)

// fromClass is a Cluster with two node groups, then its ClusterClass. Comments mark where tests add to it.
const fromClass = `apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: prod}
spec:
  topology:
    classRef: {name: racks}
    version: v1.34.3
    controlPlane: {replicas: 1}
    workers:
      machineDeployments:
        - name: a
          class: small
          replicas: 1
          # a
        - name: b
          class: large
          replicas: 2
          variables: {overrides: [{name: rack, value: r2}]}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata: {name: racks}
spec:
  infrastructure: {templateRef: {apiVersion: &infra infrastructure.cluster.x-k8s.io/v1alpha1, kind: OmniClusterTemplate, name: racks}}
  controlPlane:
    templateRef: {apiVersion: controlplane.cluster.x-k8s.io/v1alpha1, kind: OmniControlPlaneTemplate, name: racks}
    machineInfrastructure: &small {templateRef: {apiVersion: *infra, kind: OmniMachineTemplate, name: small}}
  workers:
    machineDeployments:
      - class: small
        bootstrap: &config {templateRef: {apiVersion: bootstrap.cluster.x-k8s.io/v1alpha1, kind: OmniConfigTemplate, name: racks}}
        infrastructure: *small
      - class: large
        bootstrap: *config
        infrastructure: {templateRef: {apiVersion: *infra, kind: OmniMachineTemplate, name: large}}
  variables:
    - {name: rack, required: false, schema: {openAPIV3Schema: {type: string, default: r1, pattern: "^r"}}}
  patches:
    - name: rack
      definitions:
        - selector: {apiVersion: bootstrap.cluster.x-k8s.io/v1alpha1, kind: OmniConfigTemplate, matchResources: {machineDeploymentClass: {names: ["*"]}}}
          jsonPatches: [{op: add, path: /spec/template/spec/kernelArgs, valueFrom: {template: '["rack={{ .rack }}"]'}}]
---
apiVersion: controlplane.cluster.x-k8s.io/v1alpha1
kind: OmniControlPlaneTemplate
metadata: {name: racks}
spec:
  template:
    spec:
      connectionRef: {name: omni}
      talos: {version: v1.12.6}
      # control plane
---
{apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1, kind: OmniClusterTemplate, metadata: {name: racks}, spec: {template: {spec: {}}}}
---
{apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1, kind: OmniMachineTemplate, metadata: {name: small}, spec: {template: {spec: {selector: size = s}}}}
---
{apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1, kind: OmniMachineTemplate, metadata: {name: large}, spec: {template: {spec: {selector: size = l}}}}
---
{apiVersion: bootstrap.cluster.x-k8s.io/v1alpha1, kind: OmniConfigTemplate, metadata: {name: racks}, spec: {template: {spec: {install: {disk: /dev/vda}}}}}
---
{apiVersion: controlplane.cluster.x-k8s.io/v1alpha1, kind: OmniConnection, metadata: {name: omni}, spec: {endpoint: "https://omni.example.com", secretRef: {name: omni}}}
---
{apiVersion: v1, kind: Secret, metadata: {name: omni}, stringData: {serviceAccountKey: key}}
`

func TestProblemsOfATopologyNameTheirLine(t *testing.T) {
	for name, c := range map[string]struct {
		text string
		want []string
	}{
		"valid":                 {fromClass, nil},
		"version without v":     {edit(fromClass, "v1.34.3", "1.34.3"), nil},
		"mistyped class":        {edit(fromClass, "{name: racks}", "{name: rack}"), []string{"f:6: Cluster prod: ClusterClass default/rack is not in the manifests; they have racks"}},
		"mistyped worker class": {edit(fromClass, "class: large", "class: lage"), []string{"f:16: Cluster prod: spec.topology.workers.machineDeployments[1].class"}},
		"value out of schema":   {edit(fromClass, "value: r2", "value: x2"), []string{"f:18: Cluster prod: spec.topology.workers.machineDeployments[b].variables.overrides[rack].value"}},
		"unknown variable":      {edit(fromClass, "name: rack, value", "name: row, value"), []string{"f:18: Cluster prod: spec.topology.workers.machineDeployments[b].variables.overrides[row]"}},
		"a group twice":         {edit(fromClass, "name: b", "name: a"), []string{"f:15: Cluster prod: spec.topology.workers.machineDeployments[1].name"}},
		"faulty class":          {edit(fromClass, "default: r1", "default: 1"), []string{"f:37: ClusterClass racks: spec.variables[rack].schema"}},
		"missing template":      {edit(fromClass, "metadata: {name: large}", "metadata: {name: big}"), []string{"f:35: ClusterClass racks: "}},
		"patch that fails":      {edit(fromClass, "op: add, path: /spec/template/spec/", "op: add, path: /spec/template/spec/a/"), []string{"f:1: Cluster prod: failed to apply patches"}},
		"patch to no field": {edit(fromClass, "/kernelArgs", "/kernelArg"), []string{
			`f:11: Cluster prod: its OmniConfigTemplate: unknown field "spec.template.spec.kernelArg"`, "f:15: Cluster prod: its OmniConfigTemplate",
		}},
		"an even control plane": {edit(fromClass, "{replicas: 1}", "{replicas: 2}"), []string{"f:5: Cluster prod: its OmniControlPlane: spec.replicas"}},
		"too old for Talos":     {edit(fromClass, "v1.34.3", "v1.20.0"), []string{"f:5: Cluster prod: its OmniControlPlane: "}},
		"too many workers":      {edit(fromClass, "replicas: 2", "replicas: 2000000000"), []string{"f:15: Cluster prod: its MachineDeployment: spec.replicas must be"}},
		"an extension": {
			edit(fromClass, "  patches:\n", "  patches:\n    - {name: far, external: {generatePatchesExtension: a}}\n"),
			[]string{"f:5: warning: Cluster prod: the patch far of its ClusterClass comes from a runtime extension"},
		},
		"a missing Secret is told once": {
			edit(fromClass, "# control plane", "patches: [{name: p, valueFrom: {secretKeyRef: {name: other, key: p}}}]"),
			[]string{"f:52: warning: OmniControlPlaneTemplate racks"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			problems := load(t, c.text, false).Problems.Sorted()
			g.Expect(problems).To(HaveLen(len(c.want)), "%s", problems)
			for i, want := range c.want {
				g.Expect(problems[i].String()).To(HavePrefix(want))
			}
		})
	}
}

func TestATopologyRendersTheSameEachTime(t *testing.T) {
	g := NewWithT(t)
	for _, text := range []string{fromClass, withLongName(fromClass)} {
		g.Expect(render(t, text, false)).To(And(Equal(render(t, text, false)), ContainSubstring("rack=r1"), ContainSubstring("rack=r2")))
	}
	g.Expect(render(t, fromClass, false)).To(And(ContainSubstring("workers_prod-b-xxxxx"), ContainSubstring("xxxxx stands for")))
}

// withLongName has Cluster API cut the names of both groups short, to the same beginning.
func withLongName(text string) string {
	long := strings.Repeat("g", 56)
	return edit(text, "name: a", "name: "+long+"a", "name: b", "name: "+long+"b")
}

// liveOmniWith is omniWith with drawn letters in the generated names, in an order unlike that of the groups.
func liveOmniWith(t *testing.T, text string, adjust ...func(resource.Resource)) state.CoreState {
	t.Helper()
	drawn := strings.NewReplacer("xxxxx", "k7q2m", "xx000", "d5h8n", "xx001", "w4z9t", "xx002", "b2c6f")
	return omniWithTemplate(t, drawn.Replace(render(t, text, true)), adjust...)
}

func TestDiffOfATopology(t *testing.T) {
	const (
		controlPlane = "prod-k7q2m-new-1"
		a1, b1, b2   = "prod-a-k7q2m-new-1", "prod-b-k7q2m-new-1", "prod-b-k7q2m-new-2"
	)
	upgraded, empty := edit(fromClass, "v1.34.3", "v1.35.0"), edit(fromClass, "          replicas: 1", "          replicas: 0")
	hold := func(annotation string) string {
		return edit(upgraded, "# a", `metadata: {annotations: {topology.cluster.x-k8s.io/`+annotation+`: ""}}`)
	}
	withSettings := edit(fromClass, "# control plane", "workerSets: [{name: b, systemExtensions: [siderolabs/zfs]}]")
	for name, c := range map[string]struct {
		before, after string
		want          []string
		reason        string
	}{
		"a version":            {fromClass, upgraded, []string{"reconfigure " + controlPlane, "replace " + a1, "replace " + b1, "replace " + b2}, `not "v1.35.0"`},
		"a group is deferred":  {fromClass, hold("defer-upgrade"), []string{"reconfigure " + controlPlane, "replace " + b1, "replace " + b2}, ""},
		"the sequence is held": {fromClass, hold("hold-upgrade-sequence"), []string{"reconfigure " + controlPlane}, ""},
		"a count":              {fromClass, edit(fromClass, "replicas: 2", "replicas: 5"), []string{"add 3 new"}, "for node group b"},
		"from no machines":     {empty, fromClass, []string{"add 1 new"}, "for node group a"},
		"a group's class":      {fromClass, edit(fromClass, "class: small", "class: large"), []string{"replace " + a1}, "its OmniMachineTemplate changes in selector"},
		"a class's template":   {fromClass, edit(fromClass, "size = l", "size = xl"), []string{"replace " + b1, "replace " + b2}, "changes in selector"},
		"a shared template":    {fromClass, edit(fromClass, "size = s", "size = m"), []string{"replace " + controlPlane, "replace " + a1}, "changes in selector"},
		"a variable":           {fromClass, edit(fromClass, "value: r2", "value: r3"), []string{"replace " + b1, "replace " + b2}, "its OmniConfigTemplate changes in kernelArgs"},
		"a renamed group":      {fromClass, edit(fromClass, "name: a", "name: c"), []string{"add 1 new", "remove " + a1}, "node group a is no longer in the topology"},
		"a group's settings":   {withSettings, edit(withSettings, "zfs", "btrfs"), []string{"reboot " + b1, "reboot " + b2}, "system extensions"},
		"names that are cut":   {withLongName(fromClass), withLongName(edit(fromClass, "replicas: 2", "replicas: 3")), []string{"add 1 new"}, "gb"},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			remote := liveOmniWith(t, c.before)
			g.Expect(diff(t, remote, c.before)).To(And(HaveField("String()", ""), HaveField("Notes", BeEmpty())))
			report := diff(t, remote, c.after)
			g.Expect(effects(report)).To(ConsistOf(c.want), "%s", report)
			g.Expect(report.String()).To(And(ContainSubstring(c.reason), Not(ContainSubstring("Refused"))))
		})
	}
}

func TestDiffOfATopologyDoesNotGuess(t *testing.T) {
	g := NewWithT(t)
	renamed := edit(fromClass, "name: large}}", "name: big}}", "metadata: {name: large}", "metadata: {name: big}")
	g.Expect(diff(t, liveOmniWith(t, fromClass), renamed).Differs()).To(BeFalse(), "only a template's content replaces machines")

	unrecorded := liveOmniWith(t, fromClass, func(res resource.Resource) {
		if record, found := provenance.Read(res); found {
			record.Generated = nil
			res.Metadata().Annotations().Set(provenance.Annotation, record.String())
		}
	})
	g.Expect(diff(t, unrecorded, edit(fromClass, "size = l", "size = xl"))).To(And(
		HaveField("String()", ""), HaveField("Notes", ContainElement(ContainSubstring("no record of the content")))))

	named := edit(fromClass, "{{ .rack }}", "{{ .builtin.machineDeployment.name }}")
	g.Expect(diff(t, liveOmniWith(t, fromClass), named)).To(And(
		HaveField("String()", ""), HaveField("Notes", ContainElement(ContainSubstring("builtin.machineDeployment.name")))))
}
