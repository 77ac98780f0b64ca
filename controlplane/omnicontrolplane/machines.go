package omnicontrolplane

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/cluster-api/util/patch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/controlplane/membership"
	"github.com/omnebula/omnebula/internal/apiobject"
	"github.com/omnebula/omnebula/internal/omni"
	"github.com/omnebula/omnebula/internal/progress"
)

// updateMachines writes what the steps and the spec imply for each Machine: hooks, versions and in-place settings.
func (r *reconciler) updateMachines(ctx context.Context, p *pass, session *omni.Session) error {
	var failures, wait error
	for _, step := range p.steps {
		machine := p.objects.machines[step.Machine.Name]
		if machine == nil || step.Machine.Stray || step.Machine.Paused {
			continue
		}
		err := r.updateMachine(ctx, p, session, step, machine)
		switch {
		case progress.AsWait(err) != nil:
			wait = err
		case client.IgnoreNotFound(err) != nil:
			failures = errors.Join(failures, fmt.Errorf("updating Machine %s: %w", machine.Name, err))
		}
	}
	if failures != nil {
		return failures
	}
	return wait
}

func (r *reconciler) updateMachine(ctx context.Context, p *pass, session *omni.Session, step membership.Step, machine *clusterv1.Machine) error {
	leaving := step.Action == membership.Release || step.Action == membership.Abandon
	version := versionFor(p, machine)
	switch {
	case leaving && metav1.HasAnnotation(machine.ObjectMeta, controlplanev1.MemberHook):
		return r.release(ctx, p, session, step, machine)
	case step.Machine.Deleting:
		if !util.IsControlPlaneMachine(machine) {
			return nil
		}
	case step.Action == membership.Hook:
		// The lock proves that the hook was there before any deletion began.
		hooked := machine.DeepCopy()
		metav1.SetMetaDataAnnotation(&hooked.ObjectMeta, controlplanev1.MemberHook, step.Machine.ID)
		if step.Machine.Leased {
			hooked.Annotations[infrav1.DisksAnnotation] = string(infrav1.DisksInUse)
		}
		hooked.Spec.Version = version
		return r.patchLocked(ctx, machine, hooked)
	case step.Machine.Hooked && version != machine.Spec.Version:
		following := machine.DeepCopy()
		following.Spec.Version = version
		return r.client.Patch(ctx, following, client.MergeFrom(machine))
	}
	if util.IsControlPlaneMachine(machine) {
		return r.updateControlPlaneMachine(ctx, p, machine, step.Machine.Outdated)
	}
	return nil
}

// versionFor follows the kubelet on Machines whose version is not pinned by a MachineDeployment. Core
// would otherwise report them out of date for ever.
func versionFor(p *pass, machine *clusterv1.Machine) string {
	deployment := p.objects.deploymentOf(machine)
	follows := util.IsControlPlaneMachine(machine) || (deployment != nil && deployment.Spec.Template.Spec.Version == "")
	switch info := machine.Status.NodeInfo; {
	case follows && info != nil && info.KubeletVersion != "":
		return info.KubeletVersion
	case follows && machine.Spec.Version == "":
		return p.controlPlane.Spec.Version
	default:
		return machine.Spec.Version
	}
}

// release lets core destroy a machine, after asking Omni itself whether the cache is right about it.
func (r *reconciler) release(ctx context.Context, p *pass, session *omni.Session, step membership.Step, machine *clusterv1.Machine) error {
	m := step.Machine
	if m.HeldBy == "" && m.ID != "" {
		holder, err := session.Holder(ctx, m.ID)
		if err != nil {
			return err
		}
		if holder != "" && (step.Action == membership.Release || holder != p.owner.Cluster) {
			return syncing()
		}
		if !m.Disposable {
			if err := r.write(ctx, p, session, p.owner.ReleaseKernelArgs(m.ID, session)); err != nil {
				return err
			}
		}
	}
	released := machine.DeepCopy()
	delete(released.Annotations, controlplanev1.MemberHook)
	if m.Leased {
		disks, err := disksOnLeaving(ctx, session, step, machine)
		if err != nil {
			return err
		}
		released.Annotations[infrav1.DisksAnnotation] = string(disks)
	}
	if m.HeldBy == "" && p.controlPlane.Spec.Adopt.Member(machine.Name) != nil {
		metav1.SetMetaDataAnnotation(&released.ObjectMeta, controlplanev1.LeftAnnotation, m.ID)
	}
	if err := r.patchRelease(ctx, m, machine, released); err != nil {
		return err
	}
	if step.Action == membership.Abandon {
		r.events.Eventf(p.controlPlane, machine, corev1.EventTypeWarning, "MachineNotWiped", "Release",
			"Machine %s (%s) is destroyed without a wipe by Omni", m.Name, m.ID)
	}
	return nil
}

// updateControlPlaneMachine passes on what needs no rollout, and keeps the UpToDate and OwnerRemediated conditions.
func (r *reconciler) updateControlPlaneMachine(ctx context.Context, p *pass, machine *clusterv1.Machine, outdated string) error {
	updated := machine.DeepCopy()
	if err := applyMachineTemplate(p.controlPlane, updated, r.client.Scheme()); err != nil {
		return err
	}
	if !equality.Semantic.DeepEqual(machine, updated) {
		return r.patchLocked(ctx, machine, updated)
	}

	condition := metav1.Condition{Type: clusterv1.MachineUpToDateCondition, Status: metav1.ConditionTrue, Reason: clusterv1.MachineUpToDateReason}
	if outdated != "" {
		condition.Status, condition.Reason, condition.Message = metav1.ConditionFalse, clusterv1.MachineNotUpToDateReason, "* "+outdated
	}
	conditions.Set(updated, condition)
	explainRemediation(p, updated)
	if equality.Semantic.DeepEqual(machine.Status, updated.Status) {
		return nil
	}
	helper, err := patch.NewHelper(machine, r.client)
	if err != nil {
		return err
	}
	return helper.Patch(ctx, updated, patch.WithOwnedConditions{Conditions: []string{clusterv1.MachineUpToDateCondition, clusterv1.MachineOwnerRemediatedCondition}})
}

// patchLocked treats a conflict as no failure: the newer Machine brings on another pass.
func (r *reconciler) patchLocked(ctx context.Context, before, after *clusterv1.Machine) error {
	err := r.client.Patch(ctx, after, apiobject.LockedTo(before))
	if apierrors.IsConflict(err) {
		return nil
	}
	return err
}
