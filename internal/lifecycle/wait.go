package lifecycle

import (
	"cmp"
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/omnebula/omnebula/internal/clusterstate"
	"github.com/omnebula/omnebula/internal/record"
)

// Progress is how far a change has come.
type Progress struct {
	State   record.State `json:"state"`
	Message string       `json:"message" doc:"What is being waited for, on one line."`
}

// patience is how long a failure must last to end a wait, since controllers retry.
type patience struct {
	// fresh is for a failure that appears during the wait.
	fresh time.Duration
	// standing is for one that was there from the start, which the change may be about to mend.
	standing time.Duration
}

var defaultPatience = patience{fresh: 10 * time.Second, standing: time.Minute}

// Wait returns once an applied plan has had its effect. It tells report, which may be nil, of each change on the way.
// It outlasts an API server that does not answer for a while. The change goes on if Wait gives up.
func (s *Service) Wait(ctx context.Context, p *Plan, report func(Progress)) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	w := &waiter{cluster: p.Cluster, goal: p.goal, patience: s.patience}
	if w.goal == nil {
		w.goal = &goal{}
	}
	var reported Progress
	for changes := s.Changes(ctx, p.Cluster.Namespace, p.Cluster.Name); ; {
		select {
		case <-changes:
		case <-w.patienceEnds():
		}
		detail, err := s.look(ctx, p.Cluster)
		if ctx.Err() != nil {
			return w.interrupted(context.Cause(ctx))
		}
		if err == nil {
			if done, err := w.see(detail, time.Now()); done {
				return err
			}
		} else if err = fromAPI(err); ReasonOf(err) != "" {
			return err
		} else {
			w.progress.Message, w.giveUpAt = "no answer from the management cluster: "+err.Error(), time.Time{}
		}
		if report != nil && w.progress != reported {
			reported = w.progress
			report(reported)
		}
	}
}

// lookLimit ends a look at a server that has stopped answering.
const lookLimit = time.Minute

// look returns nil if the cluster has gone.
func (s *Service) look(ctx context.Context, ref Ref) (*clusterstate.Detail, error) {
	ctx, cancel := context.WithTimeout(ctx, lookLimit)
	defer cancel()
	detail, err := clusterstate.Get(ctx, s.client, ref.key())
	if err != nil && !apierrors.IsNotFound(err) {
		return nil, err
	}
	// Read last, so that the detail cannot be a namesake's.
	cluster := &clusterv1.Cluster{}
	switch again := s.client.Get(ctx, ref.key(), cluster); {
	case apierrors.IsNotFound(again), again == nil && ref.UID != "" && cluster.UID != ref.UID:
		return nil, nil
	case again != nil:
		return nil, again
	}
	return detail, err
}

// waiter judges what Wait sees.
type waiter struct {
	cluster  Ref
	goal     *goal
	patience patience

	progress Progress
	looked   bool
	// giveUpAt is set while the cluster is in a state of failure, or the goal is missed.
	giveUpAt time.Time
}

// see takes nil for a cluster that has gone.
func (w *waiter) see(detail *clusterstate.Detail, now time.Time) (done bool, _ error) {
	switch {
	case detail == nil && w.goal.gone:
		return true, nil
	case detail == nil, !w.goal.gone && (detail.State == record.Deprovisioning || detail.State == record.DeprovisioningFailure):
		return true, &Error{Reason: Failed, Message: fmt.Sprintf("cluster %s was deleted meanwhile", w.cluster)}
	case w.goal.reached(detail):
		return true, nil
	}
	w.progress = Progress{State: detail.State, Message: describeProgress(detail)}
	missed := w.goal.whyMissed(detail)
	switch {
	case missed == "" && !w.goal.failed(detail):
		w.giveUpAt = time.Time{}
	case missed == "" && !w.looked:
		w.giveUpAt = now.Add(w.patience.standing)
	case w.giveUpAt.IsZero():
		w.giveUpAt = now.Add(w.patience.fresh)
	case !now.Before(w.giveUpAt):
		return true, &Error{Reason: Failed, Message: fmt.Sprintf("cluster %s is in state %s: %s", w.cluster, detail.State, cmp.Or(missed, w.progress.Message))}
	}
	w.looked = true
	return false, nil
}

func (w *waiter) patienceEnds() <-chan time.Time {
	if w.giveUpAt.IsZero() {
		return nil
	}
	return time.After(time.Until(w.giveUpAt))
}

func (w *waiter) interrupted(cause error) error {
	if w.progress.Message == "" {
		return fmt.Errorf("%w while waiting for cluster %s; the change goes on", cause, w.cluster)
	}
	return fmt.Errorf("%w while waiting for cluster %s (%s); the change goes on", cause, w.cluster, w.progress.Message)
}

func describeProgress(detail *clusterstate.Detail) string {
	text := fmt.Sprintf("control plane %d/%d ready", detail.ControlPlane.Ready, detail.ControlPlane.Wanted)
	if detail.Workers != (clusterstate.Count{}) {
		text += fmt.Sprintf(", workers %d/%d", detail.Workers.Ready, detail.Workers.Wanted)
	}
	switch {
	case detail.Paused:
		return text + "; the cluster is paused"
	case detail.Blocker != nil:
		return text + "; " + detail.Blocker.String()
	}
	return text
}
