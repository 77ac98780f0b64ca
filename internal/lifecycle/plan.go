package lifecycle

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
)

// Plan is a change that has been checked and not yet made.
type Plan struct {
	Cluster     Ref      `json:"cluster" doc:"The cluster that the plan is about. A new one gets its UID when the plan is applied."`
	Summary     string   `json:"summary" doc:"What will happen, in one sentence."`
	Effects     []string `json:"effects,omitempty" doc:"The details, a sentence or two each."`
	Warnings    []string `json:"warnings,omitempty" doc:"What may undo or delay the change."`
	Destructive bool     `json:"destructive" doc:"Whether machines or data are destroyed, so that the user should confirm."`
	Unchanged   bool     `json:"unchanged" doc:"Whether everything is as asked already, so that applying writes nothing."`
	Manifests   string   `json:"manifests,omitempty" doc:"The changed objects as they will be, as YAML fit for Git. Empty where objects are only deleted."`
	Fingerprint string   `json:"fingerprint" doc:"Stands for the cluster's identity and for what will happen. Send it with the change to have that refused if either has changed."`

	// check, if set, has the API server try the change without making it.
	check func(context.Context) error
	// write makes the change. It fails with the API's conflict if what the plan rests on has changed.
	write func(context.Context) error
	// essence, if set, is what the user agrees to in place of Effects, which may hold a count that moves by itself.
	essence []string
	// goal is what Wait waits for. If it is nil, that is a running cluster.
	goal   *goal
	replan planner
}

type planner func(context.Context) (*Plan, error)

// newPlan runs the planner, and keeps it so that Apply can decide again.
func newPlan(ctx context.Context, plan planner) (*Plan, error) {
	p, err := plan.run(ctx)
	if err == nil && p.check != nil && !p.Unchanged {
		err = fromAPI(p.check(ctx))
	}
	if err != nil {
		return nil, err
	}
	return p, nil
}

func (plan planner) run(ctx context.Context) (*Plan, error) {
	p, err := plan(ctx)
	if err != nil {
		return nil, fromAPI(err)
	}
	if p.essence == nil {
		p.essence = p.Effects
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q %t", p.Cluster, p.Cluster.UID, p.Summary, p.essence, p.Destructive))
	p.Fingerprint, p.replan = "v1-"+hex.EncodeToString(sum[:16]), plan
	return p, nil
}

// Confirm returns a Conflict unless this is the plan with that fingerprint. An empty one confirms any plan.
func (p *Plan) Confirm(fingerprint string) error {
	if fingerprint != "" && fingerprint != p.Fingerprint {
		return conflict("%s has changed since the plan was made, so nothing was done: look at it and try again", p.Cluster)
	}
	return nil
}

var conflictBackoff = wait.Backoff{Duration: 10 * time.Millisecond, Factor: 1.4, Jitter: 1, Steps: 15}

// Apply makes the change. The user may have taken long to answer, so it plans again first, and again after each
// concurrent edit. It goes on only while the same would still happen.
func (s *Service) Apply(ctx context.Context, p *Plan) error {
	if p.Unchanged {
		return nil
	}
	for backoff := conflictBackoff; ; {
		fresh, err := p.replan.run(ctx)
		if err != nil {
			return err
		}
		if fresh.Unchanged && fresh.Cluster == p.Cluster {
			return nil
		}
		if err := fresh.Confirm(p.Fingerprint); err != nil {
			return err
		}
		if err = fresh.write(ctx); !apierrors.IsConflict(err) || backoff.Steps == 0 {
			p.Cluster, p.goal = fresh.Cluster, fresh.goal
			return fromAPI(err)
		}
		if !sleep(ctx, backoff.Step()) {
			return context.Cause(ctx)
		}
	}
}
