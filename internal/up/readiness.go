package up

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// observation is a Cluster, with the Machines and MachineDeployments of its namespace.
type observation struct {
	cluster  clusterv1.Cluster
	machines []clusterv1.Machine
	pools    []clusterv1.MachineDeployment
}

// awaitedMachines names the first thing that keeps the cluster from having all of its Nodes, or returns "".
// They need not be Ready, which takes a CNI.
func (o observation) awaitedMachines() string {
	status := o.cluster.Status
	if ptr.Deref(o.cluster.Spec.Paused, false) {
		return "the Cluster to be unpaused"
	}
	if !ptr.Deref(status.Initialization.InfrastructureProvisioned, false) {
		return because("the infrastructure", status.Conditions, clusterv1.ClusterInfrastructureReadyCondition)
	}
	wanted, joined, late := o.count()
	progress := fmt.Sprintf("%d of %d machines have joined", joined, wanted)
	switch {
	case late != nil && late.DeletionTimestamp != nil:
		return because("Machine "+late.Name+" to be deleted", late.Status.Conditions, clusterv1.MachineDeletingCondition)
	case late != nil && !ptr.Deref(late.Status.Initialization.BootstrapDataSecretCreated, false):
		return because(progress+"; the join data of "+late.Name, late.Status.Conditions, clusterv1.MachineBootstrapConfigReadyCondition)
	case late != nil && !ptr.Deref(late.Status.Initialization.InfrastructureProvisioned, false):
		return because(progress+"; the machine of "+late.Name, late.Status.Conditions, clusterv1.MachineInfrastructureReadyCondition)
	case !ptr.Deref(status.Initialization.ControlPlaneInitialized, false) || !meta.IsStatusConditionTrue(status.Conditions, clusterv1.ClusterControlPlaneAvailableCondition):
		return because("the control plane", status.Conditions, clusterv1.ClusterControlPlaneAvailableCondition)
	case late != nil:
		return because(progress+"; the Node of "+late.Name, late.Status.Conditions, clusterv1.MachineNodeHealthyCondition)
	case joined != wanted:
		return because(progress, status.Conditions, clusterv1.ClusterScalingUpCondition)
	default:
		return ""
	}
}

// count also returns the Machine that is furthest behind, if any is.
func (o observation) count() (wanted, joined int32, late *clusterv1.Machine) {
	if controlPlane := o.cluster.Status.ControlPlane; controlPlane != nil {
		wanted = ptr.Deref(controlPlane.DesiredReplicas, 0)
	}
	// The Cluster's own sum lags behind an edit.
	for _, pool := range o.pools {
		if pool.Spec.ClusterName == o.cluster.Name && pool.DeletionTimestamp == nil {
			wanted += ptr.Deref(pool.Spec.Replicas, 0)
		}
	}
	var behind []*clusterv1.Machine
	for _, machine := range o.machines {
		if machine.Spec.ClusterName != o.cluster.Name {
			continue
		}
		_, inControlPlane := machine.Labels[clusterv1.MachineControlPlaneLabel]
		if _, inPool := machine.Labels[clusterv1.MachineDeploymentNameLabel]; !inControlPlane && !inPool {
			wanted++
		}
		if machine.Status.NodeRef.IsDefined() && machine.DeletionTimestamp == nil {
			joined++
		} else {
			behind = append(behind, &machine)
		}
	}
	if len(behind) > 0 {
		late = slices.MinFunc(behind, func(a, b *clusterv1.Machine) int { return cmp.Or(urgency(b)-urgency(a), cmp.Compare(a.Name, b.Name)) })
	}
	return wanted, joined, late
}

// urgency puts first what the others wait for: the control plane, and there a machine that has yet to be made.
func urgency(machine *clusterv1.Machine) (points int) {
	if _, inControlPlane := machine.Labels[clusterv1.MachineControlPlaneLabel]; inControlPlane {
		points += 2
	}
	if !ptr.Deref(machine.Status.Initialization.InfrastructureProvisioned, false) {
		points++
	}
	return points
}

func because(awaited string, conditions []metav1.Condition, conditionType string) string {
	if condition := meta.FindStatusCondition(conditions, conditionType); condition != nil && condition.Message != "" {
		return awaited + ": " + strings.Join(strings.Fields(strings.ReplaceAll(condition.Message, "* ", "")), " ")
	}
	return awaited
}

// awaitedHost says why no Node would run a Pod that tolerates nothing, as cert-manager's, or returns "".
func awaitedHost(nodes []corev1.Node) string {
	const noNode = "a Node that takes ordinary Pods: add a worker, or set allowSchedulingOnControlPlanes"
	awaited := noNode
	for _, node := range nodes {
		// Kubernetes' own taints only repeat the Node's conditions.
		reserved := slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool {
			return taint.Effect != corev1.TaintEffectPreferNoSchedule && !strings.HasPrefix(taint.Key, "node.kubernetes.io/")
		})
		ready := corev1.NodeCondition{Message: "its kubelet has not reported"}
		if i := slices.IndexFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool { return c.Type == corev1.NodeReady }); i >= 0 {
			ready = node.Status.Conditions[i]
		}
		switch {
		case reserved || node.Spec.Unschedulable:
		case ready.Status == corev1.ConditionTrue:
			return ""
		case strings.Contains(ready.Message, "cni") || strings.Contains(ready.Message, "NetworkPluginNotReady"):
			awaited = "a CNI, without which no controller can run on Node " + node.Name
		case awaited == noNode:
			awaited = fmt.Sprintf("Node %s to be Ready: %s", node.Name, ready.Message)
		}
	}
	return awaited
}
