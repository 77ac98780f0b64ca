package omnicontrolplane

import (
	"cmp"
	"context"
	"fmt"

	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/api/shared"
	"github.com/omnebula/omnebula/internal/apiobject"
	"github.com/omnebula/omnebula/internal/omni"
	"github.com/omnebula/omnebula/internal/omnitemplate"
	"github.com/omnebula/omnebula/internal/ownership"
	"github.com/omnebula/omnebula/internal/progress"
)

// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=machinedeployments,verbs=patch
// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=machinesets,verbs=list;patch

// adopting reports whether the control plane is to take over a cluster that has not been its own yet.
func adopting(p *pass, remote omni.Reader) bool {
	if p.controlPlane.Spec.Adopt == nil || p.controlPlane.Annotations[controlplanev1.ClusterUUIDAnnotation] != "" {
		return false
	}
	hooked := p.objects.machinesWhere(func(machine *clusterv1.Machine) bool { return machine.Annotations[controlplanev1.MemberHook] != "" })
	return p.controlPlane.Spec.OwnerID == "" || (len(hooked) == 0 && !observeRemote(remote, ownerOf(p.controlPlane)).exists)
}

func ownerOf(controlPlane *controlplanev1.OmniControlPlane) omnitemplate.Owner {
	return omnitemplate.Owner{Cluster: omniClusterName(controlPlane), Mark: ownership.Mark(controlPlane, controlPlane.Spec.OwnerID)}
}

// adopt takes the place of a whole pass until the cluster has our mark, and so always returns a wait or an
// error. The owner ID is stored only once nothing stands in the way: without it, no machine gets join data.
func (r *reconciler) adopt(ctx context.Context, p *pass, session *omni.Session) (outcome error) {
	defer func() {
		progress.Report(p.controlPlane, controlplanev1.AdoptedCondition, controlplanev1.AdoptedCondition, outcome)
	}()
	if apiobject.IsDeleting(p.controlPlane) || apiobject.IsDeleting(p.cluster) {
		return progress.Waitf(clusterv1.DeletingReason, "the Cluster is being deleted, so nothing is taken over")
	}
	nodes, err := r.adoptedNodes(ctx, p)
	if err != nil {
		return err
	}
	if p.sources = r.readSources(ctx, p); p.sources.unread != nil {
		return p.sources.unread
	}
	if _, err := r.planTakeover(p, session, nodes); err != nil {
		return err
	}
	if err := r.claim(ctx, p.controlPlane, session); err != nil {
		return err
	}
	changes, err := r.planTakeover(p, session, nodes)
	if err != nil || len(changes) == 0 {
		return cmp.Or(err, syncing())
	}
	// A failure on one machine does not stop write, and the last change is the one that commits.
	last := len(changes) - 1
	if err := r.write(ctx, p, session, changes[:last]); err != nil {
		return err
	}
	if err := r.write(ctx, p, session, changes[last:]); err != nil {
		return err
	}
	r.events.Eventf(p.controlPlane, nil, corev1.EventTypeNormal, "ClusterAdopted", "Adopt", "Took over cluster %s in Omni", p.owner.Cluster)
	return syncing()
}

// keepDeletable puts back a finalizer that was removed, whatever the state of Omni. It also sees to it that a deletion
// resumes adopted workers, as core deletes no paused MachineDeployment. That takes a finalizer before there is an owner ID.
func (r *reconciler) keepDeletable(ctx context.Context, p *pass) error {
	switch spec := p.controlPlane.Spec; {
	case spec.Adopt != nil && (apiobject.IsDeleting(p.controlPlane) || apiobject.IsDeleting(p.cluster)):
		return r.resumeWorkers(ctx, p)
	case apiobject.IsDeleting(p.controlPlane) || (spec.Adopt == nil && spec.OwnerID == ""):
		return nil
	}
	before := p.controlPlane.DeepCopy()
	if !controllerutil.AddFinalizer(p.controlPlane, controlplanev1.OmniControlPlaneFinalizer) {
		return nil
	}
	return r.client.Patch(ctx, p.controlPlane, apiobject.LockedTo(before))
}

// abandon lets a control plane go that has nothing in Omni. The Machines that it was to adopt go first: core
// does not keep the Cluster for them, and cannot delete them without it.
func (r *reconciler) abandon(ctx context.Context, p *pass) (outcome error) {
	defer func() { reportDeleting(p.controlPlane, outcome) }()
	if adoption := p.controlPlane.Spec.Adopt; adoption != nil && p.cluster != nil && controlplanev1.NameOfOmniControlPlane(p.cluster) == p.controlPlane.Name {
		awaited := func(machine *clusterv1.Machine) bool {
			// One with the hook is a live member, which an earlier control plane of this name has left.
			return util.IsControlPlaneMachine(machine) && adoption.Member(machine.Name) != nil && machine.Annotations[controlplanev1.MemberHook] == ""
		}
		for _, machine := range p.objects.machinesWhere(awaited) {
			if !apiobject.IsDeleting(machine) {
				if err := r.deleteMachine(ctx, p, machine); err != nil {
					return err
				}
			}
		}
		if err := r.awaitLive(ctx, p, awaited); err != nil {
			return err
		}
		// This is the last chance, so the cache is not asked.
		if err := r.resumeLiveWorkers(ctx, p); err != nil {
			return err
		}
	}
	controllerutil.RemoveFinalizer(p.controlPlane, controlplanev1.OmniControlPlaneFinalizer)
	return nil
}

func (r *reconciler) planTakeover(p *pass, session *omni.Session, nodes []omnitemplate.Node) ([]omnitemplate.Change, error) {
	p.owner = ownerOf(p.controlPlane)
	input := templateInput(p, session)
	input.Nodes, input.KubernetesVersion, input.Settings.Talos = nodes, p.controlPlane.Spec.Version, p.controlPlane.Spec.Talos
	template, err := r.memoryOf(p.controlPlane).compile(input)
	if err != nil {
		return nil, progress.Waitf(shared.AdoptionPendingReason, "nothing is taken over until this is put right: %v", err)
	}
	changes, objections := p.owner.Takeover(template.Resources, session, *p.controlPlane.Spec.Adopt)
	if len(objections) > 0 {
		return nil, progress.Waitf(shared.AdoptionRefusedReason, "nothing is taken over: %s; run omnebula adopt again", progress.List(objections))
	}
	if cluster := omni.Get[*omnires.Cluster](session, p.owner.Cluster); cluster != nil {
		if _, locked := cluster.Metadata().Annotations().Get(omnires.ClusterLocked); locked {
			return nil, progress.Waitf(controlplanev1.ClusterLockedReason, "waiting for cluster %s to be unlocked in Omni", p.owner.Cluster)
		}
	}
	return changes, nil
}

// finishAdoption does what is left once the cluster has our mark, and keeps the Adopted condition.
func (r *reconciler) finishAdoption(ctx context.Context, p *pass, remote omni.Reader) error {
	if p.controlPlane.Spec.Adopt == nil {
		return nil
	}
	outcome := r.resumeWorkers(ctx, p)
	if outcome == nil && p.remote.exists && !p.members.Ending {
		outcome = r.matchNodes(ctx, p, remote)
	}
	if p.remote.foreign {
		outcome = progress.Waitf(shared.AdoptionRefusedReason, "cluster %s has since been taken over by someone else", p.owner.Cluster)
	}
	progress.Report(p.controlPlane, controlplanev1.AdoptedCondition, controlplanev1.AdoptedCondition, outcome)
	return outcome
}

// resumeWorkers lifts the pause that adopted MachineDeployments start with, after that of their MachineSets.
func (r *reconciler) resumeWorkers(ctx context.Context, p *pass) error {
	if !anyOf(p.objects.deployments, pausedForAdoption) && !anyOf(p.objects.sets, pausedForAdoption) {
		return nil
	}
	return r.resumeLiveWorkers(ctx, p)
}

func (r *reconciler) resumeLiveWorkers(ctx context.Context, p *pass) error {
	deployments := &clusterv1.MachineDeploymentList{}
	if err := r.listLive(ctx, p, deployments); err != nil {
		return fmt.Errorf("listing MachineDeployments: %w", err)
	}
	machineSets, err := r.machineSets(ctx, p)
	if err != nil {
		return err
	}
	for _, set := range machineSets {
		if err := r.resume(ctx, set); err != nil {
			return err
		}
	}
	for _, deployment := range byName(deployments.Items) {
		if err := r.resume(ctx, deployment); err != nil {
			return err
		}
	}
	return nil
}

func pausedForAdoption(obj metav1.Object) bool {
	return obj.GetAnnotations()[clusterv1.PausedAnnotation] == shared.AdoptionPause
}

func (r *reconciler) resume(ctx context.Context, obj client.Object) error {
	if !pausedForAdoption(obj) {
		return nil
	}
	return r.annotate(ctx, obj, clusterv1.PausedAnnotation, "")
}
