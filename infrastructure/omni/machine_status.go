package omni

import (
	"net/netip"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/apiobject"
	"github.com/omnebula/omnebula/internal/progress"
)

const maxAddresses = 256

// observed is what one pass found.
type observed struct {
	// looked is false if the pass ended before it knew which host the machine has.
	looked  bool
	host    host
	outcome error
}

func setStatus(m *infrav1.OmniMachine, seen observed) {
	if wait := progress.AsWait(seen.outcome); wait != nil && !seen.looked && settled(m.Spec) && !apiobject.IsDeleting(m) {
		// An Omni that cannot be asked says nothing against a host that has joined.
		conditions.Set(m, metav1.Condition{
			Type: clusterv1.ReadyCondition, Status: metav1.ConditionUnknown, Reason: wait.Reason, Message: progress.Shorten(wait.Message),
		})
		return
	}
	progress.Report(m, clusterv1.ReadyCondition, infrav1.HostJoinedReason, seen.outcome)
	switch {
	case !seen.looked:
	case seen.host.id == "":
		m.Status.Identity, m.Status.Addresses = nil, nil
	default:
		m.Status.Identity, m.Status.Addresses = &infrav1.MachineIdentity{UUID: seen.host.id}, addressesOf(seen.host)
		if seen.host.inCluster() {
			m.Status.Initialization.Provisioned = new(true)
		}
	}
}

func addressesOf(h host) (addresses []clusterv1.MachineAddress) {
	if h.hostname != "" {
		addresses = append(addresses, clusterv1.MachineAddress{Type: clusterv1.MachineHostName, Address: h.hostname})
	}
	for _, address := range h.addresses {
		if prefix, err := netip.ParsePrefix(address); err == nil && len(addresses) < maxAddresses {
			addresses = append(addresses, clusterv1.MachineAddress{Type: clusterv1.MachineInternalIP, Address: prefix.Addr().String()})
		}
	}
	return addresses
}
