package up

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/omnebula/omnebula/internal/doctor"
	"github.com/omnebula/omnebula/internal/install"
	"github.com/omnebula/omnebula/internal/seed"
)

// check leaves the push, its one write, for last.
func (w *workflow) check(ctx context.Context) error {
	if err := w.checkKubeconfigPath(nil); err != nil {
		return err
	}
	if !w.NoPivot {
		warning, err := canHostControllers(w.documents, w.Input.Name)
		if err != nil {
			return err
		}
		if warning != "" {
			w.reporter.Note(warning)
		}
	}
	if w.digest != w.journal.Applied {
		if err := w.askDoctor(ctx); err != nil {
			return err
		}
	}
	if len(w.journal.Made) == 0 {
		if err := w.checkNameFree(ctx); err != nil {
			return err
		}
	}
	if err := w.makePlan(ctx); err != nil {
		return err
	}
	if w.Seed != nil && w.digest != w.journal.Applied {
		if _, _, err := w.sortOut(ctx); err != nil {
			return err
		}
	}
	if w.Plan != nil {
		return nil
	}
	// A bundle may hold the nodes' own images too. The providers' are pulled only once they go into the cluster.
	if err := w.plan.Push(ctx, w.waiting); err != nil || w.NoPivot {
		return err
	}
	return w.plan.CheckImages(ctx, w.documents, w.waiting)
}

func (w *workflow) askDoctor(ctx context.Context) error {
	objects, err := doctor.FromDocuments(w.documents, w.Input.Namespace)
	if err != nil {
		return err
	}
	w.waiting("the back ends to answer")
	var failures []string
	for _, result := range doctor.Run(ctx, objects, doctor.Options{}).Results {
		text := fmt.Sprintf("%s: %s: %s\n  fix: %s", result.Subject, result.Check, result.Message, result.Fix)
		switch {
		case result.Status == doctor.Fail && !slices.Contains(w.IgnoredChecks, result.Check):
			failures = append(failures, text)
		case result.Status == doctor.Fail || result.Status == doctor.Warn:
			w.reporter.Note(text)
		}
	}
	if len(failures) > 0 {
		return fmt.Errorf("the cluster cannot be made:\n%s", strings.Join(failures, "\n"))
	}
	return nil
}

func (w *workflow) makePlan(ctx context.Context) error {
	if w.Seed != nil {
		if err := w.connectExisting(ctx); err != nil {
			return err
		}
	}
	plan, err := w.basePlan(ctx)
	if err != nil {
		return err
	}
	plan, w.documents, err = plan.WithProviders(w.documents)
	if w.plan = &plan; err == nil && w.Seed == nil {
		return seed.CheckVersions(plan)
	}
	return err
}

func (w *workflow) basePlan(ctx context.Context) (install.Plan, error) {
	switch {
	case w.Plan != nil:
		return *w.Plan, nil
	case w.Seed == nil:
		return install.Default(ctx, w.Install)
	}
	plan, err := install.Read(ctx, *w.Seed, w.Install)
	if errors.Is(err, install.ErrNoProviders) {
		err = fmt.Errorf("%s: %w; install them there, or use --seed local", w.Seed, err)
	}
	return plan, err
}
