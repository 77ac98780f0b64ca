package helm

import (
	"context"
	"errors"
	"fmt"

	"helm.sh/helm/v4/pkg/action"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/kube"
	"k8s.io/apimachinery/pkg/runtime"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/internal/chart"
	"github.com/omnebula/omnebula/internal/progress"
)

// deploy installs or upgrades, as the note says.
func (s *session) deploy(ctx context.Context, h history, next note, content Content) error {
	archive, err := content.Fetch(ctx, content.Chart)
	if err != nil {
		return err
	}
	crds, err := archive.Check(content.Values.Tree)
	if err != nil {
		return progress.Waitf(addonsv1.InvalidValuesReason, "%s", oneLine(content.Values.Redact(err.Error())))
	}
	loaded, err := archive.Load()
	if err != nil {
		return err
	}
	if content.LiteralValues {
		if err := chart.CheckLiteral(loaded, content.Values.Tree); err != nil {
			return progress.Waitf(addonsv1.InvalidValuesReason, "%s", oneLine(err.Error()))
		}
	}
	if err := s.prepareNamespace(ctx, content.CreateNamespace); err != nil {
		return err
	}

	values := runtime.DeepCopyJSON(content.Values.Tree)
	op, failed := s.upgrade(loaded, values), addonsv1.UpgradeFailedReason
	if next.operation == install {
		op, failed = s.install(loaded, values, len(h) > 0), addonsv1.InstallFailedReason
	}
	op.note = next
	if err = s.applyCRDs(ctx, crds); err != nil {
		err = rejection{err}
	} else {
		err = s.perform(ctx, h, op)
	}
	if errors.As(err, new(rejection)) {
		return progress.Waitf(failed, "the %s cannot begin: %s", next.operation, oneLine(content.Values.Redact(err.Error()))).RetryAfter(lookAgain)
	}
	return err
}

// In both operations, the schema has been checked and the CRDs applied by us, and the API server validates each
// object strictly, which spares the download of its OpenAPI documents.

func (s *session) install(loaded *helmchart.Chart, values map[string]any, again bool) operation {
	return operation{
		doing: progress.Waitf(addonsv1.InstallingReason, "installing %s %s as %s", loaded.Name(), loaded.Metadata.Version, s.Release),
		run: func(configuration *action.Configuration, waits []kube.WaitOption) error {
			a := action.NewInstall(configuration)
			a.ReleaseName, a.Namespace, a.Replace = s.Name, s.Namespace, again
			a.ServerSideApply, a.ForceConflicts = true, true
			a.SkipCRDs, a.SkipSchemaValidation, a.DisableOpenAPIValidation = true, true, true
			a.WaitStrategy, a.WaitOptions, a.WaitForJobs = s.waitStrategy(), waits, s.Options.WaitForJobs
			a.Timeout, a.DisableHooks = s.Options.Timeout, s.Options.DisableHooks
			_, err := a.Run(loaded, values)
			return err
		},
	}
}

func (s *session) upgrade(loaded *helmchart.Chart, values map[string]any) operation {
	return operation{
		doing: progress.Waitf(addonsv1.UpgradingReason, "upgrading %s to %s %s", s.Release, loaded.Name(), loaded.Metadata.Version),
		run: func(configuration *action.Configuration, waits []kube.WaitOption) error {
			a := action.NewUpgrade(configuration)
			// Without ResetValues, removing the last value would keep them all.
			a.Namespace, a.MaxHistory, a.ResetValues = s.Namespace, s.Options.HistoryLimit, true
			a.ServerSideApply, a.ForceConflicts = "true", true
			a.SkipSchemaValidation, a.DisableOpenAPIValidation = true, true
			a.WaitStrategy, a.WaitOptions, a.WaitForJobs = s.waitStrategy(), waits, s.Options.WaitForJobs
			a.Timeout, a.DisableHooks = s.Options.Timeout, s.Options.DisableHooks
			_, err := a.Run(s.Name, loaded, values)
			return err
		},
	}
}

// rollBack is a step of its own, and not Helm's option, so that it also follows a crash.
func (s *session) rollBack(ctx context.Context, h history, next note, content Content) error {
	failed, err := s.load(h.latest())
	if err != nil {
		return err
	}
	good, err := s.load(h.base())
	if err != nil {
		return err
	}
	if err := s.refuseTaking(ctx, good); err != nil {
		return progress.Waitf(addonsv1.UpgradeFailedReason, "the upgrade failed and cannot be rolled back; change the chart or the values, "+
			"or set options.rollbackOnFailure to false: %s", oneLine(content.Values.Redact(err.Error()))).RetryAfter(lookAgain)
	}
	return s.perform(ctx, h, operation{
		note:  next,
		doing: progress.Waitf(addonsv1.RollingBackReason, "the upgrade failed; rolling %s back to revision %d", s.Release, good.Version),
		// The history limit may soon drop the revision that failed.
		description: fmt.Sprintf("Rollback to %d, as upgrade %q failed: %s", good.Version, s.Name, causeOf(failed)),
		run: func(configuration *action.Configuration, waits []kube.WaitOption) error {
			a := action.NewRollback(configuration)
			a.Version, a.MaxHistory = good.Version, s.Options.HistoryLimit
			a.ServerSideApply, a.ForceConflicts = "true", true
			a.WaitStrategy, a.WaitOptions, a.WaitForJobs = s.waitStrategy(), waits, s.Options.WaitForJobs
			a.Timeout, a.DisableHooks = s.Options.Timeout, s.Options.DisableHooks
			return a.Run(s.Name)
		},
	})
}
