// Package omniconfig reconciles OmniConfigs: it writes a machine's join data, records which Omni machine
// it became, and unregisters that machine once it has been destroyed.
package omniconfig

import (
	"context"
	"errors"

	"k8s.io/client-go/tools/events"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/controllers/external"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	bootstrapv1 "github.com/omnebula/omnebula/api/bootstrap/v1alpha1"
	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/internal/apiobject"
	"github.com/omnebula/omnebula/internal/connection"
	"github.com/omnebula/omnebula/internal/omni"
	"github.com/omnebula/omnebula/internal/ownership"
	"github.com/omnebula/omnebula/internal/progress"
	"github.com/omnebula/omnebula/internal/provider"
)

type reconciler struct {
	client         client.Client
	writes         *provider.OwnWrites
	cache, live    client.Reader
	secrets        *connection.SecretReader
	events         events.EventRecorder
	pool           *omni.Pool
	infrastructure *external.ObjectTracker
	options        provider.Options
}

// relatives are the objects around an OmniConfig. Each is nil if it does not exist.
type relatives struct {
	machine      *clusterv1.Machine
	cluster      *clusterv1.Cluster
	controlPlane *controlplanev1.OmniControlPlane
}

// Reconcile implements reconcile.Reconciler.
func (r *reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	config := &bootstrapv1.OmniConfig{}
	if err := r.client.Get(ctx, req.NamespacedName, config); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if !r.options.Watches(config) {
		return ctrl.Result{}, nil
	}
	if r.writes.Behind(config) {
		return provider.AwaitCache, nil
	}
	around, err := r.relativesOf(ctx, config)
	if err != nil {
		return ctrl.Result{}, err
	}
	deleting := !config.DeletionTimestamp.IsZero()
	if deleting && !controllerutil.ContainsFinalizer(config, bootstrapv1.OmniConfigFinalizer) {
		return ctrl.Result{}, nil
	}
	if !deleting && (around.machine == nil || around.cluster == nil) {
		return ctrl.Result{}, nil
	}
	before := config.DeepCopy()
	handsOff := ownership.HandsOff
	if !controllerutil.ContainsFinalizer(config, bootstrapv1.OmniConfigFinalizer) {
		handsOff = ownership.HandsOffAtFirst // Only a deletion changes Omni.
	}
	if stop, err := handsOff(ctx, r.client, around.cluster, config); stop {
		return progress.Result(err)
	}
	if unclaimed := config.DeepCopy(); controllerutil.AddFinalizer(config, bootstrapv1.OmniConfigFinalizer) {
		if err := r.client.Patch(ctx, config, apiobject.LockedTo(unclaimed)); err != nil {
			return progress.Result(client.IgnoreNotFound(err))
		}
		before = config.DeepCopy()
		ownership.ReportNotPaused(config)
	}

	recordControlPlane(config, around.controlPlane)
	identified := r.identify(ctx, config, around.machine)
	var outcome error
	switch wait := progress.AsWait(identified); {
	case progress.IgnoreWait(identified) != nil || (wait != nil && wait.Reason != ""):
		outcome = identified
	case deleting:
		outcome = r.finalize(ctx, config, around)
	default:
		outcome = r.publishData(ctx, config, around)
	}
	progress.Report(config, clusterv1.ReadyCondition, clusterv1.ReadyReason, outcome)

	saved := progress.Save(ctx, r.client, before, config)
	labelled := r.labelForMove(ctx, config.Namespace, tokenSource(config.Spec))
	return progress.Result(outcome, identified, labelled, saved)
}

func (r *reconciler) relativesOf(ctx context.Context, config *bootstrapv1.OmniConfig) (relatives, error) {
	cluster, err := ownership.ClusterOf(ctx, r.client, config)
	if err != nil {
		return relatives{}, err
	}
	around := relatives{cluster: cluster}
	var machineErr, controlPlaneErr error
	around.machine, machineErr = apiobject.Find[clusterv1.Machine](ctx, r.client, config.Namespace, machineNameOf(config))
	if around.machine == nil && machineErr == nil && !config.DeletionTimestamp.IsZero() {
		// A Machine that is really gone lets its machine be unregistered, so the cache is not believed.
		around.machine, machineErr = apiobject.Find[clusterv1.Machine](ctx, r.live, config.Namespace, machineNameOf(config))
	}
	if cluster != nil {
		around.controlPlane, controlPlaneErr = apiobject.Find[controlplanev1.OmniControlPlane](ctx, r.client, config.Namespace, controlplanev1.NameOfOmniControlPlane(cluster))
	}
	return around, errors.Join(machineErr, controlPlaneErr)
}

// recordControlPlane keeps what deletion needs to know, as the control plane may go first. Until it has
// claimed its name in Omni, both the name and the connection can still change.
func recordControlPlane(config *bootstrapv1.OmniConfig, controlPlane *controlplanev1.OmniControlPlane) {
	if controlPlane != nil && controlPlane.Spec.OwnerID != "" {
		config.Status.ConnectionName, config.Status.OmniClusterName = controlPlane.ConnectionName(), controlPlane.Spec.OmniClusterName
	}
}
