package integration_test

import (
	"context"
	"errors"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/annotations"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	bootstrapv1 "github.com/omnebula/omnebula/api/bootstrap/v1alpha1"
	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
)

// coreManager plays core's Machine controller, and the provider of TestMachines. A Machine, its OmniConfig and
// its TestMachine share a name. Nothing is drained or garbage-collected.
func coreManager(context.Context) (ctrl.Manager, error) {
	mgr, err := ctrl.NewManager(env.Config, managerOptions())
	if err != nil {
		return nil, err
	}
	return mgr, ctrl.NewControllerManagedBy(mgr).
		For(&clusterv1.Machine{}).
		Owns(&bootstrapv1.OmniConfig{}).
		Complete(reconcile.Func(func(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
			machine, r := &clusterv1.Machine{}, rigOf(req.Namespace)
			if err := mgr.GetClient().Get(ctx, req.NamespacedName, machine); err != nil || r == nil {
				return ctrl.Result{}, client.IgnoreNotFound(err)
			}
			if machine.DeletionTimestamp.IsZero() {
				return ctrl.Result{}, provision(ctx, machine, r.hardware)
			}
			return ctrl.Result{}, deprovision(ctx, machine, r.hardware)
		}))
}

func provision(ctx context.Context, machine *clusterv1.Machine, hardware *hardware) error {
	if machine.Spec.ProviderID != "" {
		return nil
	}
	config, infrastructure, data := &bootstrapv1.OmniConfig{}, &TestMachine{}, &corev1.Secret{}
	if err := errors.Join(adopt(ctx, machine, config), adopt(ctx, machine, infrastructure)); err != nil || config.Status.DataSecretName == "" {
		return err
	}
	if err := env.Client.Get(ctx, client.ObjectKey{Namespace: machine.Namespace, Name: config.Status.DataSecretName}, data); err != nil {
		return err
	}
	id, spec := string(infrastructure.UID), &infrastructure.Spec
	if spec.Leased {
		infrastructure.Status.Identity = infrav1.MachineIdentity{MACAddresses: []string{macOf(id)}, Leased: true}
		spec.ProviderID = "test://" + machine.Name
	} else if !spec.Anonymous {
		infrastructure.Status.Identity.UUID, infrastructure.Status.Identity.Disposable = id, spec.Disposable
	}
	if spec.ProviderID == "" {
		spec.ProviderID = "test:///projects/11111111-2222-3333-4444-555555555555/machines/" + strings.ToUpper(id)
	}
	if !spec.Off {
		hardware.boot(id, machine.Name, data.Data["value"])
	}
	if err := env.Client.Update(ctx, infrastructure); err != nil {
		return err
	}
	before := machine.DeepCopy()
	machine.Spec.ProviderID = spec.ProviderID
	return env.Client.Patch(ctx, machine, client.MergeFrom(before))
}

func adopt(ctx context.Context, machine *clusterv1.Machine, obj client.Object) error {
	if err := env.Client.Get(ctx, client.ObjectKeyFromObject(machine), obj); err != nil || metav1.IsControlledBy(obj, machine) {
		return err
	}
	if err := controllerutil.SetControllerReference(machine, obj, env.Scheme); err != nil {
		return err
	}
	return env.Client.Update(ctx, obj)
}

// deprovision keeps core's order: the hooks, the infrastructure machine, the OmniConfig, the Machine.
func deprovision(ctx context.Context, machine *clusterv1.Machine, hardware *hardware) error {
	if annotations.HasWithPrefix(clusterv1.PreTerminateDeleteHookAnnotationPrefix, machine.Annotations) {
		if machine.Status.Deletion != nil {
			return nil
		}
		machine.Status.Deletion = &clusterv1.MachineDeletionStatus{WaitForPreTerminateHookStartTime: metav1.Now()}
		return env.Client.Status().Update(ctx, machine)
	}
	infrastructure := &TestMachine{}
	err := env.Client.Get(ctx, client.ObjectKeyFromObject(machine), infrastructure)
	if err == nil {
		if infrastructure.Spec.Leased {
			hardware.returned.LoadOrStore(machine.Name, infrav1.DisksOf(machine))
		}
		if infrastructure.Spec.Disposable || infrastructure.Spec.Leased {
			hardware.destroy(string(infrastructure.UID))
		}
		err = env.Client.Delete(ctx, infrastructure)
	}
	if client.IgnoreNotFound(err) != nil {
		return err
	}
	config := &bootstrapv1.OmniConfig{}
	if err := adopt(ctx, machine, config); !apierrors.IsNotFound(err) {
		return errors.Join(err, env.Client.Delete(ctx, config))
	}
	controllerutil.RemoveFinalizer(machine, clusterv1.MachineFinalizer)
	return client.IgnoreNotFound(env.Client.Update(ctx, machine))
}
