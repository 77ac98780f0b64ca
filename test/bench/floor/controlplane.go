package floor

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"
	"sigs.k8s.io/cluster-api/util/secret"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	bootstrapv1 "github.com/omnebula/omnebula/api/bootstrap/v1alpha1"
	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/provider"
)

// controlPlane makes one Machine, whatever the replicas.
type controlPlane struct{ client client.Client }

func setupControlPlane(_ context.Context, mgr ctrl.Manager, options provider.Options) error {
	p := &controlPlane{client: mgr.GetClient()}
	// The template gives the Cluster and its control plane one name.
	return ctrl.NewControllerManagedBy(mgr).For(&controlplanev1.OmniControlPlane{}).WithOptions(options.Controller()).
		Watches(&clusterv1.Cluster{}, &handler.EnqueueRequestForObject{}).
		Owns(&clusterv1.Machine{}).
		Complete(once(p.client, p.initialize))
}

// initialize keeps the order that no real control plane can escape: infrastructure, a machine, and then an API.
func (p *controlPlane) initialize(ctx context.Context, controlPlane *controlplanev1.OmniControlPlane) (bool, error) {
	cluster, err := util.GetOwnerCluster(ctx, p.client, controlPlane.ObjectMeta)
	if err != nil || cluster == nil || !ptr.Deref(cluster.Status.Initialization.InfrastructureProvisioned, false) {
		return false, err
	}
	machine := &clusterv1.Machine{}
	if err := p.client.Get(ctx, client.ObjectKeyFromObject(controlPlane), machine); err != nil {
		if client.IgnoreNotFound(err) == nil {
			err = p.createMachine(ctx, controlPlane)
		}
		return false, err
	}
	if machine.Spec.ProviderID == "" {
		return false, nil
	}
	kubeconfig, err := workloadKubeconfig(ctx, p.client, controlPlane)
	if err != nil {
		return false, err
	}
	if err := createSecret(ctx, p.client, controlPlane, secret.Name(cluster.Name, secret.Kubeconfig), kubeconfig); err != nil {
		return false, err
	}
	return true, patchStatus(ctx, p.client, controlPlane, func() { controlPlane.Status.Initialization.ControlPlaneInitialized = new(true) })
}

func (p *controlPlane) createMachine(ctx context.Context, controlPlane *controlplanev1.OmniControlPlane) error {
	template := &infrav1.OpenNebulaMachineTemplate{}
	key := client.ObjectKey{Namespace: controlPlane.Namespace, Name: controlPlane.Spec.MachineTemplate.Spec.InfrastructureRef.Name}
	if err := p.client.Get(ctx, key, template); err != nil {
		return err
	}
	meta := metav1.ObjectMeta{
		Namespace: controlPlane.Namespace, Name: controlPlane.Name,
		Labels: map[string]string{clusterv1.ClusterNameLabel: controlPlane.Name, clusterv1.MachineControlPlaneLabel: ""},
	}
	machine := &clusterv1.Machine{ObjectMeta: *meta.DeepCopy(), Spec: clusterv1.MachineSpec{
		ClusterName:       controlPlane.Name,
		Version:           controlPlane.Spec.Version,
		InfrastructureRef: clusterv1.ContractVersionedObjectReference{APIGroup: infrav1.GroupVersion.Group, Kind: "OpenNebulaMachine", Name: meta.Name},
		Bootstrap: clusterv1.Bootstrap{ConfigRef: clusterv1.ContractVersionedObjectReference{
			APIGroup: bootstrapv1.GroupVersion.Group, Kind: bootstrapv1.OmniConfigKind, Name: meta.Name,
		}},
	}}
	if err := ctrl.SetControllerReference(controlPlane, machine, p.client.Scheme()); err != nil {
		return err
	}
	infrastructure := &infrav1.OpenNebulaMachine{ObjectMeta: *meta.DeepCopy()}
	infrastructure.Spec.OpenNebulaMachineSettings = template.Spec.Template.Spec
	for _, obj := range []client.Object{&bootstrapv1.OmniConfig{ObjectMeta: meta}, infrastructure, machine} {
		if err := p.client.Create(ctx, obj); client.IgnoreAlreadyExists(err) != nil {
			return err
		}
	}
	return nil
}
