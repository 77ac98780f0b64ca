package console

import (
	"context"
	"fmt"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/omnebula/omnebula/internal/lifecycle"
)

// ChangeOptions are the parameters of every change. Like the other parts of inputs, it is exported for huma's reflection.
type ChangeOptions struct {
	DryRun      bool   `query:"dryRun" doc:"Check the change and return its plan, but do nothing."`
	Fingerprint string `query:"fingerprint" maxLength:"128" doc:"That of a dry run's plan. The change is refused if its plan is now another."`
	Confirm     string `query:"confirm" maxLength:"253" doc:"The name of the cluster or the service. A destructive change needs this or a fingerprint."`
}

func (o ChangeOptions) options() ChangeOptions { return o }

// Change is the answer to a change, or to its dry run.
type Change struct {
	lifecycle.Plan
	Applied bool `json:"applied" doc:"False for a dry run. The work itself goes on after the answer: follow the state."`
}

// change adds a route that plans, and then applies unless it is a dry run.
func change[In interface{ options() ChangeOptions }](api routes, op huma.Operation, plan func(context.Context, *caller, *In) (*lifecycle.Plan, error)) {
	private(api, op, func(ctx context.Context, c *caller, in *In) (Change, error) {
		options := (*in).options()
		planned, err := plan(ctx, c, in)
		if err == nil && !options.DryRun {
			if err = options.agreeTo(planned); err == nil {
				err = apply(ctx, c, planned)
			}
		}
		if err != nil {
			return Change{}, err
		}
		return Change{Plan: *planned, Applied: !options.DryRun}, nil
	})
}

// apply outlives the request, so that a closed tab does not leave a change of several writes half made.
func apply(ctx context.Context, c *caller, plan *lifecycle.Plan) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), requestTimeout)
	defer cancel()
	return c.Apply(ctx, plan)
}

func (o ChangeOptions) agreeTo(plan *lifecycle.Plan) error {
	name := plan.Cluster.Name
	var detail string
	switch {
	case o.Confirm != "" && o.Confirm != name:
		detail = fmt.Sprintf("nothing was done, as confirm names %q and not %q", o.Confirm, name)
	case plan.Destructive && o.Confirm == "" && o.Fingerprint == "":
		detail = fmt.Sprintf("nothing was done, as this destroys something: add confirm=%s, or the fingerprint of a dry run. %s", name, plan.Summary)
	default:
		return plan.Confirm(o.Fingerprint)
	}
	problem := newProblem(http.StatusConflict, detail)
	problem.Field, problem.Valid = "confirm", []string{name}
	return problem
}

// creation, edit and deletion are the inputs of changes.
type (
	creation[T any] struct {
		InNamespace
		ChangeOptions
		Body T
	}
	edit[T any] struct {
		Named
		ChangeOptions
		Body T
	}
	deletion struct {
		Named
		ChangeOptions
	}
)
