package record

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
)

// settled has one control-plane machine and one worker.
func settled() Observation {
	o := Observation{
		Cluster: &clusterv1.Cluster{}, ControlPlane: &controlplanev1.OmniControlPlane{}, VMs: []*infrav1.OpenNebulaMachine{{}},
		Deployments: []*clusterv1.MachineDeployment{{ObjectMeta: metav1.ObjectMeta{Name: "md"}}},
	}
	o.Cluster.Spec.ControlPlaneRef = clusterv1.ContractVersionedObjectReference{APIGroup: "g", Kind: "K", Name: "cp"}
	o.Cluster.Status.Initialization.ControlPlaneInitialized = new(true)
	o.ControlPlane.Spec.Replicas, o.Deployments[0].Spec.Replicas = new(int32(1)), new(int32(1))
	for _, label := range []string{clusterv1.MachineControlPlaneLabel, clusterv1.MachineDeploymentNameLabel} {
		machine := &clusterv1.Machine{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{label: "md"}}}
		machine.Status.NodeRef.Name, machine.Spec.InfrastructureRef.Kind = "node", "OpenNebulaMachine"
		o.Machines = append(o.Machines, machine)
	}
	return o
}

func TestStates(t *testing.T) {
	type changes = []func(*Observation)
	deny := func(obj conditions.Setter, condition, reason string) {
		conditions.Set(obj, metav1.Condition{Type: condition, Status: metav1.ConditionFalse, Reason: reason})
	}
	vm := func(reason string) func(*Observation) {
		return func(o *Observation) { deny(o.VMs[0], clusterv1.ReadyCondition, reason) }
	}
	controlPlane := func(condition, reason string) func(*Observation) {
		return func(o *Observation) { deny(o.ControlPlane, condition, reason) }
	}
	var (
		uninitialized = func(o *Observation) { o.Cluster.Status.Initialization.ControlPlaneInitialized = nil }
		empty         = func(o *Observation) { o.Machines = nil }
		grown         = func(o *Observation) { o.Deployments[0].Spec.Replicas = new(int32(2)) }
		deleted       = func(o *Observation) { o.Cluster.DeletionTimestamp = new(metav1.Now()) }
		unavailable   = func(o *Observation) { deny(o.Cluster, clusterv1.ClusterControlPlaneAvailableCondition, "Down") }
	)
	for name, c := range map[string]struct {
		changes        changes
		previous, want State
		reason         string
	}{
		"settled":                 {want: Running},
		"first size reached":      {previous: Provisioning, want: Running},
		"nothing yet":             {changes: changes{uninitialized, empty}, want: Pending},
		"no API yet":              {changes: changes{uninitialized}, want: Provisioning},
		"first workers":           {changes: changes{grown}, previous: Provisioning, want: Provisioning},
		"no room at first":        {changes: changes{uninitialized, vm("QuotaExceeded")}, want: ProvisioningFailure, reason: "QuotaExceeded"},
		"more workers":            {changes: changes{grown, vm("VMStarting")}, previous: Running, want: Scaling},
		"a worker joins":          {changes: changes{func(o *Observation) { o.Machines[1].Status.NodeRef.Name = "" }}, want: Scaling},
		"a worker leaves":         {changes: changes{func(o *Observation) { o.Machines[1].DeletionTimestamp = new(metav1.Now()) }}, want: Scaling},
		"a pool goes":             {changes: changes{func(o *Observation) { o.Deployments = nil }}, want: Scaling},
		"a Machine of no group":   {changes: changes{func(o *Observation) { o.Machines = append(o.Machines, &clusterv1.Machine{}) }}, want: Running},
		"no lease for a worker":   {changes: changes{grown, vm("NoFreeLease")}, want: ScalingFailure, reason: "NoFreeLease"},
		"upgrade with a surge":    {changes: changes{grown, controlPlane("VersionsUpToDate", "Upgrading")}, want: Upgrading},
		"unreachable version":     {changes: changes{controlPlane("VersionsUpToDate", "UpgradeRefused")}, want: UpgradingFailure, reason: "UpgradeRefused"},
		"a VM is off":             {changes: changes{vm("VMNotRunning")}, want: Warning, reason: "VMNotRunning"},
		"OpenNebula is down":      {changes: changes{vm("Unreachable")}, want: Running},
		"the API is down":         {changes: changes{unavailable}, previous: Running, want: Warning, reason: "NotAvailable"},
		"gone from Omni":          {changes: changes{controlPlane("Synced", "ClusterVanished")}, want: Warning, reason: "ClusterVanished"},
		"deleted":                 {changes: changes{deleted, vm("VMTerminating")}, want: Deprovisioning},
		"deleted, but VMs locked": {changes: changes{deleted, vm("NotAuthorized")}, want: DeprovisioningFailure, reason: "NotAuthorized"},
	} {
		o := settled()
		for _, change := range c.changes {
			change(&o)
		}
		summary := o.Summarize(c.previous)
		state, reason := summary.State, summary.Reason
		NewWithT(t).Expect([]string{string(state), reason}).To(Equal([]string{string(c.want), c.reason}), name)
	}
}

func TestManagement(t *testing.T) {
	for name, c := range map[string]struct {
		nodeRef, nodeName, annotation, providerID string
		want                                      Management
	}{
		"its own Node":               {"a", "a", "", "one://1", Self},
		"just moved":                 {"", "a", "machine", "one://1", Self},
		"a namesake":                 {"a", "a", "machine", "one://2", External},
		"the same ID on another one": {"a", "b", "other", "one://1", External},
		"not joined":                 {"", "b", "", "one://2", ""},
	} {
		machine := &clusterv1.Machine{ObjectMeta: metav1.ObjectMeta{Name: "machine"}}
		machine.Spec.ProviderID, machine.Status.NodeRef.Name = "one://1", c.nodeRef
		node := corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: c.nodeName, Annotations: map[string]string{clusterv1.MachineAnnotation: c.annotation}}}
		node.Spec.ProviderID = c.providerID
		NewWithT(t).Expect(ManagementOf([]*clusterv1.Machine{machine}, []corev1.Node{node})).To(Equal(c.want), name)
	}
}
