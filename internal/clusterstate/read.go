package clusterstate

import (
	"context"
	"fmt"
	"slices"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/record"
)

// List returns the clusters of a namespace, or of all for "", by namespace and name. It makes seven calls, at once.
// Only Clusters, MachineDeployments and Machines have to be readable.
func List(ctx context.Context, reader client.Reader, namespace string) ([]Summary, error) {
	observations, err := record.ObserveAll(ctx, reader, namespace)
	if err != nil {
		return nil, err
	}
	summaries := make([]Summary, len(observations))
	for i, o := range observations {
		summaries[i] = Summarize(o)
	}
	return summaries, nil
}

// Get returns one cluster, or the API's own error about its Cluster.
func Get(ctx context.Context, reader client.Reader, key client.ObjectKey) (*Detail, error) {
	cluster := &clusterv1.Cluster{}
	if err := reader.Get(ctx, key, cluster); err != nil {
		return nil, err
	}
	o, err := record.ObserveOne(ctx, reader, cluster)
	if err != nil {
		return nil, err
	}
	xnames, err := readXnames(ctx, reader, o)
	if err != nil {
		return nil, err
	}
	return Describe(o, xnames), nil
}

func readXnames(ctx context.Context, reader client.Reader, o record.Observation) (map[string]string, error) {
	if !slices.ContainsFunc(o.Machines, func(m *clusterv1.Machine) bool { return m.Spec.InfrastructureRef.Kind == "OpenCHAMIMachine" }) {
		return nil, nil
	}
	var machines infrav1.OpenCHAMIMachineList
	err := reader.List(ctx, &machines, client.InNamespace(o.Cluster.Namespace), client.MatchingLabels{clusterv1.ClusterNameLabel: o.Cluster.Name})
	if record.UnlessUnavailable(err) != nil {
		return nil, fmt.Errorf("reading cluster %s: %w", o.Cluster.Name, err)
	}
	xnames := map[string]string{}
	for _, machine := range machines.Items {
		xnames[machine.Name] = string(machine.Spec.Allocation.Xname)
	}
	return xnames, nil
}

// Watched returns the kinds whose changes can change a view. Each object of them has its Cluster's name, or that name
// in the label cluster.x-k8s.io/cluster-name. Machines repeat what their infrastructure says.
func Watched() []client.ObjectList {
	return []client.ObjectList{
		&clusterv1.ClusterList{}, &clusterv1.MachineDeploymentList{}, &clusterv1.MachineList{},
		&controlplanev1.OmniControlPlaneList{}, &infrav1.OpenNebulaClusterList{},
	}
}
