package adopt

import (
	"maps"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/api/shared"
	"github.com/omnebula/omnebula/internal/connection"
)

// objects returns the paused Cluster first, so that nothing acts on what follows it.
func (p *planner) objects() []client.Object {
	controlPlane := &controlplanev1.OmniControlPlane{Spec: p.spec}
	p.describe(controlPlane, controlplanev1.GroupVersion, p.Name, map[string]string{clusterv1.ClusterNameLabel: p.Name})
	// Only the control plane resumes the workers, without which they cannot be deleted. So it must outlast a
	// deletion that comes before its controller has first seen it unpaused.
	controlPlane.Finalizers = []string{controlplanev1.OmniControlPlaneFinalizer}
	if p.Description != nil {
		controlPlane.Spec.DeletePolicy, controlPlane.Spec.SyncInterval = p.Description.deletePolicy, p.Description.syncInterval
	}
	omniConnection := &controlplanev1.OmniConnection{}
	omniConnection.Spec = connectionSpec(p.Options.Omni, p.Name+"-omni")
	rest := []client.Object{p.describe(omniConnection, controlplanev1.GroupVersion, p.Name, nil)}
	secrets := []*corev1.Secret{p.secret(p.Name+"-omni", map[string]string{controlplanev1.DefaultServiceAccountKey: p.Options.Omni.Credential})}

	infrastructure := p.describe(&infrav1.OmniCluster{}, infrav1.GroupVersion, p.Name, nil)
	if slices.ContainsFunc(p.sets, func(s *set) bool { return s.firstVM() != nil }) {
		cluster := &infrav1.OpenNebulaCluster{Spec: infrav1.OpenNebulaClusterSpec{ConnectionRef: shared.LocalReference{Name: p.Name}}}
		infrastructure = p.describe(cluster, infrav1.GroupVersion, p.Name, nil)
		oneConnection := &infrav1.OpenNebulaConnection{}
		oneConnection.Spec.ConnectionSpec = connectionSpec(p.OpenNebula, p.Name+"-opennebula")
		rest = append(rest, p.describe(oneConnection, infrav1.GroupVersion, p.Name, nil))
		secrets = append(secrets, p.secret(p.Name+"-opennebula", map[string]string{"auth": p.OpenNebula.Credential}))
	}
	if len(p.secrets) > 0 {
		secrets = append(secrets, p.contentSecret())
	}
	rest = append(rest, infrastructure, controlPlane)
	for _, s := range p.sets {
		template := p.machineTemplate(s)
		if s.isControlPlane() {
			controlPlane.Spec.MachineTemplate.Spec.InfrastructureRef = refTo(template)
			rest = append(append(rest, template), p.controlPlaneMachines(s)...)
		} else {
			rest = append(append(rest, template), p.workers(s, template)...)
		}
	}
	cluster := &clusterv1.Cluster{Spec: clusterv1.ClusterSpec{Paused: new(true), InfrastructureRef: refTo(infrastructure), ControlPlaneRef: refTo(controlPlane)}}
	return slices.Concat([]client.Object{p.describe(cluster, clusterv1.GroupVersion, p.Name, nil)}, p.credentials(secrets), rest)
}

// credentials returns the Secrets if they were asked for, and otherwise says that they are missing.
func (p *planner) credentials(secrets []*corev1.Secret) []client.Object {
	var objects []client.Object
	for _, secret := range secrets {
		if p.WithCredentials {
			objects = append(objects, secret)
		} else {
			p.note("create Secret %s with the keys %v, or have --with-credentials write it", secret.Name, slices.Sorted(maps.Keys(secret.StringData)))
		}
	}
	return objects
}

func connectionSpec(settings connection.Settings, secret string) shared.ConnectionSpec {
	spec := shared.ConnectionSpec{Endpoint: settings.Endpoint, CA: settings.CA}
	spec.SecretRef.Name = secret
	return spec
}

func (p *planner) contentSecretName() string { return p.Name + "-content" }

// contentSecret holds the patches and manifests that have credentials in them.
func (p *planner) contentSecret() *corev1.Secret {
	return p.secret(p.contentSecretName(), p.secrets)
}

func (p *planner) secret(name string, data map[string]string) *corev1.Secret {
	secret := &corev1.Secret{StringData: data}
	p.describe(secret, corev1.SchemeGroupVersion, name, nil)
	return secret
}

// describe gives an object its kind and its metadata.
func (p *planner) describe(obj client.Object, version schema.GroupVersion, name string, labels map[string]string) client.Object {
	obj.GetObjectKind().SetGroupVersionKind(version.WithKind(reflect.TypeOf(obj).Elem().Name()))
	obj.SetNamespace(p.Namespace)
	obj.SetName(name)
	obj.SetLabels(maps.Clone(labels))
	return obj
}

func refTo(obj client.Object) clusterv1.ContractVersionedObjectReference {
	kind := obj.GetObjectKind().GroupVersionKind()
	return clusterv1.ContractVersionedObjectReference{APIGroup: kind.Group, Kind: kind.Kind, Name: obj.GetName()}
}
