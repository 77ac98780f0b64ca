package opennebula

import (
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

func TestOrphanKeepsTheVMOnlyWhenTheClusterGoes(t *testing.T) {
	r := newRig(t)
	controlPlane := &unstructured.Unstructured{}
	r.Expect(yaml.Unmarshal([]byte(`{apiVersion: controlplane.cluster.x-k8s.io/v1alpha1, kind: OmniControlPlane, metadata: {name: cp}, spec: {
		deletePolicy: {orphan: true}, connectionRef: {name: omni}, version: v1.34.3, talos: {version: v1.12.6},
		machineTemplate: {spec: {infrastructureRef: {apiGroup: example.com, kind: T, name: t}}}}}`), controlPlane)).To(Succeed())
	controlPlane.SetNamespace(r.namespace)
	r.create(controlPlane)
	r.patch(r.cluster, `{"metadata":{"finalizers":["example.com/core"]},
		"spec":{"controlPlaneRef":{"apiGroup":"controlplane.cluster.x-k8s.io","kind":"OmniControlPlane","name":"cp"}}}`)
	scaledDown, _ := r.runningMachine("scaled-down")
	r.delete(scaledDown)
	r.awaitRemoval(scaledDown)
	r.expectEmptyCloud()

	orphan, _ := r.runningMachine("orphan")
	r.delete(r.cluster, orphan)
	r.awaitRemoval(orphan)
	r.Expect(r.cloud.VMs()).To(ContainElement(And(HaveField("Name", ContainSubstring("orphan")), HaveField("State", "RUNNING"))))
}
