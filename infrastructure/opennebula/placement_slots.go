package opennebula

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	"github.com/omnebula/omnebula/internal/apiobject"
)

// A slot is a role of the cluster's VM group. VMs of different slots never share a host, and VMs of one slot may.
// One strict role for all members would leave no host for the extra VM of a rollout.
//
// A group's rules cannot change while it has VMs, so it has all of its slots from the start.
const slotCount = 16

func roleOf(slot int) string { return "slot-" + strconv.Itoa(slot) }

func formatSlot(group, slot int) string { return fmt.Sprintf("%d/%d", group, slot) }

// parseSlot reports false for a slot in another group, which constrains nothing in this one.
func parseSlot(text string, group int) (slot int, held bool) {
	number, inGroup := strings.CutPrefix(text, strconv.Itoa(group)+"/")
	slot, err := strconv.Atoi(number)
	return slot, inGroup && err == nil && slot >= 0 && slot < slotCount
}

// tenure ranks members by how soon a control plane gives them up, soonest first.
type tenure int

const (
	tenureEnding tenure = iota
	tenureCondemned
	tenureOutdated
	tenureLasting
)

// slotHolder is a control-plane machine in the VM group.
type slotHolder struct {
	slot    int
	domain  string
	tenure  tenure
	created time.Time
}

// holderOf reads only what the contract has every control-plane provider say.
func holderOf(machine *clusterv1.Machine, slot int) slotHolder {
	holder := slotHolder{slot: slot, domain: machine.Spec.FailureDomain, tenure: tenureLasting, created: machine.CreationTimestamp.Time}
	switch {
	case apiobject.IsDeleting(machine):
		holder.tenure = tenureEnding
	case metav1.HasAnnotation(machine.ObjectMeta, clusterv1.DeleteMachineAnnotation), conditions.IsFalse(machine, clusterv1.MachineOwnerRemediatedCondition):
		holder.tenure = tenureCondemned
	case conditions.IsFalse(machine, clusterv1.MachineUpToDateCondition):
		holder.tenure = tenureOutdated
	}
	return holder
}

// chooseSlot gives a new member a slot of its own while there is a host for one, and else that of the member
// which it is likely to replace. A wrong guess stalls nothing: the member that goes instead frees a slot and
// a host, which the next new member takes.
func chooseSlot(members []slotHolder, hosts int, domain string) int {
	var all, lasting, inDomain [slotCount]int
	for _, member := range members {
		all[member.slot]++
		if member.tenure == tenureLasting {
			lasting[member.slot]++
		}
		if member.domain == domain {
			inDomain[member.slot]++
		}
	}
	hosts = min(hosts, slotCount)
	if slotsInUse(lasting) >= hosts {
		// There are more members than hosts, or hosts was lowered: the other slots are to empty.
		members = slices.DeleteFunc(slices.Clone(members), func(m slotHolder) bool { return lasting[m.slot] == 0 })
	} else if slotsInUse(all) < hosts {
		// The spare host may be in another domain, so a member of this one that is leaving is the safer choice.
		succeeds := domain != "" && slices.Max(inDomain[:]) == 1 &&
			slices.ContainsFunc(members, func(m slotHolder) bool { return m.domain == domain && lasting[m.slot] == 0 })
		if !succeeds {
			return slices.Index(all[:], 0)
		}
	}
	return slices.MinFunc(members, func(a, b slotHolder) int {
		return cmp.Or(
			cmp.Compare(min(inDomain[b.slot], 1), min(inDomain[a.slot], 1)),
			cmp.Compare(lasting[a.slot], lasting[b.slot]),
			cmp.Compare(a.tenure, b.tenure),
			a.created.Compare(b.created),
			cmp.Compare(a.slot, b.slot),
		)
	}).slot
}

func slotsInUse(counts [slotCount]int) int {
	return len(slices.DeleteFunc(counts[:], func(n int) bool { return n == 0 }))
}
