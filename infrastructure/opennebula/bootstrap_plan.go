package opennebula

import (
	"strconv"

	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	bootstrapv1 "github.com/omnebula/omnebula/api/bootstrap/v1alpha1"
	"github.com/omnebula/omnebula/internal/apiobject"
	one "github.com/omnebula/omnebula/internal/opennebula"
)

// retirement is the next step for the bootstrap data in a VM's context.
type retirement string

const (
	keepData     retirement = "keep the data"
	awaitRest    retirement = "await a state that takes the change"
	blankData    retirement = "blank the data"
	recheckData  retirement = "see whether an earlier call blanked the data"
	dataIsNoMore retirement = "report the data blanked"
)

// The records name the VM, so that a copy of the object's annotations says nothing about another one.
func blankingRecord(vm one.VM) string { return "blanking:" + strconv.Itoa(vm.ID) }
func blankedRecord(vm one.VM) string  { return "blanked:" + strconv.Itoa(vm.ID) }

// decideRetirement takes the value of the BootstrapDataAnnotation as record. The Machine may be nil.
func decideRetirement(machine *clusterv1.Machine, record string, vm one.VM) retirement {
	switch {
	case record == blankedRecord(vm):
		return dataIsNoMore
	case machine == nil || apiobject.IsDeleting(machine) || !machine.Status.NodeRef.IsDefined():
		return keepData
	case ptr.Deref(machine.Spec.Bootstrap.DataSecretName, "") == "":
		return keepData
	case bootstrapv1.NameOfOmniConfig(machine) != "":
		// A wiped Talos finds Omni again only through this data, and Omni waits for that before it lets a machine go.
		return keepData
	case !vm.AcceptsBlanking():
		return awaitRest
	case record == blankingRecord(vm):
		return recheckData
	default:
		return blankData
	}
}
