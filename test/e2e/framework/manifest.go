package framework

import (
	"context"
	"strconv"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utilyaml "sigs.k8s.io/cluster-api/util/yaml"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
)

// Size is how many machines a cluster has.
type Size struct{ ControlPlane, Workers int32 }

// Total counts the machines of both roles.
func (s Size) Total() int { return int(s.ControlPlane + s.Workers) }

// Manifest is a list of objects, in the order in which they are applied.
type Manifest []unstructured.Unstructured

// Render runs `clusterctl generate cluster` on the shipped template. Variables, as NAME=value, replace the sandbox's.
func (s *Sandbox) Render(ctx context.Context, namespace, name string, size Size, variables ...string) Manifest {
	GinkgoHelper()
	text, err := s.Clusterctl(ctx, variables, "generate", "cluster", name, "--target-namespace", namespace,
		"--control-plane-machine-count", strconv.Itoa(int(size.ControlPlane)), "--worker-machine-count", strconv.Itoa(int(size.Workers)))
	Expect(err).NotTo(HaveOccurred())
	objects, err := utilyaml.ToUnstructured([]byte(text))
	Expect(err).NotTo(HaveOccurred())
	return objects
}

// YAML is the manifest as kubectl takes it.
func (m Manifest) YAML() string {
	GinkgoHelper()
	text, err := utilyaml.FromUnstructured(m)
	Expect(err).NotTo(HaveOccurred())
	return string(text)
}

// OfKind returns the objects of a kind. Changing one changes the manifest.
func (m Manifest) OfKind(kind string) Manifest {
	var found Manifest
	for _, object := range m {
		if object.GetKind() == kind {
			found = append(found, object)
		}
	}
	return found
}

// EditControlPlane changes the manifest's OmniControlPlane.
func (m Manifest) EditControlPlane(change func(*controlplanev1.OmniControlPlaneSpec)) {
	GinkgoHelper()
	found := m.OfKind(controlplanev1.OmniControlPlaneKind)
	Expect(found).To(HaveLen(1))
	controlPlane := &controlplanev1.OmniControlPlane{}
	Expect(runtime.DefaultUnstructuredConverter.FromUnstructured(found[0].Object, controlPlane)).To(Succeed())
	change(&controlPlane.Spec)
	spec, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&controlPlane.Spec)
	Expect(err).NotTo(HaveOccurred())
	found[0].Object["spec"] = spec
}

// Apply runs `kubectl apply`.
func (s *Sandbox) Apply(ctx context.Context, manifest Manifest) error {
	_, err := s.Kubectl(ctx, manifest.YAML(), "apply", "--filename=-")
	return err
}

// Delete runs `kubectl delete`, which returns once the objects are gone.
func (s *Sandbox) Delete(ctx context.Context, manifest Manifest) error {
	_, err := s.Kubectl(ctx, manifest.YAML(), "delete", "--filename=-", "--ignore-not-found", "--timeout="+Patience.String())
	return err
}
