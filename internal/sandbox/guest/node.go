package guest

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/omnebula/omnebula/internal/sandbox/omni"
)

const controlPlaneRole = "node-role.kubernetes.io/control-plane"

// ownTaints are those that a guest sets and removes. It leaves all others alone.
var ownTaints = []string{controlPlaneRole, corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable}

func desiredNode(machine Machine, settings *settings, report omni.Report, ready bool) *corev1.Node {
	node := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{
			Name:   report.Hostname,
			Labels: map[string]string{corev1.LabelHostname: report.Hostname, corev1.LabelOSStable: "linux", corev1.LabelArchStable: "amd64"},
		},
		Spec:   corev1.NodeSpec{ProviderID: settings.providerID},
		Status: nodeStatus(machine, settings, report),
	}
	maps.Copy(node.Labels, settings.nodeLabels)
	if settings.config.ControlPlane {
		node.Labels[controlPlaneRole] = ""
	}
	if !settings.schedulable {
		addTaint(node, controlPlaneRole)
	}
	readiness := corev1.NodeCondition{Type: corev1.NodeReady, Status: corev1.ConditionTrue, Reason: "KubeletReady"}
	if !ready {
		readiness.Status, readiness.Reason, readiness.Message = corev1.ConditionFalse, "KubeletNotReady", "cni plugin not initialized"
		addTaint(node, corev1.TaintNodeNotReady)
	}
	node.Status.Conditions = []corev1.NodeCondition{
		{Type: corev1.NodeMemoryPressure, Status: corev1.ConditionFalse, Reason: "KubeletHasSufficientMemory"},
		{Type: corev1.NodeDiskPressure, Status: corev1.ConditionFalse, Reason: "KubeletHasNoDiskPressure"},
		{Type: corev1.NodePIDPressure, Status: corev1.ConditionFalse, Reason: "KubeletHasSufficientPID"},
		readiness,
	}
	return node
}

func nodeStatus(machine Machine, settings *settings, report omni.Report) corev1.NodeStatus {
	capacity := corev1.ResourceList{
		corev1.ResourceCPU:    *resource.NewQuantity(int64(machine.Cores), resource.DecimalSI),
		corev1.ResourceMemory: *resource.NewQuantity(int64(machine.MemoryMiB)<<20, resource.BinarySI),
		corev1.ResourcePods:   *resource.NewQuantity(110, resource.DecimalSI),
	}
	status := corev1.NodeStatus{Capacity: capacity, Allocatable: capacity, NodeInfo: corev1.NodeSystemInfo{
		SystemUUID:      strings.ToLower(machine.UUID),
		KubeletVersion:  "v" + settings.kubeletVersion,
		OSImage:         "Talos (v" + report.TalosVersion + ")",
		OperatingSystem: "linux",
		Architecture:    "amd64",
	}}
	for _, nic := range machine.Interfaces {
		if nic.Address.IsValid() {
			status.Addresses = append(status.Addresses, corev1.NodeAddress{Type: corev1.NodeInternalIP, Address: nic.Address.Addr().String()})
		}
	}
	status.Addresses = append(status.Addresses, corev1.NodeAddress{Type: corev1.NodeHostName, Address: report.Hostname})
	return status
}

// unreachable returns a Node as it looks once its kubelet has stopped reporting.
func unreachable(node *corev1.Node) *corev1.Node {
	node = node.DeepCopy()
	addTaint(node, corev1.TaintNodeUnreachable)
	for i := range node.Status.Conditions {
		c := &node.Status.Conditions[i]
		c.Status, c.Reason, c.Message = corev1.ConditionUnknown, "NodeStatusUnknown", "Kubelet stopped posting node status."
	}
	return node
}

func addTaint(node *corev1.Node, key string) {
	node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: key, Effect: corev1.TaintEffectNoSchedule})
}

// mergeSpec puts the guest's labels, taints and provider ID on a Node that others write to as well.
func mergeSpec(node, previous, desired *corev1.Node) {
	if previous != nil {
		for key := range previous.Labels {
			delete(node.Labels, key)
		}
	}
	for key, value := range desired.Labels {
		metav1.SetMetaDataLabel(&node.ObjectMeta, key, value)
	}
	node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, func(t corev1.Taint) bool { return slices.Contains(ownTaints, t.Key) })
	node.Spec.Taints = append(node.Spec.Taints, desired.Spec.Taints...)
	if node.Spec.ProviderID == "" {
		node.Spec.ProviderID = desired.Spec.ProviderID
	}
}

// stampedStatus dates the desired conditions, keeping the transition time of those that stay as they are.
func stampedStatus(current, desired corev1.NodeStatus) corev1.NodeStatus {
	status, now := *desired.DeepCopy(), metav1.Now()
	for i := range status.Conditions {
		c := &status.Conditions[i]
		c.LastHeartbeatTime, c.LastTransitionTime = now, now
		for _, old := range current.Conditions {
			if old.Type == c.Type && old.Status == c.Status {
				c.LastTransitionTime = old.LastTransitionTime
			}
		}
	}
	return status
}
