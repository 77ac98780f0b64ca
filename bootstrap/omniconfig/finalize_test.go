package omniconfig

import (
	"testing"

	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	bootstrapv1 "github.com/omnebula/omnebula/api/bootstrap/v1alpha1"
	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/internal/omnitemplate"
	"github.com/omnebula/omnebula/internal/ownership"
)

func TestANodeThatWasAdoptedElsewhereIsNotOurs(t *testing.T) {
	controlPlane, config := &controlplanev1.OmniControlPlane{}, &bootstrapv1.OmniConfig{}
	controlPlane.Spec.OwnerID, config.Status.OmniClusterName = ownership.NewID(), "prod"
	config.OwnerReferences = []metav1.OwnerReference{{APIVersion: clusterv1.GroupVersion.String(), Kind: "Machine", Name: "a"}}
	for ownerID, want := range map[string]bool{controlPlane.Spec.OwnerID: true, ownership.NewID(): false} {
		node := omnires.NewMachineSetNode("id", omnires.NewMachineSet("set"))
		node.Metadata().Labels().Set(omnires.LabelCluster, "prod")
		node.Metadata().Labels().Set(omnitemplate.OwnerLabel, ownership.Mark(controlPlane, ownerID))
		node.Metadata().Annotations().Set(omnitemplate.MachineAnnotation, "a")
		if got := standsFor(node, config, controlPlane); got != want {
			t.Errorf("with our mark: %t; got %t", want, got)
		}
	}
}
