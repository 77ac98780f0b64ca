// Package floor holds providers that make what Cluster API needs for a Machine to be available, and nothing else.
// They have no back end, finalizer or condition, and cannot delete or repair anything.
//
// They run in the real manager with the real kinds and roles, so that only the controllers differ.
package floor

import (
	"context"
	"errors"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	bootstrapv1 "github.com/omnebula/omnebula/api/bootstrap/v1alpha1"
	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/manager"
	"github.com/omnebula/omnebula/internal/ownership"
)

// DataKey holds the content of each Secret here.
const DataKey = "value"

// WorkloadSecret names the Secret in which the caller leaves the kubeconfig of a cluster's API server.
func WorkloadSecret(cluster string) string { return cluster + "-workload" }

// Providers are the floor's, by the names that the manifests ask for. There is none for add-ons.
var Providers = map[string]manager.Provider{
	"infrastructure": {AddToScheme: AddToScheme, Setup: setupInfrastructure},
	"bootstrap":      {AddToScheme: AddToScheme, Setup: setupBootstrap},
	"control-plane":  {AddToScheme: AddToScheme, Setup: setupControlPlane},
}

// AddToScheme adds the providers' kinds.
func AddToScheme(scheme *runtime.Scheme) error {
	return errors.Join(infrav1.AddToScheme(scheme), bootstrapv1.AddToScheme(scheme), controlplanev1.AddToScheme(scheme))
}

// once calls answer for an object until it is done. It remembers that itself, so that a stale cache costs no write.
func once[T client.Object](c client.Client, answer func(context.Context, T) (done bool, err error)) reconcile.Reconciler {
	var answered sync.Map
	return reconcile.AsReconciler(c, objectFunc[T](func(ctx context.Context, obj T) error {
		if _, done := answered.Load(obj.GetUID()); done {
			return nil
		}
		done, err := answer(ctx, obj)
		if done && err == nil {
			answered.Store(obj.GetUID(), true)
		}
		return err
	}))
}

type objectFunc[T client.Object] func(context.Context, T) error

func (f objectFunc[T]) Reconcile(ctx context.Context, obj T) (ctrl.Result, error) {
	return ctrl.Result{}, f(ctx, obj)
}

func patchStatus(ctx context.Context, c client.Client, obj client.Object, change func()) error {
	before, _ := obj.DeepCopyObject().(client.Object)
	change()
	return c.Status().Patch(ctx, obj, client.MergeFrom(before))
}

func createSecret(ctx context.Context, c client.Client, owner client.Object, name string, data []byte) error {
	secret := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: owner.GetNamespace(), Name: name, Labels: map[string]string{clusterv1.ClusterNameLabel: ownership.ClusterName(owner)},
		},
		Type: clusterv1.ClusterSecretType,
		Data: map[string][]byte{DataKey: data},
	}
	if err := controllerutil.SetControllerReference(owner, secret, c.Scheme()); err != nil {
		return err
	}
	return client.IgnoreAlreadyExists(c.Create(ctx, secret))
}

func workloadKubeconfig(ctx context.Context, c client.Reader, of client.Object) ([]byte, error) {
	secret := &corev1.Secret{}
	err := c.Get(ctx, client.ObjectKey{Namespace: of.GetNamespace(), Name: WorkloadSecret(ownership.ClusterName(of))}, secret)
	return secret.Data[DataKey], err
}
