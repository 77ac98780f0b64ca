package omnicontrolplane

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/cosi-project/runtime/pkg/resource"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/utils/clock"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/controllers/external"
	"sigs.k8s.io/cluster-api/util/predicates"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	bootstrapv1 "github.com/omnebula/omnebula/api/bootstrap/v1alpha1"
	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/internal/connection"
	"github.com/omnebula/omnebula/internal/omni"
	"github.com/omnebula/omnebula/internal/omnitemplate"
	"github.com/omnebula/omnebula/internal/ownership"
	"github.com/omnebula/omnebula/internal/provider"
)

// +kubebuilder:rbac:groups=controlplane.cluster.x-k8s.io,resources=omnicontrolplanes,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=controlplane.cluster.x-k8s.io,resources=omnicontrolplanes/status,verbs=patch
// +kubebuilder:rbac:groups=controlplane.cluster.x-k8s.io,resources=omnicontrolplanes/finalizers,verbs=update
// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=clusters;machinedeployments,verbs=get;list;watch
// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=machines,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=machines/status,verbs=patch
// +kubebuilder:rbac:groups=bootstrap.cluster.x-k8s.io,resources=omniconfigs,verbs=get;list;watch;create;delete
// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=*,verbs=get;list;watch;create;delete
// +kubebuilder:rbac:groups=apiextensions.k8s.io,resources=customresourcedefinitions,verbs=get;list;watch
// +kubebuilder:rbac:groups="",resources=secrets,verbs=get;list;watch;create;update;delete
// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create;patch

// leastPause gathers the steps of a small cluster's machines, each of which would change the status.
const leastPause = 200 * time.Millisecond

const (
	// byCluster indexes Machines, MachineSets, MachineDeployments and OmniConfigs by their Cluster's name.
	byCluster = "omnicontrolplane.cluster"
	// bySubject indexes OmniControlPlanes and OmniConfigs by the subject under which Omni's changes are reported.
	bySubject = "omnicontrolplane.subject"
)

// Watched returns the Omni resources that the controller reads.
func Watched() []resource.Kind {
	return append(slices.Clone(omnitemplate.Kinds),
		omni.KindOf[*omnires.MachineStatus](),
		omni.KindOf[*omnires.ClusterMachine](),
		omni.KindOf[*omnires.ClusterMachineStatus](),
		omni.KindOf[*omnires.ClusterMachineIdentity](),
		omni.KindOf[*omnires.ClusterStatus](),
		omni.KindOf[*omnires.ClusterUUID](),
		omni.KindOf[*omnires.EtcdBackupStatus](),
		omni.KindOf[*omnires.EtcdManualBackup](),
		omni.KindOf[*omnires.ClusterBootstrapStatus](),
		omni.KindOf[*omnires.ControlPlaneStatus](),
		omni.KindOf[*omnires.KubernetesStatus](),
		omni.KindOf[*omnires.KubernetesUpgradeStatus](),
		omni.KindOf[*omnires.TalosUpgradeStatus](),
		omni.KindOf[*omnires.TalosVersion](),
	)
}

// Setup adds the controller to the manager.
func Setup(ctx context.Context, mgr ctrl.Manager, pool *omni.Pool, options provider.Options) error {
	writes := provider.TrackWrites(mgr.GetClient())
	r := &reconciler{
		client:     writes,
		writes:     writes,
		pace:       provider.Pace{Least: leastPause},
		live:       mgr.GetAPIReader(),
		secrets:    connection.NewSecretReader(mgr),
		configMaps: connection.NewConfigMapReader(mgr),
		events:     mgr.GetEventRecorder("omnicontrolplane"),
		pool:       pool,
		clock:      clock.RealClock{},
		options:    options,
	}
	if err := addIndexes(ctx, mgr.GetFieldIndexer()); err != nil {
		return err
	}
	ofItsCluster := handler.EnqueueRequestsFromMapFunc(r.controlPlaneOfObject)
	controller, err := ctrl.NewControllerManagedBy(mgr).
		For(&controlplanev1.OmniControlPlane{}, builder.WithPredicates(r.edits.recorder(), predicates.ResourceHasFilterLabel(mgr.GetScheme(), mgr.GetLogger(), options.WatchFilter))).
		WithOptions(r.pace.Apply(options.Controller())).
		Owns(&corev1.Secret{}, builder.OnlyMetadata).
		Watches(&clusterv1.Cluster{}, handler.EnqueueRequestsFromMapFunc(controlPlaneOfCluster), builder.WithPredicates(moreThanHistory)).
		Watches(&clusterv1.Machine{}, ofItsCluster).
		Watches(&clusterv1.MachineDeployment{}, ofItsCluster).
		Watches(&clusterv1.MachineSet{}, ofItsCluster, builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		Watches(&bootstrapv1.OmniConfig{}, ofItsCluster).
		WatchesMetadata(&corev1.ConfigMap{}, r.usersOfSource(omnitemplate.ConfigMapKind)).
		WatchesMetadata(&corev1.Secret{}, r.usersOfSource(omnitemplate.SecretKind)).
		WatchesRawSource(pool.Source(r.controlPlanesOfSubjects)).
		Build(r)
	r.templates = &external.ObjectTracker{Controller: controller, Cache: mgr.GetCache(), Scheme: mgr.GetScheme(), PredicateLogger: new(mgr.GetLogger())}
	return err
}

// moreThanHistory drops the updates of a Cluster that only add to its history.
var moreThanHistory = predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
	if e.ObjectOld.GetAnnotations()[controlplanev1.HistoryAnnotation] == e.ObjectNew.GetAnnotations()[controlplanev1.HistoryAnnotation] {
		return true
	}
	rest := func(obj client.Object) client.Object {
		obj = obj.DeepCopyObject().(client.Object)
		delete(obj.GetAnnotations(), controlplanev1.HistoryAnnotation)
		obj.SetResourceVersion("")
		obj.SetManagedFields(nil)
		return obj
	}
	return !equality.Semantic.DeepEqual(rest(e.ObjectOld), rest(e.ObjectNew))
}}

func addIndexes(ctx context.Context, indexer client.FieldIndexer) error {
	clusterName := func(obj client.Object) []string { return []string{ownership.ClusterNameOfAnyKind(obj)} }
	subject := func(obj client.Object) []string {
		switch obj := obj.(type) {
		case *controlplanev1.OmniControlPlane:
			return []string{omni.ClusterSubject(omniClusterName(obj))}
		case *bootstrapv1.OmniConfig:
			return []string{omni.MachineSubject(obj.Status.Machine.ID)}
		}
		return nil
	}
	return errors.Join(
		indexer.IndexField(ctx, &clusterv1.Machine{}, byCluster, clusterName),
		indexer.IndexField(ctx, &clusterv1.MachineDeployment{}, byCluster, clusterName),
		indexer.IndexField(ctx, &clusterv1.MachineSet{}, byCluster, clusterName),
		indexer.IndexField(ctx, &bootstrapv1.OmniConfig{}, byCluster, clusterName),
		indexer.IndexField(ctx, &controlplanev1.OmniControlPlane{}, bySubject, subject),
		indexer.IndexField(ctx, &controlplanev1.OmniControlPlane{}, bySource, sourceKeys),
		indexer.IndexField(ctx, &bootstrapv1.OmniConfig{}, bySource, sourceKeys),
		indexer.IndexField(ctx, &bootstrapv1.OmniConfig{}, bySubject, subject),
	)
}

func controlPlaneOfCluster(_ context.Context, obj client.Object) []ctrl.Request {
	cluster, ok := obj.(*clusterv1.Cluster)
	if !ok || controlplanev1.NameOfOmniControlPlane(cluster) == "" {
		return nil
	}
	return []ctrl.Request{{NamespacedName: client.ObjectKey{Namespace: cluster.Namespace, Name: cluster.Spec.ControlPlaneRef.Name}}}
}

// controlPlaneOfObject does not go through the Cluster, which may be gone while its machines are not.
func (r *reconciler) controlPlaneOfObject(ctx context.Context, obj client.Object) []ctrl.Request {
	return connection.RequestsWhere(ctx, r.client, &controlplanev1.OmniControlPlaneList{}, obj.GetNamespace(), func(controlPlane *controlplanev1.OmniControlPlane) bool {
		return ownership.ClusterName(controlPlane) == ownership.ClusterNameOfAnyKind(obj)
	})
}

func (r *reconciler) controlPlanesOfSubjects(ctx context.Context, conn client.ObjectKey, subjects []string) []ctrl.Request {
	if len(subjects) == 0 {
		return connection.RequestsOfUsers(ctx, r.client, &controlplanev1.OmniControlPlaneList{}, conn)
	}
	var requests []ctrl.Request
	var failures error
	for _, subject := range subjects {
		controlPlanes, configs := &controlplanev1.OmniControlPlaneList{}, &bootstrapv1.OmniConfigList{}
		var list client.ObjectList = controlPlanes
		if omni.IsMachineSubject(subject) {
			list = configs
		}
		failures = errors.Join(failures,
			r.client.List(ctx, list, client.InNamespace(conn.Namespace), client.MatchingFields{bySubject: subject}, client.UnsafeDisableDeepCopy))
		requests = append(requests, r.requestsFor(ctx, controlPlanes, configs)...)
	}
	return connection.OrLog(ctx, requests, failures)
}

func (r *reconciler) requestsFor(ctx context.Context, controlPlanes *controlplanev1.OmniControlPlaneList, configs *bootstrapv1.OmniConfigList) []ctrl.Request {
	var requests []ctrl.Request
	for i := range controlPlanes.Items {
		requests = append(requests, ctrl.Request{NamespacedName: client.ObjectKeyFromObject(&controlPlanes.Items[i])})
	}
	for i := range configs.Items {
		requests = append(requests, r.controlPlaneOfObject(ctx, &configs.Items[i])...)
	}
	return requests
}
