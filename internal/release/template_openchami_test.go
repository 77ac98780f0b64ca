package release_test

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
)

func generateBareMetal(g Gomega, flavor, password, group string) []unstructured.Unstructured {
	return generateFrom(g, "cluster-template-"+flavor+".yaml", map[string]string{
		"OPENCHAMI_URL": "https://chami.example", "OPENCHAMI_BOOT_URL": "https://chami.example/boot-service", "OPENCHAMI_TOKEN": "a.b.c\r\n",
		"OPENCHAMI_GROUP": group, "OPENCHAMI_BMC_USERNAME": "root", "OPENCHAMI_BMC_PASSWORD": password,
	})
}

func TestBMCPasswordsAndGroupsStayText(t *testing.T) {
	g := NewWithT(t)
	for _, flavor := range []string{"openchami", "hybrid"} {
		for password, group := range map[string]string{`p"a's #x`: "123", "0123": "no", "*a: $$": "rack:1"} {
			objects := generateBareMetal(g, flavor, password, group)
			g.Expect(ofKind[corev1.Secret](g, objects, "Secret")).To(ContainElements(
				HaveField("StringData", map[string]string{"username": "root", "password": password}),
				HaveField("StringData", map[string]string{"token": "a.b.c"})))
			g.Expect(ofKind[infrav1.OpenCHAMIMachineTemplate](g, objects, "OpenCHAMIMachineTemplate")).To(HaveEach(
				HaveField("Spec.Template.Spec.NodeSelector.Groups", ConsistOf(BeEquivalentTo(group)))))
		}
	}
}

// A power cycle is no remedy for a VM, and a Machine that waits for a free node is not broken.
func TestOnlyBareMetalIsPowerCycled(t *testing.T) {
	g := NewWithT(t)
	workers := HaveField("Spec.Selector.MatchLabels", map[string]string{clusterv1.MachineDeploymentNameLabel: "demo-md-0"})
	controlPlane := HaveField("Spec.Selector.MatchLabels", map[string]string{clusterv1.MachineControlPlaneLabel: ""})
	for flavor, want := range map[string][]OmegaMatcher{"openchami": {workers, controlPlane}, "hybrid": {workers}} {
		checks := ofKind[clusterv1.MachineHealthCheck](g, generateBareMetal(g, flavor, "p", "g"), "MachineHealthCheck")
		g.Expect(checks).To(And(ConsistOf(want), HaveEach(And(
			HaveField("Spec.Remediation.TemplateRef.Kind", "OpenCHAMIRemediationTemplate"),
			HaveField("Spec.Checks.NodeStartupTimeoutSeconds", HaveValue(BeZero())),
		))), flavor)
	}
}
