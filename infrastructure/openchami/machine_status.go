package openchami

import (
	"net/netip"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/api/shared"
	"github.com/omnebula/omnebula/internal/apiobject"
	"github.com/omnebula/omnebula/internal/nodepool"
	chami "github.com/omnebula/omnebula/internal/openchami"
	"github.com/omnebula/omnebula/internal/progress"
)

// setMachineStatus changes only what the pass has learned something about.
func setMachineStatus(m *infrav1.OpenCHAMIMachine, o owners, found finding) {
	stage := m.Spec.Allocation.Stage
	// The allocation may be copied from another machine. With its identity or a providerID that counts,
	// deleting the copy would drain and wipe that machine's node.
	ours := found.marked || m.Status.Identity != nil
	// Until it may run, the node may yet be exchanged for another.
	if ours && mayRun(stage) {
		m.Status.Identity = &infrav1.MachineIdentity{MACAddresses: m.Spec.Allocation.MACAddresses, Leased: true}
		if found.inventory != nil {
			describeNode(m, o, found.inventory)
		}
	}
	readyReason := infrav1.NodeStartedReason
	if stage == infrav1.StageJoined {
		readyReason = infrav1.NodeJoinedReason
	}
	started := stage == infrav1.StageStarted || stage == infrav1.StageJoined
	if ours && started {
		m.Status.Initialization.Provisioned = new(true)
	}

	if wait := progress.AsWait(found.outcome); wait != nil && found.inventory == nil && started && !apiobject.IsDeleting(m) && wait.Reason != shared.ConnectingReason {
		// The node runs on without OpenCHAMI.
		conditions.Set(m, metav1.Condition{Type: clusterv1.ReadyCondition, Status: metav1.ConditionUnknown, Reason: wait.Reason, Message: progress.Shorten(wait.Message)})
		return
	}
	reportReady(m, readyReason, found.outcome)
}

// reportReady keeps an existing condition while a connection is being opened, so that a restart rewrites nothing.
func reportReady(obj conditions.Setter, readyReason string, outcome error) {
	if !progress.HasReason(outcome, shared.ConnectingReason) || !conditions.Has(obj, clusterv1.ReadyCondition) {
		progress.Report(obj, clusterv1.ReadyCondition, readyReason, outcome)
	}
}

const maxAddresses = 256

func describeNode(m *infrav1.OpenCHAMIMachine, o owners, inventory *chami.Inventory) {
	held := holdingOf(m)
	node, listed := inventory.Node(held.xname)
	if !listed || !held.isHardwareOf(node) {
		return
	}
	var addresses []clusterv1.MachineAddress
	// The site's DHCP server or its image names the node, so only the Node tells.
	if o.joined() {
		addresses = append(addresses, clusterv1.MachineAddress{Type: clusterv1.MachineHostName, Address: o.machine.Status.NodeRef.Name})
	}
	for _, nic := range node.Interfaces {
		for _, address := range nic.Addresses {
			if _, err := netip.ParseAddr(address); err == nil && len(addresses) < maxAddresses {
				addresses = append(addresses, clusterv1.MachineAddress{Type: clusterv1.MachineInternalIP, Address: address})
			}
		}
	}
	m.Status.Addresses = addresses

	if m.Status.FailureDomain == "" && o.machine != nil {
		m.Status.FailureDomain = o.machine.Spec.FailureDomain
	}
	for _, domain := range o.failureDomains() {
		if m.Status.FailureDomain == "" && nodepool.InDomain(node, domain) {
			m.Status.FailureDomain = domain.Name
		}
	}
}
