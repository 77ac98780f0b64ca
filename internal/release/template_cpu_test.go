package release_test

import (
	"testing"

	. "github.com/onsi/gomega"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
)

// OpenNebula leaves the model to KVM, whose default lacks x86-64-v2.
func TestTalosGetsAProcessorThatItBootsOn(t *testing.T) {
	g := NewWithT(t)
	router := map[string]string{
		"OPENNEBULA_PUBLIC_NETWORK": "public", "OPENNEBULA_PRIVATE_NETWORK": "private", "OPENNEBULA_ROUTER_IMAGE_URL": "https://images.example/router",
	}
	for _, file := range []string{"cluster-template.yaml", "cluster-template-autoscaler.yaml", "cluster-template-router.yaml"} {
		templates := ofKind[infrav1.OpenNebulaMachineTemplate](g, generateFrom(g, file, router), "OpenNebulaMachineTemplate")
		g.Expect(templates).To(And(HaveLen(2), HaveEach(HaveField("Spec.Template.Spec.CPUModel", "host-passthrough"))), file)
	}
}
