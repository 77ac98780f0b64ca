package integration_test

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/omnebula/omnebula/internal/manifest"
	"github.com/omnebula/omnebula/internal/offline"
	"github.com/omnebula/omnebula/internal/omni"
)

// inGit is the rig's cluster as a user keeps it: no owner ID, no Machines, no namespace.
const inGit = `
{apiVersion: v1, kind: Secret, metadata: {name: omni}, stringData: {serviceAccountKey: %q}}
---
{apiVersion: v1, kind: Secret, metadata: {name: token}, stringData: {patch: "machine: {env: {TOKEN: hunter2}}"}}
---
{apiVersion: controlplane.cluster.x-k8s.io/v1alpha1, kind: OmniConnection, metadata: {name: omni}, spec: {endpoint: %q, ca: %q, secretRef: {name: omni}}}
---
{apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1, kind: TestMachineTemplate, metadata: {name: vm}}
---
{apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1, kind: TestMachineTemplate, metadata: {name: big}}
---
{apiVersion: bootstrap.cluster.x-k8s.io/v1alpha1, kind: OmniConfigTemplate, metadata: {name: md}, spec: {template: {spec: {install: {disk: /dev/vda}}}}}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: prod}
spec: {controlPlaneRef: {apiGroup: controlplane.cluster.x-k8s.io, kind: OmniControlPlane, name: prod}}
---
apiVersion: controlplane.cluster.x-k8s.io/v1alpha1
kind: OmniControlPlane
metadata: {name: prod}
spec:
  connectionRef: {name: omni}
  version: %s
  talos: {version: %s}
  kernelArgs: [quiet]
  labels: {team: a}
  features: {enableWorkloadProxy: true}
  patches: [{name: token, valueFrom: {secretKeyRef: {name: token, key: patch}}}]
  registryMirrors: [{registry: docker.io, endpoints: ["https://pulp.example.com"]}]
  manifests: [{name: ns, mode: full, inline: {apiVersion: v1, kind: Namespace, metadata: {name: a}}}]
  workerSets: [{name: md, systemExtensions: [siderolabs/zfs]}]
  omniConfig: {patches: [{name: own, inline: {machine: {sysctls: {b: "1", a: "<2>"}}}}]}
  machineTemplate: {spec: {infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: TestMachineTemplate, name: vm}}}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata: {name: md}
spec:
  clusterName: prod
  replicas: 1
  selector: {matchLabels: {pool: md}}
  template:
    spec:
      clusterName: prod
      bootstrap: {configRef: {apiGroup: bootstrap.cluster.x-k8s.io, kind: OmniConfigTemplate, name: md}}
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: TestMachineTemplate, name: vm}
`

func TestDiffAgreesWithTheControlPlane(t *testing.T) {
	r := newRig(t)
	text := fmt.Sprintf(inGit, r.omni.ServiceAccountKey(), r.omni.Endpoint(), r.omni.CA(), r.controlPlane.Spec.Version, r.controlPlane.Spec.Talos.Version)
	r.Expect(r.diff(text).String()).To(ContainSubstring("create Cluster " + r.omniCluster))
	r.Expect(r.inventory().Clusters).To(BeEmpty())

	worker := r.applyFromGit(text)
	r.awaitMember(worker)
	r.awaitSettled()
	r.Eventually(r.diff).WithArguments(text).Should(And(HaveField("String()", ""), HaveField("Notes", BeEmpty())))

	effect := func(action offline.Action, n node) OmegaMatcher {
		return And(HaveField("Action", action), HaveField("Machines", n.machine.Name+" ("+n.id+")"))
	}
	leader := r.controlPlaneNodes()[0]
	r.Expect(r.diff(strings.ReplaceAll(text, "Template, name: vm", "Template, name: big")).Machines).To(
		ConsistOf(effect(offline.Replace, leader), effect(offline.Replace, worker)))
	r.Expect(r.diff(strings.Replace(text, "zfs", "btrfs", 1)).Machines).To(ConsistOf(effect(offline.Reboot, worker)))

	edited := strings.Replace(text, "[quiet]", "[debug]", 1)
	r.Expect(r.diff(edited).Machines).To(ConsistOf(effect(offline.Reboot, leader), effect(offline.Reboot, worker)))
	r.patch(r.controlPlane, "spec: {kernelArgs: [debug]}")
	r.Eventually(r.diff).WithArguments(edited).Should(HaveField("String()", ""))
}

// applyFromGit creates the objects, and the MachineSet and the worker that core would make of them.
func (r *rig) applyFromGit(text string) node {
	documents, _ := manifest.Parse("git", []byte(text))
	deployment := &clusterv1.MachineDeployment{ObjectMeta: r.meta("md")}
	token := r.secret.DeepCopy()
	for i, into := range map[int]client.Object{1: token, len(documents) - 2: r.controlPlane, len(documents) - 1: deployment} {
		r.must(documents[i].Decode(into))
	}
	set := &clusterv1.MachineSet{ObjectMeta: r.meta("md-abcde")}
	set.Spec = clusterv1.MachineSetSpec{ClusterName: "prod", Selector: deployment.Spec.Selector, Template: deployment.Spec.Template}
	r.create(token, deployment, set)
	r.apply()
	return r.addWorker("md-abcde-fghij", vm, func(n node) {
		n.machine.Labels[clusterv1.MachineDeploymentNameLabel], n.config.Spec.Install.Disk = "md", "/dev/vda"
		n.machine.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(set, clusterv1.GroupVersion.WithKind("MachineSet"))}
	})
}

func (r *rig) diff(text string) offline.Report {
	r.t.Helper()
	documents, problems := manifest.Parse("git", []byte(text))
	r.must(problems.Err())
	manifests, err := offline.Load(r.t.Context(), documents, offline.Options{Namespace: r.namespace, ForTemplate: true})
	r.must(err)
	r.must(manifests.Problems.Err())
	remote, err := omni.Dial(manifests.Clusters[0].Connection)
	r.must(err)
	defer remote.Close()
	report, err := manifests.Clusters[0].Diff(r.t.Context(), remote.State, false)
	r.must(err)
	return report
}
