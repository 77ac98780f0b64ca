package opennebula

import (
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

func TestOrphaningKeepsTheVMGroup(t *testing.T) {
	r := newRig(t)
	infra := r.declare(spreadOver(3), "True ")
	controlPlane := &unstructured.Unstructured{}
	r.Expect(yaml.Unmarshal([]byte(`{apiVersion: controlplane.cluster.x-k8s.io/v1alpha1, kind: OmniControlPlane, metadata: {name: cp}, spec: {
		deletePolicy: {orphan: true}, connectionRef: {name: omni}, version: v1.34.3, talos: {version: v1.12.6},
		machineTemplate: {spec: {infrastructureRef: {apiGroup: example.com, kind: T, name: t}}}}}`), controlPlane)).To(Succeed())
	controlPlane.SetNamespace(r.namespace)
	r.create(controlPlane)
	r.patch(r.cluster, `{"metadata":{"finalizers":["example.com/core"]},
		"spec":{"controlPlaneRef":{"apiGroup":"controlplane.cluster.x-k8s.io","kind":"OmniControlPlane","name":"cp"}}}`)
	r.delete(r.cluster, infra)
	r.awaitRemoval(infra)
	r.Expect(r.cloud.VMGroups()).To(HaveLen(1))
}

func TestMoveKeepsTheVMGroup(t *testing.T) {
	r := newRig(t)
	infra := r.declare(spreadOver(3), "True ")
	r.patch(infra, `{"metadata":{"annotations":{"clusterctl.cluster.x-k8s.io/delete-for-move":""}}}`)
	r.delete(infra)
	r.awaitPolls(4)
	r.Expect(r.cloud.VMGroups()).To(HaveLen(1))
}
