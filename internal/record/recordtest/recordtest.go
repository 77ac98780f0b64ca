// Package recordtest makes observations for the tests of what is decided from them.
package recordtest

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/record"
)

// The versions that a Cluster starts with.
const (
	Kubernetes = "v1.34.3"
	Talos      = "v1.12.6"
)

// Born is when all objects were made and all conditions set.
var Born = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

// Cluster is an observation that a test changes.
type Cluster struct{ record.Observation }

// Change is one deviation from a running cluster.
type Change = func(*Cluster)

// Running returns the cluster "web" with a topology, the control-plane Machines cp-0 and up, and the group "apps" with
// the Machines apps-0 and up. A Machine's Omni ID is "id-" and its name.
func Running(controlPlane, workers int32, changes ...Change) *Cluster {
	cluster := &clusterv1.Cluster{ObjectMeta: meta("web")}
	cluster.Spec.ControlPlaneRef = clusterv1.ContractVersionedObjectReference{APIGroup: controlplanev1.GroupVersion.Group, Kind: controlplanev1.OmniControlPlaneKind, Name: "web-cp"}
	cluster.Spec.InfrastructureRef = clusterv1.ContractVersionedObjectReference{APIGroup: infrav1.GroupVersion.Group, Kind: "OpenNebulaCluster", Name: "web-infra"}
	cluster.Spec.Topology = clusterv1.Topology{ClassRef: clusterv1.ClusterClassRef{Name: "general"}, Version: Kubernetes}
	cluster.Spec.Topology.ControlPlane.Replicas = new(controlPlane)
	cluster.Spec.Topology.Workers.MachineDeployments = []clusterv1.MachineDeploymentTopology{{Name: "apps", Class: "small", Replicas: new(workers)}}
	cluster.Status.Initialization = clusterv1.ClusterInitializationStatus{InfrastructureProvisioned: new(true), ControlPlaneInitialized: new(true)}
	for _, condition := range []string{
		clusterv1.ClusterAvailableCondition, clusterv1.ClusterTopologyReconciledCondition,
		clusterv1.ClusterControlPlaneAvailableCondition, clusterv1.ClusterRemoteConnectionProbeCondition,
	} {
		Set(cluster, condition, metav1.ConditionTrue, "Fine", "")
	}

	omni := &controlplanev1.OmniControlPlane{ObjectMeta: meta("web-cp")}
	omni.Spec.Replicas, omni.Spec.Version, omni.Spec.Talos.Version = new(controlPlane), Kubernetes, Talos
	omni.Status.ObservedGeneration = 1
	omni.Status.Versions, omni.Status.TalosVersions = []clusterv1.StatusVersion{{Version: Kubernetes}}, []clusterv1.StatusVersion{{Version: Talos}}

	deployment := &clusterv1.MachineDeployment{ObjectMeta: meta("web-apps")}
	deployment.Labels[clusterv1.ClusterTopologyMachineDeploymentNameLabel] = "apps"
	deployment.Spec.Replicas, deployment.Spec.Template.Spec.Version, deployment.Status.ObservedGeneration = new(workers), Kubernetes, 1

	c := &Cluster{record.Observation{Cluster: cluster, ControlPlane: omni, Deployments: []*clusterv1.MachineDeployment{deployment}}}
	for i := range controlPlane {
		c.add(fmt.Sprint("cp-", i), clusterv1.MachineControlPlaneLabel, "")
	}
	for i := range workers {
		c.add(fmt.Sprint("apps-", i), clusterv1.MachineDeploymentNameLabel, deployment.Name)
	}
	return c.With(changes...)
}

// With makes the changes, and returns the cluster.
func (c *Cluster) With(changes ...Change) *Cluster {
	for _, change := range changes {
		change(c)
	}
	return c
}

func meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace: "team", Name: name, UID: types.UID("uid-" + name), Generation: 1, CreationTimestamp: metav1.NewTime(Born),
		Labels: map[string]string{}, Annotations: map[string]string{},
	}
}

func (c *Cluster) add(name, label, value string) {
	m := &clusterv1.Machine{ObjectMeta: meta(name)}
	m.Labels[label], m.Annotations[controlplanev1.MemberHook] = value, "id-"+name
	m.Spec.Version, m.Spec.ProviderID = Kubernetes, fmt.Sprint("one://", len(c.Machines))
	m.Spec.InfrastructureRef = clusterv1.ContractVersionedObjectReference{APIGroup: infrav1.GroupVersion.Group, Kind: "OpenNebulaMachine", Name: name}
	m.Spec.Bootstrap.ConfigRef = clusterv1.ContractVersionedObjectReference{Kind: "OmniConfig", Name: name}
	m.Status.Phase, m.Status.NodeRef.Name, m.Status.NodeInfo = "Running", name, &corev1.NodeSystemInfo{KubeletVersion: Kubernetes}
	Set(m, clusterv1.MachineNodeReadyCondition, metav1.ConditionTrue, clusterv1.MachineNodeReadyReason, "")
	c.Machines = append(c.Machines, m)
}

// Machine panics for a name that the cluster lacks.
func (c *Cluster) Machine(name string) *clusterv1.Machine {
	for _, m := range c.Machines {
		if m.Name == name {
			return m
		}
	}
	panic("no Machine " + name)
}

// Apps returns the group's entry in the topology.
func (c *Cluster) Apps() *clusterv1.MachineDeploymentTopology {
	return &c.Cluster.Spec.Topology.Workers.MachineDeployments[0]
}

// Set gives an object a condition of its present generation.
func Set(obj conditions.Setter, condition string, status metav1.ConditionStatus, reason, message string) {
	conditions.Delete(obj, condition)
	conditions.Set(obj, metav1.Condition{Type: condition, Status: status, Reason: reason, Message: message, LastTransitionTime: metav1.NewTime(Born)})
}

// Infrastructure has a Machine repeat why its infrastructure is not ready.
func Infrastructure(machine, reason string) Change {
	return func(c *Cluster) {
		Set(c.Machine(machine), clusterv1.MachineInfrastructureReadyCondition, metav1.ConditionFalse, reason, "the provider's words")
	}
}

// Node has core report that a Machine's Node is not ready, or is not known to be.
func Node(machine, reason string) Change {
	status := metav1.ConditionUnknown
	if reason == clusterv1.MachineNodeNotReadyReason || reason == clusterv1.MachineNodeDeletedReason {
		status = metav1.ConditionFalse
	}
	return func(c *Cluster) { Set(c.Machine(machine), clusterv1.MachineNodeReadyCondition, status, reason, "") }
}

// Silent has a Machine's kubelet stop reporting.
func Silent(machine string) Change { return Node(machine, clusterv1.MachineNodeReadyUnknownReason) }

// Unjoined takes a Machine back to before Omni and the cluster knew of it.
func Unjoined(machine string) Change {
	return func(c *Cluster) {
		m := c.Machine(machine)
		m.Status.NodeRef, m.Status.NodeInfo = clusterv1.MachineNodeReference{}, nil
		delete(m.Annotations, controlplanev1.MemberHook)
		Node(machine, clusterv1.MachineNodeInspectionFailedReason)(c)
	}
}

// ClusterDenies makes a condition of the Cluster false.
func ClusterDenies(condition, reason, message string) Change {
	return func(c *Cluster) { Set(c.Cluster, condition, metav1.ConditionFalse, reason, message) }
}

// ControlPlaneDenies makes a condition of the control plane false.
func ControlPlaneDenies(condition, reason, message string) Change {
	return func(c *Cluster) { Set(c.ControlPlane, condition, metav1.ConditionFalse, reason, message) }
}

// Strays has the control plane report them.
func Strays(strays ...controlplanev1.Stray) Change {
	return func(c *Cluster) {
		c.ControlPlane.Status.Strays = strays
		ControlPlaneDenies(controlplanev1.MachinesJoinedCondition, controlplanev1.StrayMachinesReason, "")(c)
	}
}

// Paused pauses the Cluster.
func Paused(c *Cluster) { c.Cluster.Spec.Paused = new(true) }

// Deleted starts the Cluster's deletion.
func Deleted(c *Cluster) { c.Cluster.DeletionTimestamp = new(metav1.NewTime(Born)) }
