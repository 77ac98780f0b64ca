// Package kubeconfigexport reconciles KubeconfigExports.
package kubeconfigexport

import (
	"context"
	"sync"

	"k8s.io/client-go/tools/events"
	"k8s.io/utils/clock"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/internal/apiobject"
	"github.com/omnebula/omnebula/internal/connection"
	"github.com/omnebula/omnebula/internal/ownership"
	"github.com/omnebula/omnebula/internal/progress"
	"github.com/omnebula/omnebula/internal/provider"
)

type reconciler struct {
	client  client.Client
	live    client.Reader
	secrets *connection.SecretReader
	events  events.EventRecorder
	backEnd *backEnd
	clock   clock.PassiveClock
	options provider.Options

	// paces holds a *renewal.Pace per export.
	paces sync.Map
}

// Reconcile implements reconcile.Reconciler.
func (r *reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	export := &addonsv1.KubeconfigExport{}
	if err := r.client.Get(ctx, req.NamespacedName, export); err != nil {
		r.paces.Delete(req.NamespacedName)
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if !r.options.Watches(export) {
		return ctrl.Result{}, nil
	}
	cluster, err := apiobject.Find[clusterv1.Cluster](ctx, r.client, export.Namespace, export.Spec.ClusterRef.Name)
	if err != nil {
		return ctrl.Result{}, err
	}
	before := export.DeepCopy()
	if stop, err := ownership.HandsOff(ctx, r.client, cluster, export); stop {
		return progress.Result(progress.IgnoreGone(err))
	}
	if !export.DeletionTimestamp.IsZero() {
		return progress.Result(r.finalize(ctx, export))
	}
	if changed, err := r.claim(ctx, export); changed {
		return progress.Result(err)
	}

	next, outcome := r.keepSecret(ctx, export, cluster)
	progress.Report(export, clusterv1.ReadyCondition, addonsv1.TokenIssuedReason, outcome)
	export.Status.ObservedGeneration = export.Generation
	return progress.Result(outcome, &progress.Wait{Retry: next}, progress.Save(ctx, r.client, before, export))
}

// claim stores the finalizer and the owner ID before there is a Secret. The write brings on the next pass.
func (r *reconciler) claim(ctx context.Context, export *addonsv1.KubeconfigExport) (changed bool, err error) {
	before := export.DeepCopy()
	changed = controllerutil.AddFinalizer(export, addonsv1.KubeconfigExportFinalizer)
	if export.Spec.OwnerID == "" {
		export.Spec.OwnerID, changed = ownership.NewID(), true
	}
	if !changed {
		return false, nil
	}
	return true, r.patchLocked(ctx, before, export)
}

// finalize needs neither Omni nor the cluster: there is no token to give back.
func (r *reconciler) finalize(ctx context.Context, export *addonsv1.KubeconfigExport) error {
	before := export.DeepCopy()
	if !controllerutil.RemoveFinalizer(export, addonsv1.KubeconfigExportFinalizer) {
		return nil
	}
	if err := r.letGoOfSecret(ctx, export); err != nil {
		return err
	}
	return r.patchLocked(ctx, before, export)
}

func (r *reconciler) patchLocked(ctx context.Context, before, after *addonsv1.KubeconfigExport) error {
	return client.IgnoreNotFound(r.client.Patch(ctx, after, apiobject.LockedTo(before)))
}
