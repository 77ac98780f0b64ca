package omnicontrolplane

import (
	"context"
	"errors"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/internal/omni"
	"github.com/omnebula/omnebula/internal/progress"
)

// deleteCluster ends the Omni cluster once the workers are gone. Omni never lets the last member leave, so
// the control plane goes with the cluster and not one by one.
func (r *reconciler) deleteCluster(ctx context.Context, p *pass, session *omni.Session) (outcome error) {
	defer func() { reportDeleting(p.controlPlane, outcome) }()

	if err := r.awaitWorkers(ctx, p); err != nil {
		return err
	}
	changes := p.owner.RemoveCluster(session)
	if hold := holdOn(p); hold != nil && len(changes) > 0 {
		return hold
	}
	if err := r.write(ctx, p, session, changes); err != nil {
		return err
	}
	machines := p.objects.controlPlaneMachines()
	var failures error
	for _, machine := range machines {
		if machine.DeletionTimestamp.IsZero() {
			failures = errors.Join(failures, r.deleteMachine(ctx, p, machine))
		}
	}
	switch {
	case failures != nil:
		return failures
	case len(machines) > 0:
		return awaitSteps(p, "waiting for the control-plane Machines "+progress.List(machineNames(machines))+" to go")
	case p.remote.exists || len(changes) > 0:
		return awaitSteps(p, "waiting for Omni to delete cluster "+p.owner.Cluster)
	}
	if err := r.awaitLive(ctx, p, isOurConcern); err != nil {
		return err
	}
	controllerutil.RemoveFinalizer(p.controlPlane, controlplanev1.OmniControlPlaneFinalizer)
	return nil
}

// awaitSteps adds what single machines wait for, if any does.
func awaitSteps(p *pass, message string) error {
	if steps := describeSteps(p.steps); steps != "" {
		message += ":\n" + steps
	}
	return progress.Waitf(clusterv1.DeletingReason, "%s", message)
}

// awaitWorkers keeps a control plane that was deleted by itself from taking running workers down with it.
func (r *reconciler) awaitWorkers(ctx context.Context, p *pass) error {
	if workers := p.objects.workers(); len(workers) > 0 {
		return progress.Waitf(clusterv1.DeletingReason, "waiting for the worker Machines %s to be deleted first", progress.List(machineNames(workers)))
	}
	if !p.remote.exists || p.remote.tearingDown {
		return nil
	}
	return r.awaitLive(ctx, p, func(machine *clusterv1.Machine) bool { return !util.IsControlPlaneMachine(machine) })
}

// awaitLive confirms with the API server, before a step that cannot be undone, that no such Machine is left.
func (r *reconciler) awaitLive(ctx context.Context, p *pass, matches func(*clusterv1.Machine) bool) error {
	live := &clusterv1.MachineList{}
	err := r.listLive(ctx, p, live)
	if err != nil {
		return fmt.Errorf("listing Machines: %w", err)
	}
	for i := range live.Items {
		if matches(&live.Items[i]) {
			return progress.Waitf(clusterv1.DeletingReason, "waiting for Machine %s to be deleted", live.Items[i].Name).RetryAfter(staleRetry)
		}
	}
	return nil
}

func isOurConcern(machine *clusterv1.Machine) bool {
	return util.IsControlPlaneMachine(machine) || metav1.HasAnnotation(machine.ObjectMeta, controlplanev1.MemberHook)
}
