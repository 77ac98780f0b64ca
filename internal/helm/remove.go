package helm

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/kube"
	"helm.sh/helm/v4/pkg/release/common"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/internal/chart"
	"github.com/omnebula/omnebula/internal/progress"
)

const goneRetry = 2 * time.Second

// Uninstall removes the release if it has our mark. The history goes last, so that any step can be repeated.
func (r *Release) Uninstall(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	h, err := r.history(ctx)
	if err != nil || len(h) == 0 || h.latest().mark != r.Mark {
		return err
	}
	s, err := r.open(ctx)
	if err != nil {
		return err
	}
	if h.latest().status != common.StatusUninstalled {
		if err := s.uninstall(ctx, h.latest()); err != nil {
			return err
		}
	}
	// Helm deletes only the latest revision's objects, and calls a release uninstalled even if they do not go.
	objects, err := s.inventoryOf(h...)
	if err != nil {
		return err
	}
	left, err := s.sweep(ctx, objects)
	if err != nil {
		return err
	}
	if len(left) > 0 && r.Options.Wait {
		return progress.Waitf(addonsv1.RemovingReason, "waiting for %s to go; see the finalizers, or set deletionPolicy to Orphan", progress.List(left)).RetryAfter(goneRetry)
	}
	for _, old := range h {
		if err := r.Cluster.Client.Delete(ctx, r.secretOf(old)); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("deleting revision %d of %s: %w", old.number, r, err)
		}
	}
	return nil
}

func (s *session) uninstall(ctx context.Context, latest revision) error {
	record, err := s.load(latest)
	if err != nil {
		return err
	}
	if err := s.Announce(ctx, progress.Waitf(addonsv1.RemovingReason, "uninstalling %s", s.Release)); err != nil {
		return err
	}
	configuration := s.configuration(s.secrets)
	deleter := &deletingClient{sessionClient: sessionClient{configuration.KubeClient.(*kube.Client), ctx, s}}
	configuration.KubeClient = deleter
	a := action.NewUninstall(configuration)
	a.KeepHistory, a.Timeout, a.DisableHooks = true, s.Options.Timeout, s.Options.DisableHooks
	a.WaitStrategy, a.WaitOptions = s.waitStrategy(), []kube.WaitOption{kube.WithWaitContext(ctx)}
	_, err = a.Run(s.Name)
	if err == nil || ctx.Err() != nil {
		return context.Cause(ctx)
	}
	cause := oneLine(chart.RedactAll(record.Config, errors.Join(err, deleter.failures).Error()))
	if h, err := s.history(ctx); err == nil && h.latest().status == common.StatusUninstalled {
		ctrl.LoggerFrom(ctx).Info("Helm uninstalled the release with errors", "release", s.Name, "cause", cause)
		return nil
	}
	return progress.Waitf(addonsv1.UninstallFailedReason, "%s cannot be uninstalled; to get past that, set options.disableHooks, or deletionPolicy to Orphan: %s",
		s.Release, cause).RetryAfter(lookAgain)
}

// Orphan takes our labels from the release, and leaves all else. The latest revision, which decides whose the
// release is, comes last.
func (r *Release) Orphan(ctx context.Context) error {
	h, err := r.history(ctx)
	if err != nil {
		return err
	}
	removed := map[string]*string{interruptedLabel: nil}
	for label := range (note{}).labels("") {
		removed[label] = nil
	}
	patch, err := json.Marshal(map[string]map[string]map[string]*string{"metadata": {"labels": removed}})
	if err != nil {
		return err
	}
	for _, marked := range h {
		if marked.mark != r.Mark {
			continue
		}
		if err := r.Cluster.Client.Patch(ctx, r.secretOf(marked), client.RawPatch(types.MergePatchType, patch)); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("removing the mark from revision %d of %s: %w", marked.number, r, err)
		}
	}
	return nil
}

func (r *Release) secretOf(stored revision) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: r.Namespace, Name: stored.secret}}
}
