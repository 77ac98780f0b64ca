package opennebula

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/api/shared"
	"github.com/omnebula/omnebula/internal/ownership"
	"github.com/omnebula/omnebula/internal/progress"
)

// dismantle returns nil once the object may go.
func (p *clusterPass) dismantle(ctx context.Context) error {
	if orphaned, err := ownership.Orphaned(ctx, p.live, p.infra); orphaned || err != nil {
		return err
	}
	if err := p.awaitMachines(ctx); err != nil {
		return err
	}
	err := p.look(ctx)
	if wait := progress.AsWait(err); wait != nil && !isInterim(wait) && !mayHoldAnything(p.infra) {
		// No call was ever in doubt, so a broken connection need not hold the cluster.
		return nil
	}
	if err != nil {
		return err
	}
	if err := p.removeRouter(ctx); err != nil {
		return err
	}
	if err := p.removeReservation(ctx); err != nil {
		return err
	}
	if err := p.requireNoDoubt(); err != nil {
		return err
	}
	return p.releasePlacement(ctx)
}

func mayHoldAnything(infra *infrav1.OpenNebulaCluster) bool {
	return metav1.HasAnnotation(infra.ObjectMeta, shared.InstallationAnnotation) || metav1.HasAnnotation(infra.ObjectMeta, infrav1.VMGroupAnnotation)
}

// awaitMachines believes the cache when it shows a machine, and only the API server when it shows none.
func (p *clusterPass) awaitMachines(ctx context.Context) error {
	machines, err := p.machines(ctx, p.client)
	if err == nil && len(machines) == 0 {
		machines, err = p.machines(ctx, p.live)
	}
	if len(machines) == 0 {
		return err
	}
	names := make([]string, len(machines))
	for i := range machines {
		names[i] = machines[i].Name
	}
	return progress.Waitf(infrav1.WaitingForMachinesReason, "waiting for the OpenNebulaMachines %s to be deleted first", progress.List(names))
}

func (p *clusterPass) machines(ctx context.Context, reader client.Reader) ([]infrav1.OpenNebulaMachine, error) {
	name := ownership.ClusterName(p.infra)
	if name == "" {
		return nil, nil
	}
	var list infrav1.OpenNebulaMachineList
	if err := reader.List(ctx, &list, client.InNamespace(p.infra.Namespace), client.MatchingLabels{clusterv1.ClusterNameLabel: name}); err != nil {
		return nil, fmt.Errorf("listing OpenNebulaMachines: %w", err)
	}
	return list.Items, nil
}
