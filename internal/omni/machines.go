package omni

import (
	"slices"
	"strings"

	"github.com/cosi-project/runtime/pkg/resource"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"
)

// All implements Lister.
func (s *Session) All(resourceType resource.Type) []resource.Resource {
	return s.current().All(resourceType)
}

// MachinesWithMAC returns the IDs of the registered machines that have one of the addresses.
func (s *Session) MachinesWithMAC(addresses []string) []string {
	var ids []string
	for _, res := range s.All(omnires.MachineStatusType) {
		machine, ok := res.(*omnires.MachineStatus)
		if ok && hasMAC(machine, addresses) {
			ids = append(ids, machine.Metadata().ID())
		}
	}
	return ids
}

func hasMAC(machine *omnires.MachineStatus, addresses []string) bool {
	for _, link := range machine.TypedSpec().Value.GetNetwork().GetNetworkLinks() {
		if slices.ContainsFunc(addresses, func(address string) bool { return strings.EqualFold(address, link.GetHardwareAddress()) }) {
			return true
		}
	}
	return false
}
