package record

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
)

// ObserveAll returns the Clusters of a namespace, or of all for "", with one list per kind however many there are.
func ObserveAll(ctx context.Context, reader client.Reader, namespace string) ([]Observation, error) {
	var (
		clusters        clusterv1.ClusterList
		deployments     clusterv1.MachineDeploymentList
		machines        clusterv1.MachineList
		controlPlanes   controlplanev1.OmniControlPlaneList
		infrastructures infrav1.OpenNebulaClusterList
		vms             infrav1.OpenNebulaMachineList
		nodes           corev1.NodeList
	)
	if err := reader.List(ctx, &clusters, client.InNamespace(namespace)); err != nil {
		return nil, fmt.Errorf("listing Clusters: %w", err)
	}
	for _, list := range []client.ObjectList{&deployments, &machines, &controlPlanes, &infrastructures, &vms} {
		if err := reader.List(ctx, list, client.InNamespace(namespace)); err != nil && !meta.IsNoMatchError(err) {
			return nil, err
		}
	}
	nodesErr := reader.List(ctx, &nodes)
	if nodesErr != nil && !apierrors.IsForbidden(nodesErr) {
		return nil, nodesErr
	}

	deploymentsOf := index(deployments.Items, func(d *clusterv1.MachineDeployment) string { return d.Spec.ClusterName })
	machinesOf := index(machines.Items, func(m *clusterv1.Machine) string { return m.Spec.ClusterName })
	vmsOf := index(vms.Items, func(m *infrav1.OpenNebulaMachine) string { return m.Labels[clusterv1.ClusterNameLabel] })
	controlPlaneNamed := index(controlPlanes.Items, (*controlplanev1.OmniControlPlane).GetName)
	infrastructureNamed := index(infrastructures.Items, (*infrav1.OpenNebulaCluster).GetName)
	observations := make([]Observation, len(clusters.Items))
	for i := range clusters.Items {
		cluster := &clusters.Items[i]
		key := client.ObjectKeyFromObject(cluster)
		o := Observation{Cluster: cluster, Deployments: deploymentsOf[key], Machines: machinesOf[key], VMs: vmsOf[key]}
		o.ControlPlane = cmp.Or(controlPlaneNamed[client.ObjectKey{Namespace: key.Namespace, Name: controlplanev1.NameOfOmniControlPlane(cluster)}]...)
		if ref := cluster.Spec.InfrastructureRef; ref.GroupKind() == infrav1.GroupVersion.WithKind("OpenNebulaCluster").GroupKind() {
			o.Infrastructure = cmp.Or(infrastructureNamed[client.ObjectKey{Namespace: key.Namespace, Name: ref.Name}]...)
		}
		if nodesErr == nil {
			o.Management = ManagementOf(o.Machines, nodes.Items)
		}
		observations[i] = o
	}
	return observations, nil
}

func index[T any, P interface {
	*T
	client.Object
}](items []T, name func(P) string) map[client.ObjectKey][]P {
	byKey := map[client.ObjectKey][]P{}
	for i := range items {
		item := P(&items[i])
		key := client.ObjectKey{Namespace: item.GetNamespace(), Name: name(item)}
		byKey[key] = append(byKey[key], item)
	}
	return byKey
}

// Observe returns one cluster. Its control plane and a Node are read live, since a provider has no watch on those.
func Observe(ctx context.Context, cached, live client.Reader, cluster *clusterv1.Cluster, infrastructure *infrav1.OpenNebulaCluster) (Observation, error) {
	var (
		deployments   clusterv1.MachineDeploymentList
		machines      clusterv1.MachineList
		vms           infrav1.OpenNebulaMachineList
		controlPlanes controlplanev1.OmniControlPlaneList
	)
	inNamespace := client.InNamespace(cluster.Namespace)
	for _, list := range []client.ObjectList{&deployments, &machines, &vms} {
		if err := cached.List(ctx, list, inNamespace, client.MatchingLabels{clusterv1.ClusterNameLabel: cluster.Name}); err != nil {
			return Observation{}, err
		}
	}
	if name := controlplanev1.NameOfOmniControlPlane(cluster); name != "" {
		if err := live.List(ctx, &controlPlanes, inNamespace, client.MatchingFields{"metadata.name": name}); err != nil && !meta.IsNoMatchError(err) {
			return Observation{}, err
		}
	}
	o := Observation{
		Cluster: cluster, Infrastructure: infrastructure, ControlPlane: cmp.Or(pointers(controlPlanes.Items)...),
		Deployments: pointers(deployments.Items), Machines: pointers(machines.Items), VMs: pointers(vms.Items),
	}
	// An unhealthy Machine's Node may be gone, which would prove nothing.
	if i := slices.IndexFunc(o.Machines, hasLivingNode); i >= 0 {
		var node corev1.Node
		switch err := live.Get(ctx, client.ObjectKey{Name: o.Machines[i].Status.NodeRef.Name}, &node); {
		case err == nil || apierrors.IsNotFound(err):
			o.Management = ManagementOf(o.Machines[i:i+1], []corev1.Node{node})
		case !apierrors.IsForbidden(err):
			return Observation{}, err
		}
	}
	return o, nil
}

func hasLivingNode(machine *clusterv1.Machine) bool {
	return machine.DeletionTimestamp.IsZero() && machine.Status.NodeRef.IsDefined() &&
		whyNot(machine, clusterv1.MachineNodeReadyCondition) != clusterv1.MachineNodeDeletedReason
}

func pointers[T any](items []T) []*T {
	all := make([]*T, len(items))
	for i := range items {
		all[i] = &items[i]
	}
	return all
}
