package opennebula

import (
	"testing"

	"github.com/OpenNebula/one/src/oca/go/src/goca/schemas/vm"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	bootstrapv1 "github.com/omnebula/omnebula/api/bootstrap/v1alpha1"
	one "github.com/omnebula/omnebula/internal/opennebula"
)

func bootstrappedBy(kind string) clusterv1.ContractVersionedObjectReference {
	return clusterv1.ContractVersionedObjectReference{APIGroup: bootstrapv1.GroupVersion.Group, Kind: kind, Name: "config"}
}

func TestDecideRetirement(t *testing.T) {
	joined := func(changes ...func(*clusterv1.Machine)) *clusterv1.Machine {
		machine := &clusterv1.Machine{}
		machine.Spec.Bootstrap = clusterv1.Bootstrap{ConfigRef: bootstrappedBy("KubeadmConfig"), DataSecretName: new("join")}
		machine.Status.NodeRef.Name = "node"
		for _, change := range changes {
			change(machine)
		}
		return machine
	}
	noNode := func(m *clusterv1.Machine) { m.Status.NodeRef.Name = "" }
	running := one.State{Main: vm.Active, LCM: vm.Running}

	for name, c := range map[string]struct {
		machine *clusterv1.Machine
		record  string
		state   one.State
		want    retirement
	}{
		"joined":                {joined(), "", running, blankData},
		"joined and off":        {joined(), "", one.State{Main: vm.Poweroff}, blankData},
		"the user's own Secret": {joined(func(m *clusterv1.Machine) { m.Spec.Bootstrap.ConfigRef = clusterv1.ContractVersionedObjectReference{} }), "", running, blankData},
		"another VM's record":   {joined(), "blanked:70", running, blankData},
		"no node yet":           {joined(noNode), "", running, keepData},
		"no Machine":            {nil, "", running, keepData},
		"no data":               {joined(func(m *clusterv1.Machine) { m.Spec.Bootstrap.DataSecretName = new("") }), "", running, keepData},
		"Omni's data":           {joined(func(m *clusterv1.Machine) { m.Spec.Bootstrap.ConfigRef = bootstrappedBy("OmniConfig") }), "", running, keepData},
		"being deleted":         {joined(func(m *clusterv1.Machine) { m.DeletionTimestamp = new(metav1.Now()) }), "", running, keepData},
		"migrating":             {joined(), "", one.State{Main: vm.Active, LCM: vm.Migrate}, awaitRest},
		"suspended":             {joined(), "blanking:7", one.State{Main: vm.Suspended}, awaitRest},
		"outcome unknown":       {joined(), "blanking:7", running, recheckData},
		"done":                  {joined(), "blanked:7", running, dataIsNoMore},
		"done and just moved":   {joined(noNode), "blanked:7", running, dataIsNoMore},
	} {
		NewWithT(t).Expect(decideRetirement(c.machine, c.record, one.VM{ID: 7, State: c.state})).To(Equal(c.want), name)
	}
}
