package omnicontrolplane

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/controlplane/membership"
	"github.com/omnebula/omnebula/internal/omni"
	"github.com/omnebula/omnebula/internal/progress"
	"github.com/omnebula/omnebula/internal/upgrade"
)

// upgradeRetry is how long the answer to a pre-check or a manifest sync stands, unless the spec changes.
const upgradeRetry = time.Minute

// steerVersions chooses the versions for this pass's template, and does what must come before and after a
// change of them. Whatever goes wrong, the template keeps the versions that Omni has, and the rest of it syncs.
func (r *reconciler) steerVersions(ctx context.Context, p *pass, session *omni.Session) error {
	cluster := observeVersions(p, session)
	cluster.KubernetesEdits, cluster.TalosEdits = r.edits.of(p.controlPlane)
	plan := cluster.Plan()

	outcome := r.prepareVersions(ctx, p, session, cluster, plan)
	p.versions = plan.Next
	if outcome != nil && p.remote.exists {
		p.versions = cluster.Sent
	}
	if whyNotSteer(p) == nil {
		if err := r.write(ctx, p, session, lockChanges(p, session, cluster)); err != nil {
			p.versions, outcome = cluster.Sent, err
		}
	}
	holdNewcomers(p, cluster)

	outcome = versionsOutcome(plan, outcome)
	reportVersions(p, session, cluster, plan, outcome)
	return outcome
}

// whyNotSteer returns what keeps us from acting on the Omni cluster's versions, or nil.
func whyNotSteer(p *pass) *progress.Wait {
	if hold := holdOn(p); hold != nil {
		return hold
	}
	switch {
	case p.members.Ending:
		return progress.Waitf(controlplanev1.UpgradingReason, "the Cluster is being deleted")
	case !p.remote.exists:
		return progress.Waitf(controlplanev1.WaitingForOmniClusterReason, "waiting for the cluster to be created in Omni")
	default:
		return nil
	}
}

// prepareVersions makes the call that the plan asks for. It returns nil if the plan's versions may be sent.
func (r *reconciler) prepareVersions(ctx context.Context, p *pass, session *omni.Session, cluster upgrade.Cluster, plan upgrade.Plan) error {
	stored := p.remote.exists && rememberFirstVersions(p.controlPlane, cluster)
	switch hold := whyNotSteer(p); {
	case plan.Action == upgrade.Rest || plan.Waiting != "":
		return nil
	case hold != nil:
		return hold
	case !stored:
		return progress.Waitf(controlplanev1.UpgradingReason, "noting the versions that the cluster starts from").RetryAfter(staleRetry)
	case plan.Action == upgrade.CheckAndSend:
		return r.preCheck(ctx, p, session, plan.Next.Kubernetes)
	case plan.Action == upgrade.SyncManifests:
		return r.syncManifests(ctx, p, session, cluster.Sent)
	default:
		return nil
	}
}

func (r *reconciler) preCheck(ctx context.Context, p *pass, session *omni.Session, version string) error {
	err := r.memoryOf(p.controlPlane).preCheck.get(version, p, func() error { return session.PreCheck(ctx, p.owner.Cluster, version) })
	if errors.Is(err, omni.ErrBusy) {
		return progress.Waitf(controlplanev1.UpgradingReason, "%s", omni.Words(err)).RetryAfter(staleRetry)
	}
	if err != nil {
		return progress.Waitf(controlplanev1.PreChecksFailedReason,
			"Omni's pre-checks for Kubernetes %s fail, and are repeated every minute: %s", version, p.sources.safeToQuote(err.Error(), withheldError)).RetryAfter(upgradeRetry)
	}
	return nil
}

func (r *reconciler) syncManifests(ctx context.Context, p *pass, session *omni.Session, versions upgrade.Versions) error {
	if !p.remote.apiReady {
		return progress.Waitf(controlplanev1.UpgradingReason, "waiting for the Kubernetes API, to sync the bootstrap manifests")
	}
	err := r.memoryOf(p.controlPlane).manifestSync.get(manifestsRecord(versions), p, func() error {
		err := session.SyncBootstrapManifests(ctx, p.owner.Cluster)
		if err == nil {
			r.events.Eventf(p.controlPlane, nil, corev1.EventTypeNormal, "Upgraded", "Upgrade",
				"Synced the bootstrap manifests for Kubernetes %s on Talos %s", versions.Kubernetes, versions.Talos)
		}
		return err
	})
	if err != nil {
		return progress.Waitf(controlplanev1.ManifestSyncFailedReason,
			"Omni could not sync the bootstrap manifests, and is asked again every minute: %s", p.sources.safeToQuote(err.Error(), withheldError)).RetryAfter(upgradeRetry)
	}
	metav1.SetMetaDataAnnotation(&p.controlPlane.ObjectMeta, controlplanev1.BootstrapManifestsAnnotation, manifestsRecord(versions))
	return progress.Waitf(controlplanev1.UpgradingReason, "the bootstrap manifests are synced").RetryAfter(staleRetry)
}

// holdNewcomers keeps out of the template the machines that Omni would start at the wrong version.
func holdNewcomers(p *pass, cluster upgrade.Cluster) {
	for i, step := range p.steps {
		if step.Action != membership.Render || step.Machine.InSet {
			continue
		}
		if why := cluster.WhyNotAdmit(pinOf(p, step.Machine.Name, false), p.versions); why != "" {
			p.steps[i].Action, p.steps[i].Waiting = membership.Leave, why
		}
	}
}

// answer is what Omni last said to a costly question.
type answer struct {
	question   string
	generation int64
	at         time.Time
	err        error
}

// get asks only if the answer is old, was to another question, or is a failure from before an edit of the spec.
func (a *answer) get(question string, p *pass, ask func() error) error {
	now, generation := p.members.Now, p.controlPlane.Generation
	if a.question != question || errors.Is(a.err, omni.ErrBusy) || now.Sub(a.at) >= upgradeRetry || (a.err != nil && a.generation != generation) {
		*a = answer{question: question, generation: generation, at: now, err: ask()}
	}
	return a.err
}
