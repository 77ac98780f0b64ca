package release_test

import (
	"testing"

	. "github.com/onsi/gomega"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
)

func TestListsOfIDsArriveHoweverTheyAreSpaced(t *testing.T) {
	g := NewWithT(t)
	for _, typed := range []string{"a,b", "a, b", " a , b ", "a,b\n", "a,\r\nb\r\n"} {
		objects := generateFrom(g, "cluster-template-omni.yaml", map[string]string{"CONTROL_PLANE_MACHINE_IDS": typed, "WORKER_MACHINE_IDS": typed})
		g.Expect(ofKind[infrav1.OmniMachineTemplate](g, objects, "OmniMachineTemplate")).To(And(HaveLen(2), HaveEach(
			HaveField("Spec.Template.Spec.Hosts", Equal([]infrav1.OmniHost{{ID: "a"}, {ID: "b"}})))), "%q", typed)
	}
}
