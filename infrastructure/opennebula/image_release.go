package opennebula

import (
	"context"
	"fmt"
	"slices"
	"time"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	one "github.com/omnebula/omnebula/internal/opennebula"
	"github.com/omnebula/omnebula/internal/progress"
)

// importDoubt is how many times Settle an unanswered import may take to show, as OpenNebula first asks the URL for its size.
const importDoubt = 3

// retireIfUnused deletes an object that no source names any more, once the VMs made from its image are gone.
func (r *imageImporter) retireIfUnused(ctx context.Context, img *infrav1.OpenNebulaImage, clusters []*clusterv1.Cluster) (stays bool, _ error) {
	if used, err := r.used(ctx, r.client, img, clusters); used || err != nil {
		return err == nil, err
	}
	// An image that no Cluster is left for says in its deletion what holds it up.
	if len(clusters) > 0 && img.Spec.OwnerID != "" {
		err := r.leaving(ctx, img, func(_ *one.Session, s imageSituation) error {
			if len(s.pinnedBy()) > 0 {
				return r.pinned()
			}
			return nil
		})
		if err != nil {
			wait := progress.AsWait(err)
			return wait != nil && wait.Reason == infrav1.ImageInUseReason, err
		}
	}
	if used, err := r.used(ctx, r.live, img, clusters); used || err != nil {
		return err == nil, err
	}
	// The precondition fails if a cluster has become an owner meanwhile.
	return false, client.IgnoreNotFound(r.client.Delete(ctx, img, client.Preconditions{UID: &img.UID, ResourceVersion: &img.ResourceVersion}))
}

// letGo returns nil once the object may go.
func (r *imageImporter) letGo(ctx context.Context, img *infrav1.OpenNebulaImage) error {
	if isKept(img) {
		return nil
	}
	id := identifyImport(img.Spec.Source)
	return r.leaving(ctx, img, func(session *one.Session, s imageSituation) error {
		switch step := s.toLetGo(); {
		case step == awaitImageVMs:
			return r.pinned()
		case step == awaitImage && s.remote == nil:
			return progress.Waitf(clusterv1.DeletingReason, "a call to import the image got no answer; waiting to see whether the image appears")
		case step == awaitImage:
			wait := r.awaitCopy(clusterv1.DeletingReason, s.remote)
			wait.Message += "; it can be deleted once that has ended"
			return wait
		case step == releaseImage:
			if err := session.MergeIntoImage(ctx, s.remote.ID, one.Template{}.With(s.hold, holdReleased)); err != nil {
				return r.explain(id, fmt.Sprintf("cannot release image %d", s.remote.ID), err)
			}
			return r.soon(clusterv1.DeletingReason, fmt.Sprintf("releasing image %d", s.remote.ID))
		case step == deleteImage:
			if err := session.DeleteImage(ctx, s.remote.ID); err != nil {
				return r.explain(id, fmt.Sprintf("cannot delete image %d", s.remote.ID), err)
			}
			ctrl.LoggerFrom(ctx).Info("Deleted the image", "imageID", s.remote.ID)
		}
		return nil
	})
}

// leaving looks at the image and acts, unless a VM that used it at the last look is still there.
func (r *imageImporter) leaving(ctx context.Context, img *infrav1.OpenNebulaImage, act func(*one.Session, imageSituation) error) error {
	session, err := r.pool.For(ctx, img)
	if err != nil {
		return err
	}
	// Read before the image, so that a VM which ends in between is not taken for a stranger's.
	inventory, err := session.Inventory()
	if err != nil {
		return err
	}
	own, err := r.ownVMs(ctx, inventory, img)
	if err != nil {
		return err
	}
	mem := r.memoryOf(img)
	if !mem.doubted.Swap(false) && slices.ContainsFunc(mem.pinnedBy, func(id int) bool { return own[id] }) {
		return r.pinned()
	}
	if len(mem.pinnedBy) > 0 {
		mem.pinnedBy, mem.lettingGo = nil, imagePace{}
	}
	return mem.lettingGo.run(r.timing, func() error {
		s, err := r.look(ctx, session, img)
		if err != nil {
			return err
		}
		attempt, err := time.Parse(time.RFC3339Nano, img.Annotations[infrav1.CreateAttemptAnnotation])
		s.ownVMs, s.inDoubt = own, err == nil && time.Since(attempt) < importDoubt*r.timing.Settle
		if mem.pinnedBy = s.pinnedBy(); len(mem.pinnedBy) == 0 && s.marked() && !mem.listCovers(inventory, s.remote.VMs) {
			// A VM that is too young for the list may be ours, and letting go would leave the image to nobody.
			session.PollWithin(0)
			return r.timing.interim()
		}
		return act(session, s)
	})
}

func (r *imageImporter) pinned() *progress.Wait {
	return progress.Waitf(infrav1.ImageInUseReason, "VMs of this namespace were made from the image, which stays until they are gone").RetryAfter(r.timing.IdlePoll)
}
