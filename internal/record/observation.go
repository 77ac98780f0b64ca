package record

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/mod/semver"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
)

// Observation is the objects of one cluster.
type Observation struct {
	Cluster *clusterv1.Cluster
	// Infrastructure and ControlPlane are nil for those of other providers.
	Infrastructure *infrav1.OpenNebulaCluster
	ControlPlane   *controlplanev1.OmniControlPlane
	Deployments    []*clusterv1.MachineDeployment
	Machines       []*clusterv1.Machine
	// VMs need not be complete: a Machine repeats what its VM says.
	VMs        []*infrav1.OpenNebulaMachine
	Management Management
}

// Summarize says what the objects amount to. All but the state and the management come from specs, which a move keeps.
func (o Observation) Summarize(previous State) Summary {
	s := Summary{Name: o.Cluster.Name, Namespace: o.Cluster.Namespace, Management: o.Management, Groups: o.groups(), Networks: o.Networks()}
	standing := Assess(o, previous).Reported
	if s.State, s.KubernetesVersion = standing.State, o.KubernetesVersion(); s.State.Troubled() {
		s.Reason = standing.Cause.Reason
	}
	if o.ControlPlane != nil {
		s.TalosVersion = o.ControlPlane.Spec.Talos.Tag()
	}
	for _, vm := range o.VMs {
		if id, err := strconv.Atoi(strings.TrimPrefix(vm.Spec.ProviderID, "one://")); err == nil && isControlPlane(vm) {
			s.ControlPlaneVMs = append(s.ControlPlaneVMs, id)
		}
	}
	slices.Sort(s.ControlPlaneVMs)
	return s.bounded()
}

// KubernetesVersion returns the version that the control plane should have.
func (o Observation) KubernetesVersion() (version string) {
	switch {
	case o.Cluster.Spec.Topology.IsDefined():
		return o.Cluster.Spec.Topology.Version
	case o.ControlPlane != nil:
		return o.ControlPlane.Spec.Version
	}
	for _, machine := range o.Machines {
		if isControlPlane(machine) && semver.Compare(machine.Spec.Version, version) > 0 {
			version = machine.Spec.Version
		}
	}
	return version
}

// ControlPlaneSize returns nil until core has read another provider's control plane.
func (o Observation) ControlPlaneSize() *int32 {
	switch {
	case o.ControlPlane != nil:
		return o.ControlPlane.Spec.Replicas
	case o.Cluster.Status.ControlPlane != nil:
		return o.Cluster.Status.ControlPlane.DesiredReplicas
	}
	return nil
}

func (o Observation) groups() (groups []Group) {
	for _, deployment := range o.Deployments {
		groups = append(groups, Group{Name: deployment.Name, Role: Workers, Size: ptr.Deref(deployment.Spec.Replicas, 0)})
	}
	if ref := o.Cluster.Spec.ControlPlaneRef; ref.IsDefined() {
		groups = append(groups, Group{Name: ref.Name, Role: ControlPlane, Size: ptr.Deref(o.ControlPlaneSize(), 0)})
	}
	slices.SortFunc(groups, func(a, b Group) int { return cmp.Or(cmp.Compare(a.Role, b.Role), cmp.Compare(a.Name, b.Name)) })
	return groups
}

// Networks returns the OpenNebula networks that the cluster and its VMs name.
func (o Observation) Networks() (names []string) {
	add := func(ref infrav1.OpenNebulaReference) {
		if name := NetworkName(ref); name != "" {
			names = append(names, name)
		}
	}
	if o.Infrastructure != nil {
		for _, network := range []*infrav1.OpenNebulaClusterNetwork{o.Infrastructure.Spec.Networks.Public, o.Infrastructure.Spec.Networks.Private} {
			if network != nil {
				add(network.OpenNebulaReference)
			}
		}
	}
	for _, vm := range o.VMs {
		for _, nic := range vm.Spec.Networks {
			add(nic.OpenNebulaReference)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// NetworkName returns a network's name, or its ID as #id.
func NetworkName(ref infrav1.OpenNebulaReference) string {
	if ref.ID != nil {
		return fmt.Sprintf("#%d", *ref.ID)
	}
	return ref.Name
}

func isControlPlane(obj metav1.Object) bool {
	_, found := obj.GetLabels()[clusterv1.MachineControlPlaneLabel]
	return found
}

// ManagementOf tells from the Nodes of the management cluster whether the Machines are its own.
func ManagementOf(machines []*clusterv1.Machine, nodes []corev1.Node) (management Management) {
	for _, machine := range machines {
		if machine.Spec.ProviderID == "" {
			continue
		}
		// Two clouds can give out one providerID, and a Machine that was just moved has no nodeRef.
		if slices.ContainsFunc(nodes, func(node corev1.Node) bool {
			return node.Spec.ProviderID == machine.Spec.ProviderID &&
				(node.Name == machine.Status.NodeRef.Name || node.Annotations[clusterv1.MachineAnnotation] == machine.Name)
		}) {
			return Self
		}
		if machine.Status.NodeRef.IsDefined() {
			management = External
		}
	}
	return management
}
