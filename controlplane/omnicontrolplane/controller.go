// Package omnicontrolplane reconciles OmniControlPlanes. It is the only writer of a cluster's Omni template.
package omnicontrolplane

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	"k8s.io/client-go/tools/events"
	"k8s.io/utils/clock"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/controllers/external"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/controlplane/membership"
	"github.com/omnebula/omnebula/internal/apiobject"
	"github.com/omnebula/omnebula/internal/connection"
	"github.com/omnebula/omnebula/internal/omni"
	"github.com/omnebula/omnebula/internal/omnitemplate"
	"github.com/omnebula/omnebula/internal/ownership"
	"github.com/omnebula/omnebula/internal/progress"
	"github.com/omnebula/omnebula/internal/provider"
	"github.com/omnebula/omnebula/internal/upgrade"
)

type reconciler struct {
	client     client.Client
	writes     *provider.OwnWrites
	live       client.Reader
	secrets    *connection.SecretReader
	configMaps *connection.ConfigMapReader
	templates  *external.ObjectTracker
	events     events.EventRecorder
	pool       *omni.Pool
	clock      clock.PassiveClock
	options    provider.Options

	// memories holds a *memory per control plane.
	memories sync.Map
	edits    versionEdits
	pace     provider.Pace
}

// pass is what one reconcile has observed and decided.
type pass struct {
	controlPlane *controlplanev1.OmniControlPlane
	// cluster is nil if the Cluster is gone.
	cluster *clusterv1.Cluster
	objects objects
	// The rest is set only if Omni could be read.
	sources sources
	owner   omnitemplate.Owner
	remote  remoteCluster
	members membership.Cluster
	steps   []membership.Step
	scaling membership.Scaling
	// versions are those for the template, which trail the spec's during an upgrade.
	versions upgrade.Versions
}

// Reconcile implements reconcile.Reconciler.
func (r *reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	controlPlane := &controlplanev1.OmniControlPlane{}
	if err := r.client.Get(ctx, req.NamespacedName, controlPlane); err != nil {
		r.memories.Delete(req.NamespacedName)
		r.pace.Forget(req)
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if !r.options.Watches(controlPlane) {
		return ctrl.Result{}, nil
	}
	if r.writes.Behind(controlPlane) {
		return provider.AwaitCache, nil
	}
	cluster, err := ownership.ClusterOf(ctx, r.client, controlPlane)
	if err != nil {
		return ctrl.Result{}, err
	}
	deleting := !controlPlane.DeletionTimestamp.IsZero()
	if !deleting && (cluster == nil || controlplanev1.NameOfOmniControlPlane(cluster) != controlPlane.Name) {
		return ctrl.Result{}, nil
	}
	if deleting && !controllerutil.ContainsFinalizer(controlPlane, controlplanev1.OmniControlPlaneFinalizer) {
		return ctrl.Result{}, nil
	}
	before := controlPlane.DeepCopy()
	if stop, err := ownership.HandsOff(ctx, r.client, cluster, controlPlane); stop {
		return progress.Result(err)
	}

	p := &pass{controlPlane: controlPlane, cluster: cluster}
	if p.objects, err = listObjects(ctx, r.client, controlPlane); err != nil {
		return ctrl.Result{}, err
	}
	r.pace.Begin(req, len(p.objects.machines))
	if err := r.keepDeletable(ctx, p); err != nil {
		return progress.Result(client.IgnoreNotFound(err))
	}
	orphaning, err := r.orphaning(ctx, p)
	if err != nil {
		return progress.Result(err)
	}
	session, unusable := r.pool.For(ctx, controlPlane)
	ownsNothing := controlPlane.Spec.OwnerID == ""
	switch {
	case unusable != nil || orphaning:
	case adopting(p, session):
		ownsNothing, unusable = true, r.adopt(ctx, p, session)
	case !deleting:
		unusable = r.claim(ctx, controlPlane, session)
	}

	var outcomes []error
	switch {
	case deleting && ownsNothing:
		outcomes = []error{r.abandon(ctx, p)}
	case orphaning:
		outcomes = []error{r.letGo(ctx, p)}
	case unusable != nil:
		reportUnobserved(p, unusable)
		outcomes = []error{unusable}
	default:
		outcomes = r.act(ctx, p, session)
	}
	outcomes = append(outcomes, r.keepPolicy(ctx, p, orphaning))
	reportMachines(p, r.clock.Now())

	controlPlane.Status.ObservedGeneration = controlPlane.Generation
	return progress.Result(append(outcomes, progress.Save(ctx, r.client, before, controlPlane))...)
}

// act runs every step, whatever became of the ones before: a failed renewal must not hold up a replacement.
func (r *reconciler) act(ctx context.Context, p *pass, session *omni.Session) []error {
	r.memoryOf(p.controlPlane).heedRetry(p.cluster)
	verified := r.verify(ctx, p, session)
	p.sources = r.readSources(ctx, p)
	if err := r.observe(ctx, p, session); err != nil {
		reportUnobserved(p, err)
		return []error{err}
	}
	recovered, recovering := r.carryOutRecovery(ctx, p, session)
	if recovered && recovering == nil {
		// No other member may be chosen to leave on an observation that lacks these.
		return []error{verified, lookAgainAt(p.members.Now, p.members.Now)}
	}
	outcomes := []error{verified, recovering, p.sources.unmarked, r.removeNodes(ctx, p, session), r.updateMachines(ctx, p, session), nextDeadline(p)}
	outcomes = append(outcomes, r.unregisterUnwipeable(ctx, p, session))
	if p.members.ControlPlaneEnding {
		outcomes = append(outcomes, r.deleteCluster(ctx, p, session))
	} else {
		outcomes = append(outcomes, r.steerVersions(ctx, p, session))
		synced := r.syncTemplate(ctx, p, session)
		outcomes = append(outcomes, synced, r.ownTemplate(ctx, p), r.scale(ctx, p, synced))
	}
	// Core needs the token to drain the workers of a cluster that is going, too.
	outcomes = append(outcomes, r.ensureKubeconfig(ctx, p, session), r.finishAdoption(ctx, p, session))
	reportCluster(p, session)
	if !p.members.ControlPlaneEnding {
		outcomes = append(outcomes, r.keepBackups(ctx, p, session))
	}
	return outcomes
}

// claim stores the finalizer, the owner ID and the Omni name, in one write and before any remote effect.
// While the name is someone else's it stores nothing, so that another name can still be chosen.
func (r *reconciler) claim(ctx context.Context, controlPlane *controlplanev1.OmniControlPlane, remote omni.Reader) error {
	before := controlPlane.DeepCopy()
	changed := controllerutil.AddFinalizer(controlPlane, controlplanev1.OmniControlPlaneFinalizer)
	if controlPlane.Spec.OwnerID == "" {
		name := omniClusterName(controlPlane)
		if controlPlane.Spec.Adopt == nil && observeRemote(remote, omnitemplate.Owner{Cluster: name}).foreign {
			*controlPlane = *before
			return progress.Waitf(controlplanev1.NameTakenReason,
				"Omni already has a cluster %s, which is someone else's; set spec.omniClusterName to a free name", name)
		}
		controlPlane.Spec.OwnerID, controlPlane.Spec.OmniClusterName, changed = ownership.NewID(), name, true
	}
	if !changed {
		return nil
	}
	if err := r.client.Patch(ctx, controlPlane, apiobject.LockedTo(before)); err != nil {
		*controlPlane = *before
		return fmt.Errorf("storing the owner ID: %w", err)
	}
	return nil
}

func omniClusterName(controlPlane *controlplanev1.OmniControlPlane) string {
	return cmp.Or(controlPlane.Spec.OmniClusterName, omnitemplate.ClusterName(controlPlane.Namespace, ownership.ClusterName(controlPlane)))
}
