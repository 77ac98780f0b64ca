package record

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
)

// ObserveAll returns the Clusters of a namespace, or of all for "", with one list per kind however many there are.
// Of the VMs it reads only the control planes'.
func ObserveAll(ctx context.Context, reader client.Reader, namespace string) ([]Observation, error) {
	var s survey
	var clusters clusterv1.ClusterList
	lists, ctx := errgroup.WithContext(ctx)
	lists.Go(func() error { return reader.List(ctx, &clusters, client.InNamespace(namespace)) })
	s.read(ctx, lists, reader, client.HasLabels{clusterv1.MachineControlPlaneLabel}, client.InNamespace(namespace))
	if err := lists.Wait(); err != nil {
		return nil, fmt.Errorf("listing clusters: %w", err)
	}
	return s.observations(Pointers(clusters.Items)), nil
}

// ObserveOne returns one Cluster for a caller who has no cache. Its parts are read after it, so none is older than its status.
func ObserveOne(ctx context.Context, reader client.Reader, cluster *clusterv1.Cluster) (Observation, error) {
	var s survey
	lists, ctx := errgroup.WithContext(ctx)
	own := client.MatchingLabels{clusterv1.ClusterNameLabel: cluster.Name}
	s.read(ctx, lists, reader, own, client.InNamespace(cluster.Namespace), own)
	if err := lists.Wait(); err != nil {
		return Observation{}, fmt.Errorf("reading cluster %s: %w", cluster.Name, err)
	}
	return s.observations([]*clusterv1.Cluster{cluster})[0], nil
}

// survey is the parts of any number of clusters.
type survey struct {
	deployments     clusterv1.MachineDeploymentList
	machines        clusterv1.MachineList
	controlPlanes   controlplanev1.OmniControlPlaneList
	infrastructures infrav1.OpenNebulaClusterList
	vms             infrav1.OpenNebulaMachineList
	nodes           corev1.NodeList
	nodesRead       bool
}

func (s *survey) read(ctx context.Context, lists *errgroup.Group, reader client.Reader, vms client.ListOption, options ...client.ListOption) {
	lists.Go(func() error { return reader.List(ctx, &s.machines, options...) })
	lists.Go(func() error { return reader.List(ctx, &s.deployments, options...) })
	lists.Go(func() error { return UnlessUnavailable(reader.List(ctx, &s.controlPlanes, options...)) })
	lists.Go(func() error { return UnlessUnavailable(reader.List(ctx, &s.infrastructures, options...)) })
	lists.Go(func() error { return UnlessUnavailable(reader.List(ctx, &s.vms, options[0], vms)) })
	lists.Go(func() error {
		err := reader.List(ctx, &s.nodes)
		s.nodesRead = err == nil
		return UnlessUnavailable(err)
	})
}

// UnlessUnavailable drops the error of listing a kind that is not installed, or that the caller may not read.
func UnlessUnavailable(err error) error {
	if meta.IsNoMatchError(err) || apierrors.IsNotFound(err) || apierrors.IsForbidden(err) {
		return nil
	}
	return err
}

func (s *survey) observations(clusters []*clusterv1.Cluster) []Observation {
	deploymentsOf := index(s.deployments.Items, func(d *clusterv1.MachineDeployment) string { return d.Spec.ClusterName })
	machinesOf := index(s.machines.Items, func(m *clusterv1.Machine) string { return m.Spec.ClusterName })
	vmsOf := index(s.vms.Items, func(m *infrav1.OpenNebulaMachine) string { return m.Labels[clusterv1.ClusterNameLabel] })
	controlPlaneNamed := index(s.controlPlanes.Items, (*controlplanev1.OmniControlPlane).GetName)
	infrastructureNamed := index(s.infrastructures.Items, (*infrav1.OpenNebulaCluster).GetName)
	nodesWithID := index(s.nodes.Items, func(node *corev1.Node) string { return node.Spec.ProviderID })

	observations := make([]Observation, len(clusters))
	for i, cluster := range clusters {
		key := client.ObjectKeyFromObject(cluster)
		o := Observation{Cluster: cluster, Deployments: deploymentsOf[key], Machines: machinesOf[key], VMs: vmsOf[key]}
		o.ControlPlane = cmp.Or(controlPlaneNamed[client.ObjectKey{Namespace: key.Namespace, Name: controlplanev1.NameOfOmniControlPlane(cluster)}]...)
		if ref := cluster.Spec.InfrastructureRef; ref.GroupKind() == infrav1.GroupVersion.WithKind("OpenNebulaCluster").GroupKind() {
			o.Infrastructure = cmp.Or(infrastructureNamed[client.ObjectKey{Namespace: key.Namespace, Name: ref.Name}]...)
		}
		if s.nodesRead {
			o.Management = managementAmong(o.Machines, nodesWithID)
		}
		observations[i] = o
	}
	slices.SortFunc(observations, func(a, b Observation) int {
		return cmp.Or(cmp.Compare(a.Cluster.Namespace, b.Cluster.Namespace), cmp.Compare(a.Cluster.Name, b.Cluster.Name))
	})
	return observations
}

// managementAmong is ManagementOf without a pass over all Nodes for each Machine.
func managementAmong(machines []*clusterv1.Machine, nodesWithID map[client.ObjectKey][]*corev1.Node) (management Management) {
	for i, machine := range machines {
		var candidates []corev1.Node
		for _, node := range nodesWithID[client.ObjectKey{Name: machine.Spec.ProviderID}] {
			candidates = append(candidates, *node)
		}
		if management = cmp.Or(ManagementOf(machines[i:i+1], candidates), management); management == Self {
			break
		}
	}
	return management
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
