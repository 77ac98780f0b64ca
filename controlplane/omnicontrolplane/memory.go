package omnicontrolplane

import (
	"cmp"
	"context"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/controlplane/membership"
	"github.com/omnebula/omnebula/internal/omni"
	"github.com/omnebula/omnebula/internal/omnitemplate"
	"github.com/omnebula/omnebula/internal/progress"
	"github.com/omnebula/omnebula/internal/renewal"
)

const (
	defaultSyncInterval = 10 * time.Minute
	// refusalRetry is how long Omni's "no" stands before the same write is tried again.
	refusalRetry = 15 * time.Second
)

// memory saves work between the passes of one control plane. Losing it can only put a step off.
type memory struct {
	verifiedAt time.Time

	// wipes holds, by machine ID, when its wipe was first seen.
	wipes map[string]time.Time

	compiler     omnitemplate.Compiler
	templateHash string

	// refusals holds, by change, what Omni last answered to it.
	refusals map[string]refusal
	// tokens spaces out the requests for a kubeconfig.
	tokens renewal.Pace
	// creation is the last failure to create a Machine.
	creation refusal

	preCheck, manifestSync answer
	// nodeMatch is the last failure to give adopted Nodes their providerID.
	nodeMatch refusal
	// retry is the Cluster's retry annotation as last seen.
	retry string
}

type refusal struct {
	words string
	at    time.Time
}

func (f refusal) stands(now time.Time) bool { return now.Sub(f.at) < refusalRetry }

func (r *reconciler) memoryOf(controlPlane *controlplanev1.OmniControlPlane) *memory {
	stored, _ := r.memories.LoadOrStore(client.ObjectKeyFromObject(controlPlane), &memory{verifiedAt: r.clock.Now(), refusals: map[string]refusal{}})
	return stored.(*memory)
}

// compile also forgets what Omni refused of another template.
func (m *memory) compile(cluster omnitemplate.Cluster) (omnitemplate.Compiled, error) {
	template, err := m.compiler.Compile(cluster)
	if err == nil && template.Hash != m.templateHash {
		m.templateHash = template.Hash
		clear(m.refusals)
	}
	return template, err
}

// timeWipes starts a machine's time-out when Omni can begin to wipe it, however long it was held before.
func (m *memory) timeWipes(cluster membership.Cluster) {
	wipes := map[string]time.Time{}
	for i := range cluster.Machines {
		if machine := &cluster.Machines[i]; machine.Drained && (!machine.InSet || cluster.TearingDown) {
			machine.WipingSince = cmp.Or(m.wipes[machine.ID], cluster.Now)
			wipes[machine.ID] = machine.WipingSince
		}
	}
	m.wipes = wipes
}

// verify is the backstop behind the watches: once per sync interval it reads the cluster from Omni itself.
func (r *reconciler) verify(ctx context.Context, p *pass, session *omni.Session) error {
	interval, remembered := defaultSyncInterval, r.memoryOf(p.controlPlane)
	if set := p.controlPlane.Spec.SyncInterval; set != nil {
		interval = set.Duration
	}
	if r.clock.Since(remembered.verifiedAt) >= interval {
		if err := session.Verify(ctx, p.controlPlane.Spec.OmniClusterName, omnitemplate.Kinds); err != nil {
			return err
		}
		remembered.verifiedAt = r.clock.Now()
	}
	return lookAgainAt(remembered.verifiedAt.Add(interval), r.clock.Now())
}

// nextDeadline schedules a pass for when a wipe times out or a rollout falls due.
func nextDeadline(p *pass) error {
	var soonest time.Time
	consider := func(deadline time.Time) {
		if deadline.After(p.members.Now) && (soonest.IsZero() || deadline.Before(soonest)) {
			soonest = deadline
		}
	}
	consider(p.controlPlane.Spec.Rollout.After.Time)
	for _, step := range p.steps {
		consider(step.Deadline)
	}
	if soonest.IsZero() {
		return nil
	}
	return lookAgainAt(soonest, p.members.Now)
}

func lookAgainAt(deadline, now time.Time) error {
	return &progress.Wait{Retry: max(deadline.Sub(now), time.Second)}
}
