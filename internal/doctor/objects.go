package doctor

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/manifest"
)

var (
	clusterKind          = clusterv1.GroupVersion.WithKind(clusterv1.ClusterKind)
	deploymentKind       = clusterv1.GroupVersion.WithKind("MachineDeployment")
	oneConnectionKind    = infrav1.GroupVersion.WithKind("OpenNebulaConnection")
	oneClusterKind       = infrav1.GroupVersion.WithKind("OpenNebulaCluster")
	oneImageKind         = infrav1.GroupVersion.WithKind("OpenNebulaImage")
	oneMachineKind       = infrav1.GroupVersion.WithKind("OpenNebulaMachine")
	oneTemplateKind      = infrav1.GroupVersion.WithKind("OpenNebulaMachineTemplate")
	siteConnectionKind   = infrav1.GroupVersion.WithKind("OpenCHAMIConnection")
	siteClusterKind      = infrav1.GroupVersion.WithKind("OpenCHAMICluster")
	siteMachineKind      = infrav1.GroupVersion.WithKind("OpenCHAMIMachine")
	siteTemplateKind     = infrav1.GroupVersion.WithKind("OpenCHAMIMachineTemplate")
	omniConnectionKind   = controlplanev1.GroupVersion.WithKind("OmniConnection")
	omniControlPlaneKind = controlplanev1.GroupVersion.WithKind(controlplanev1.OmniControlPlaneKind)
	machineKind          = clusterv1.GroupVersion.WithKind("Machine")
)

// Objects are what the checks are about.
type Objects struct {
	clusters          []*clusterv1.Cluster
	deployments       []*clusterv1.MachineDeployment
	machines          []*clusterv1.Machine
	controlPlanes     []*controlPlane
	oneConnections    []*infrav1.OpenNebulaConnection
	oneClusters       []*infrav1.OpenNebulaCluster
	oneImages         []*infrav1.OpenNebulaImage
	oneMachines       []*infrav1.OpenNebulaMachine
	oneTemplates      []*infrav1.OpenNebulaMachineTemplate
	siteConnections   []*infrav1.OpenCHAMIConnection
	siteClusters      []*infrav1.OpenCHAMICluster
	siteMachines      []*infrav1.OpenCHAMIMachine
	siteTemplates     []*infrav1.OpenCHAMIMachineTemplate
	omniConnections   []*controlplanev1.OmniConnection
	omniControlPlanes []*controlplanev1.OmniControlPlane

	// live says that the objects are a management cluster's, and so show what has been made.
	live bool
	// reader is the management cluster, or nil for manifests.
	reader client.Reader
	secret func(context.Context, client.ObjectKey) (*corev1.Secret, error)
}

// FromDocuments takes the objects of manifests, which should have been validated. Those without a namespace get the given one.
func FromDocuments(documents []manifest.Document, namespace string) (*Objects, error) {
	var secrets []*corev1.Secret
	objects := &Objects{secret: func(_ context.Context, key client.ObjectKey) (*corev1.Secret, error) {
		secret := find(secrets, key.Namespace, key.Name)
		if secret == nil {
			return nil, apierrors.NewNotFound(corev1.Resource("secrets"), key.Name)
		}
		return asStored(secret), nil
	}}
	for _, document := range documents {
		var err error
		if kind := document.GroupVersionKind(); kind == corev1.SchemeGroupVersion.WithKind("Secret") {
			err = decodeInto(&secrets, document.JSON, namespace)
		} else {
			err = objects.add(kind, document.JSON, namespace)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", document.Position, err)
		}
	}
	return objects, nil
}

func asStored(secret *corev1.Secret) *corev1.Secret {
	stored := secret.DeepCopy()
	if stored.Data == nil {
		stored.Data = map[string][]byte{}
	}
	for key, value := range secret.StringData {
		stored.Data[key] = []byte(value)
	}
	return stored
}

func (o *Objects) add(kind schema.GroupVersionKind, data []byte, namespace string) error {
	if kind.Group == controlplanev1.GroupVersion.Group && kind != omniConnectionKind {
		if err := decodeInto(&o.controlPlanes, data, namespace); err != nil {
			return err
		}
	}
	switch kind {
	case clusterKind:
		return decodeInto(&o.clusters, data, namespace)
	case deploymentKind:
		return decodeInto(&o.deployments, data, namespace)
	case machineKind:
		return decodeInto(&o.machines, data, namespace)
	case oneConnectionKind:
		return decodeInto(&o.oneConnections, data, namespace)
	case oneClusterKind:
		return decodeInto(&o.oneClusters, data, namespace)
	case oneImageKind:
		return decodeInto(&o.oneImages, data, namespace)
	case oneMachineKind:
		return decodeInto(&o.oneMachines, data, namespace)
	case oneTemplateKind:
		return decodeInto(&o.oneTemplates, data, namespace)
	case siteConnectionKind:
		return decodeInto(&o.siteConnections, data, namespace)
	case siteClusterKind:
		return decodeInto(&o.siteClusters, data, namespace)
	case siteMachineKind:
		return decodeInto(&o.siteMachines, data, namespace)
	case siteTemplateKind:
		return decodeInto(&o.siteTemplates, data, namespace)
	case omniConnectionKind:
		return decodeInto(&o.omniConnections, data, namespace)
	case omniControlPlaneKind:
		return decodeInto(&o.omniControlPlanes, data, namespace)
	default:
		return nil
	}
}

func decodeInto[T any, P interface {
	*T
	metav1.Object
}](list *[]P, data []byte, namespace string) error {
	object := P(new(T))
	if err := json.Unmarshal(data, object); err != nil {
		return err
	}
	object.SetNamespace(cmp.Or(object.GetNamespace(), namespace))
	*list = append(*list, object)
	return nil
}

func find[T metav1.Object](list []T, namespace, name string) (none T) {
	for _, object := range list {
		if object.GetNamespace() == namespace && object.GetName() == name {
			return object
		}
	}
	return none
}

func subjectOf(kind string, object metav1.Object) string {
	return fmt.Sprintf("%s %s/%s", kind, object.GetNamespace(), object.GetName())
}
