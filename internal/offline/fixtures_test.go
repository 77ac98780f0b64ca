package offline_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cosi-project/runtime/pkg/resource"
	"github.com/cosi-project/runtime/pkg/state"
	"github.com/cosi-project/runtime/pkg/state/impl/inmem"
	"github.com/cosi-project/runtime/pkg/state/impl/namespaced"
	. "github.com/onsi/gomega"

	"github.com/omnebula/omnebula/internal/manifest"
	"github.com/omnebula/omnebula/internal/offline"
	"github.com/omnebula/omnebula/internal/omni"
	"github.com/omnebula/omnebula/internal/omnitemplate"
)

const (
	hostA = "aaaaaaaa-0000-4000-8000-000000000001"
	hostB = "bbbbbbbb-0000-4000-8000-000000000002"
	hostC = "cccccccc-0000-4000-8000-000000000003"
)

// prod has a control plane on a listed host, and workers that are chosen by a selector. Comments mark where tests add to it.
const prod = `apiVersion: v1
kind: Secret
metadata: {name: omni}
stringData: {serviceAccountKey: key, patch: "machine: {env: {TOKEN: hunter2}}"}
---
apiVersion: controlplane.cluster.x-k8s.io/v1alpha1
kind: OmniConnection
metadata: {name: omni}
spec:
  endpoint: https://omni.example.com
  secretRef: {name: omni}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: prod}
spec:
  controlPlaneRef: {apiGroup: controlplane.cluster.x-k8s.io, kind: OmniControlPlane, name: prod}
---
apiVersion: controlplane.cluster.x-k8s.io/v1alpha1
kind: OmniControlPlane
metadata: {name: prod}
spec:
  connectionRef: {name: omni}
  replicas: 1
  version: v1.34.3
  talos: {version: v1.12.6}
  # control plane
  patches:
    - {name: token, valueFrom: {secretKeyRef: {name: omni, key: patch}}}
    - {name: sysctl, inline: {machine: {sysctls: {vm.swappiness: "10"}}}}
  machineTemplate:
    spec:
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: OmniMachineTemplate, name: listed}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: OmniMachineTemplate
metadata: {name: listed}
spec:
  template:
    spec:
      hosts: [{id: ` + hostA + `, install: {disk: /dev/sdb}}, {id: ` + hostB + `}, {id: ` + hostC + `}]
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: OmniMachineTemplate
metadata: {name: any}
spec: {template: {spec: {selector: rack = a}}}
---
apiVersion: bootstrap.cluster.x-k8s.io/v1alpha1
kind: OmniConfigTemplate
metadata: {name: workers}
spec: {template: {spec: {install: {disk: /dev/vda}}}}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata: {name: md}
spec:
  clusterName: prod
  replicas: 2
  # deployment
  selector: {}
  template:
    spec:
      clusterName: prod
      # machine
      bootstrap: {configRef: {apiGroup: bootstrap.cluster.x-k8s.io, kind: OmniConfigTemplate, name: workers}}
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: OmniMachineTemplate, name: any}
`

// edit replaces the first of each old text with the new one that follows it.
func edit(text string, pairs ...string) string {
	for i := 0; i < len(pairs); i += 2 {
		if !strings.Contains(text, pairs[i]) {
			panic("the manifests lack " + pairs[i])
		}
		text = strings.Replace(text, pairs[i], pairs[i+1], 1)
	}
	return text
}

// without drops the first document of a kind.
func without(text, kind string) string {
	documents := strings.Split(text, "---\n")
	for i, document := range documents {
		if strings.Contains(document, "\nkind: "+kind+"\n") {
			return strings.Join(append(documents[:i], documents[i+1:]...), "---\n")
		}
	}
	panic("the manifests lack a " + kind)
}

func load(t *testing.T, text string, forTemplate bool) *offline.Manifests {
	t.Helper()
	g := NewWithT(t)
	documents, problems := manifest.Parse("f", []byte(text))
	g.Expect(problems).To(BeEmpty())
	manifests, err := offline.Load(t.Context(), documents, offline.Options{Namespace: "default", ForTemplate: forTemplate})
	g.Expect(err).NotTo(HaveOccurred())
	return manifests
}

func clusterOf(t *testing.T, text string) *offline.Cluster {
	t.Helper()
	manifests := load(t, text, true)
	NewWithT(t).Expect(manifests.Problems.Err()).To(Succeed())
	return manifests.Clusters[0]
}

func render(t *testing.T, text string, showSecrets bool) string {
	t.Helper()
	template, err := clusterOf(t, text).Render(showSecrets)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return template
}

// omniWith returns an Omni that holds the cluster of the manifests, with real IDs for the placeholders.
func omniWith(t *testing.T, text string, adjust ...func(resource.Resource)) state.CoreState {
	t.Helper()
	return omniWithTemplate(t, render(t, text, true), adjust...)
}

func omniWithTemplate(t *testing.T, template string, adjust ...func(resource.Resource)) state.CoreState {
	t.Helper()
	g := NewWithT(t)
	template = strings.ReplaceAll(template, "00000000-0000-0000-0000-", "dddddddd-0000-4000-8000-")
	resources, err := omnitemplate.Template(template).Resources()
	g.Expect(err).NotTo(HaveOccurred())
	remote := namespaced.NewState(inmem.Build)
	for _, change := range (omnitemplate.Owner{Cluster: "default_prod", Mark: "omnebula/v1/00"}).Diff(resources, &omni.Cache{}).Changes {
		for _, each := range adjust {
			each(change.Resource)
		}
		g.Expect(remote.Create(t.Context(), change.Resource)).To(Succeed())
	}
	return remote
}

func diff(t *testing.T, remote offline.Lister, text string) offline.Report {
	t.Helper()
	report, err := clusterOf(t, text).Diff(t.Context(), remote, false)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return report
}

// effects returns "action machines" for each effect, without the IDs of members.
func effects(report offline.Report) []string {
	var all []string
	for _, effect := range report.Machines {
		machines, _, _ := strings.Cut(effect.Machines, " (")
		all = append(all, fmt.Sprintf("%s %s", effect.Action, machines))
	}
	return all
}
