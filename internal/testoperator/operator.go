// Package testoperator is a small operator for tests of ServicePlans: a CRD, a controller, a chart and a plan.
//
// A Database runs once the Secret that it names has a password. Its data is a ConfigMap, which a finalizer removes.
package testoperator

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
)

const (
	// PhaseRunning is the phase of a Database that works.
	PhaseRunning = "Running"
	// PhaseWaiting is the phase of a Database that has no password, or has HoldAnnotation.
	PhaseWaiting = "Waiting"
	// HoldAnnotation keeps a Database from running, and from going away when it is deleted.
	HoldAnnotation = "test.example.com/hold"

	finalizer = "test.example.com/data"
	retry     = 200 * time.Millisecond
)

// NewDatabase returns an empty Database to read into.
func NewDatabase() *unstructured.Unstructured {
	database := &unstructured.Unstructured{}
	database.SetGroupVersionKind(schema.GroupVersionKind{Group: "test.example.com", Version: "v1", Kind: "Database"})
	return database
}

// Run waits until the chart has installed the CRD, and then runs the controller until the context ends.
func Run(ctx context.Context, cluster *rest.Config) error {
	mgr, err := ctrl.NewManager(cluster, ctrl.Options{
		Metrics:    metricsserver.Options{BindAddress: "0"},
		Controller: config.Controller{SkipNameValidation: new(true)},
	})
	if err != nil {
		return err
	}
	kind := NewDatabase().GroupVersionKind()
	if wait.PollUntilContextCancel(ctx, retry, true, func(context.Context) (bool, error) {
		_, err := mgr.GetRESTMapper().RESTMapping(kind.GroupKind(), kind.Version)
		return err == nil, nil
	}) != nil {
		return nil //nolint:nilerr // Being stopped is no failure.
	}
	if err := ctrl.NewControllerManagedBy(mgr).For(NewDatabase()).Complete(&operator{mgr.GetClient(), mgr.GetAPIReader()}); err != nil {
		return err
	}
	return mgr.Start(ctx)
}

type operator struct {
	client.Client
	live client.Reader
}

func (o *operator) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	database := NewDatabase()
	if err := o.live.Get(ctx, request.NamespacedName, database); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	_, held := database.GetAnnotations()[HoldAnnotation]
	data := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: request.Namespace, Name: request.Name + "-data"}}
	if database.GetDeletionTimestamp() != nil {
		if held {
			return ctrl.Result{}, nil
		}
		if err := o.Delete(ctx, data); client.IgnoreNotFound(err) != nil {
			return ctrl.Result{}, err
		}
		controllerutil.RemoveFinalizer(database, finalizer)
		return ctrl.Result{}, client.IgnoreNotFound(o.Update(ctx, database))
	}
	if controllerutil.AddFinalizer(database, finalizer) {
		return ctrl.Result{}, o.Update(ctx, database)
	}
	hasPassword, err := o.hasPassword(ctx, database)
	if err != nil {
		return ctrl.Result{}, err
	}
	if held || !hasPassword {
		return ctrl.Result{RequeueAfter: retry}, o.report(ctx, database, false)
	}
	if err := o.Create(ctx, data); client.IgnoreAlreadyExists(err) != nil {
		return ctrl.Result{}, err
	}
	return ctrl.Result{}, o.report(ctx, database, true)
}

func (o *operator) hasPassword(ctx context.Context, database *unstructured.Unstructured) (bool, error) {
	name, _, _ := unstructured.NestedString(database.Object, "spec", "passwordSecret")
	secret := &corev1.Secret{}
	err := o.live.Get(ctx, client.ObjectKey{Namespace: database.GetNamespace(), Name: name}, secret)
	if apierrors.IsNotFound(err) {
		return false, nil
	}
	return len(secret.Data["password"]) > 0, err
}

func (o *operator) report(ctx context.Context, database *unstructured.Unstructured, running bool) error {
	ready := map[string]any{"type": "Ready", "status": "False"}
	status := map[string]any{
		"observedGeneration": database.GetGeneration(),
		"phase":              PhaseWaiting,
		"readyReplicas":      int64(0),
		"conditions":         []any{ready},
	}
	if running {
		ready["status"] = "True"
		status["phase"] = PhaseRunning
		status["readyReplicas"], _, _ = unstructured.NestedInt64(database.Object, "spec", "replicas")
		status["address"] = database.GetName() + "." + database.GetNamespace() + ".svc"
	}
	database.Object["status"] = status
	return o.Status().Update(ctx, database)
}
