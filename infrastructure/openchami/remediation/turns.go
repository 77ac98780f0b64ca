package remediation

import (
	"context"
	"fmt"
	"time"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/progress"
)

// awaitTurn restarts one control-plane node of a cluster at a time: etcd may run on behind a silent kubelet.
func (r *reconciler) awaitTurn(ctx context.Context, machine *clusterv1.Machine) error {
	if !util.IsControlPlaneMachine(machine) {
		return nil
	}
	members := &clusterv1.MachineList{}
	if err := r.live.List(ctx, members, client.InNamespace(machine.Namespace),
		client.MatchingLabels{clusterv1.ClusterNameLabel: machine.Spec.ClusterName}, client.HasLabels{clusterv1.MachineControlPlaneLabel}); err != nil {
		return fmt.Errorf("listing the control plane's Machines: %w", err)
	}
	for _, member := range members.Items {
		if member.Name == machine.Name {
			continue
		}
		other := &infrav1.OpenCHAMIRemediation{}
		if err := r.live.Get(ctx, client.ObjectKeyFromObject(&member), other); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("reading the remediation of Machine %s: %w", member.Name, err)
		}
		if len(other.Spec.CycledAt) > 0 && time.Now().Before(dueOf(other)) {
			return progress.Waitf(infrav1.PowerCycleBlockedReason,
				"control-plane nodes are restarted one at a time, and that of Machine %s has yet to recover", member.Name).RetryAfter(blockedRetry)
		}
	}
	return nil
}
