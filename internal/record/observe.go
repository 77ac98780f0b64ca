package record

import (
	"cmp"
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
)

// Observe returns one cluster, whose parts are the cache's own and for reading only. Its control plane and a Node are
// read live, since a provider has no watch on those.
func Observe(ctx context.Context, cached, live client.Reader, cluster *clusterv1.Cluster, infrastructure *infrav1.OpenNebulaCluster) (Observation, error) {
	var (
		deployments   clusterv1.MachineDeploymentList
		machines      clusterv1.MachineList
		vms           infrav1.OpenNebulaMachineList
		controlPlanes controlplanev1.OmniControlPlaneList
	)
	inNamespace := client.InNamespace(cluster.Namespace)
	for _, list := range []client.ObjectList{&deployments, &machines, &vms} {
		if err := cached.List(ctx, list, inNamespace, client.MatchingLabels{clusterv1.ClusterNameLabel: cluster.Name}, client.UnsafeDisableDeepCopy); err != nil {
			return Observation{}, err
		}
	}
	if name := controlplanev1.NameOfOmniControlPlane(cluster); name != "" {
		if err := live.List(ctx, &controlPlanes, inNamespace, client.MatchingFields{"metadata.name": name}); err != nil && !meta.IsNoMatchError(err) {
			return Observation{}, err
		}
	}
	o := Observation{
		Cluster: cluster, Infrastructure: infrastructure, ControlPlane: cmp.Or(Pointers(controlPlanes.Items)...),
		Deployments: Pointers(deployments.Items), Machines: Pointers(machines.Items), VMs: Pointers(vms.Items),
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
		conditions.GetReason(machine, clusterv1.MachineNodeReadyCondition) != clusterv1.MachineNodeDeletedReason
}

// Pointers returns the addresses of a list's items.
func Pointers[T any](items []T) []*T {
	all := make([]*T, len(items))
	for i := range items {
		all[i] = &items[i]
	}
	return all
}
