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

func TestSchemaOfPlacement(t *testing.T) {
	r := newRig(t)
	infra := r.declare("{}", "True ")
	for spec, refusal := range map[string]string{
		"failureDomains: [{name: a, clusterID: 0}, {name: b, hosts: [kvm-1.example.com], requirements: 'RACK = 1'}]": "",
		"controlPlaneAntiAffinity: {hosts: 1}":                               "",
		"controlPlaneAntiAffinity: {hosts: 0}":                               "greater than or equal to 1",
		"failureDomains: [{name: a}]":                                        "set clusterID, hosts or requirements",
		"failureDomains: [{name: a, clusterID: 0}, {name: a, clusterID: 1}]": "Duplicate",
		`failureDomains: [{name: a, hosts: ['a" | NAME = "b']}]`:             "should match",
		"failureDomains: [{name: a, hosts: ['kvm*']}]":                       "should match",
		"failureDomains: [{name: a, hosts: [$NAME]}]":                        "should match",
		"failureDomains: [{name: a, requirements: ' '}]":                     "should match",
	} {
		expectRefusal(t, spec, editSpec(t, infra.DeepCopy(), spec), refusal)
	}
}
