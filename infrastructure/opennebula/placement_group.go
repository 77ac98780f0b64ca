package opennebula

import (
	"context"
	"fmt"
	"path"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	one "github.com/omnebula/omnebula/internal/opennebula"
	"github.com/omnebula/omnebula/internal/ownership"
	"github.com/omnebula/omnebula/internal/progress"
)

// The values of VMGroupAnnotation. They follow a move, and spare a settled cluster every call.
const (
	// groupRequested is stored before the call that makes the group, and stands until the group was seen.
	groupRequested = "requested"
	groupMade      = "made"
	// groupWithdrawn makes the cluster's deletion look once more, for a group that appeared late.
	groupWithdrawn = "withdrawn"
)

func spreads(infra *infrav1.OpenNebulaCluster) bool {
	return infra.Spec.ControlPlaneAntiAffinity.Hosts > 1
}

// convergePlacement publishes the cluster's failure domains, and makes or removes its VM group.
func (p *clusterPass) convergePlacement(ctx context.Context) error {
	p.infra.Status.FailureDomains = publishedDomains(p.infra.Spec.FailureDomains)
	switch state := p.infra.Annotations[infrav1.VMGroupAnnotation]; {
	case spreads(p.infra) && state != groupMade:
		return p.makeGroup(ctx)
	case spreads(p.infra):
		// Once a group is given up, the next machine makes one on this installation.
		return p.save(ctx, p.noteInstallation)
	case state != "" && state != groupWithdrawn:
		if err := p.removeGroups(ctx); err != nil {
			return err
		}
		return p.save(ctx, func() { p.noteGroup(groupWithdrawn) })
	}
	return nil
}

func (p *clusterPass) makeGroup(ctx context.Context) error {
	if err := p.save(ctx, func() { p.noteGroup(groupRequested) }); err != nil {
		return err
	}
	_, err := ensureGroup(ctx, p.cloud.Session, p.infra)
	switch one.KindOf(err) {
	case "":
		return p.save(ctx, func() {
			p.noteGroup(groupMade)
			p.noteInstallation()
		})
	case one.Unanswered:
		p.mem.attemptEndedAt = time.Now()
		return weightiest(p.save(ctx, p.noteInstallation), p.timing.explain("cannot make the VM group", err).RetryAfter(p.timing.FirstRetry))
	default:
		return p.groupFailure("cannot make the VM group for controlPlaneAntiAffinity", err)
	}
}

// releasePlacement removes the VM group, once the cluster's machines are gone.
func (p *clusterPass) releasePlacement(ctx context.Context) error {
	state := p.infra.Annotations[infrav1.VMGroupAnnotation]
	if state == "" {
		return nil
	}
	if doubt := time.Until(p.mem.attemptEndedAt.Add(p.timing.Settle)); state == groupRequested && doubt > 0 {
		return progress.Waitf(infrav1.WaitingForVMGroupReason, "the VM group was asked for and not seen; waiting in case it still appears").RetryAfter(doubt)
	}
	return p.removeGroups(ctx)
}

func (p *clusterPass) removeGroups(ctx context.Context) error {
	groups, err := p.cloud.VMGroupsLabelled(ctx, p.mark())
	if err != nil {
		return p.groupFailure("cannot list VM groups", err)
	}
	for _, id := range groups {
		if err := p.cloud.DeleteVMGroup(ctx, id); err != nil {
			return p.groupFailure(fmt.Sprintf("cannot delete VM group %d", id), err)
		}
		ctrl.LoggerFrom(ctx).Info("Deleted the VM group", "vmGroupID", id)
	}
	return nil
}

func (r *clusterReconciler) groupFailure(what string, err error) *progress.Wait {
	wait := r.timing.explain(what, err)
	if isInterim(wait) {
		return wait
	}
	return wait.RetryAfter(r.timing.SlowestRetry)
}

func (p *clusterPass) noteGroup(state string) {
	metav1.SetMetaDataAnnotation(&p.infra.ObjectMeta, infrav1.VMGroupAnnotation, state)
}

// ensureGroup finds the cluster's group or makes it. Its name holds the mark, so OpenNebula refuses a duplicate.
func ensureGroup(ctx context.Context, session *one.Session, infra *infrav1.OpenNebulaCluster) (int, error) {
	mark := ownership.Mark(infra, infra.Spec.OwnerID)
	switch groups, err := session.VMGroupsLabelled(ctx, mark); {
	case err != nil:
		return 0, err
	case len(groups) > 0:
		return groups[0], nil
	}
	roles := make([]string, slotCount)
	for slot := range roles {
		roles[slot] = roleOf(slot)
	}
	id, err := session.CreateVMGroup(ctx, fmt.Sprintf("%.63s-control-plane-%s", infra.Name, path.Base(mark)), mark, roles)
	if err == nil {
		ctrl.LoggerFrom(ctx).Info("Created the VM group", "vmGroupID", id)
	}
	return id, err
}
