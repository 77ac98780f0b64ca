package install

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"maps"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	operatorv1 "sigs.k8s.io/cluster-api-operator/api/v1alpha2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	clusterctlv1 "sigs.k8s.io/cluster-api/cmd/clusterctl/api/v1alpha3"
)

// maxComponentsSize bounds what a compressed ConfigMap may unpack to.
const maxComponentsSize = 64 << 20

type providerObject = operatorv1.GenericProvider

// providerTypes are the operator's kinds too.
var providerTypes = []clusterctlv1.ProviderType{
	clusterctlv1.CoreProviderType, clusterctlv1.BootstrapProviderType, clusterctlv1.ControlPlaneProviderType,
	clusterctlv1.InfrastructureProviderType, clusterctlv1.IPAMProviderType, clusterctlv1.RuntimeExtensionProviderType,
	clusterctlv1.AddonProviderType,
}

var scheme = newScheme()

func newScheme() *runtime.Scheme {
	s := runtime.NewScheme()
	utilruntime.Must(errors.Join(clientgoscheme.AddToScheme(s), operatorv1.AddToScheme(s), clusterctlv1.AddToScheme(s)))
	return s
}

// Provider is one of the operator's provider objects.
type Provider struct {
	Type      clusterctlv1.ProviderType `json:"type"`
	Namespace string                    `json:"namespace"`
	Name      string                    `json:"name"`
	Labels    map[string]string         `json:"labels,omitempty"`
	Spec      operatorv1.ProviderSpec   `json:"spec"`
	// Manifests is where the operator finds the components. If nil, the operator downloads them.
	Manifests *corev1.ConfigMap `json:"manifests,omitempty"`
}

func providerOf(kind clusterctlv1.ProviderType, object providerObject) Provider {
	spec := object.GetSpec()
	p := Provider{Type: kind, Namespace: object.GetNamespace(), Name: object.GetName(), Labels: object.GetLabels(), Spec: *spec.DeepCopy()}
	// The operator's webhook fills in the same.
	if ref := p.Spec.ConfigSecret; ref != nil {
		ref.Namespace = cmp.Or(ref.Namespace, p.Namespace)
	}
	if ref := p.Spec.AdditionalManifestsRef; ref != nil {
		ref.Namespace = cmp.Or(ref.Namespace, p.Namespace)
	}
	return p
}

// Label is the value of cluster.x-k8s.io/provider on the provider's components, such as bootstrap-omnebula.
func (p Provider) Label() string { return clusterctlv1.ManifestLabel(p.Name, p.Type) }

func (p Provider) String() string { return fmt.Sprintf("%s %s", p.Type, p.Name) }

func newProviderObject(kind clusterctlv1.ProviderType) (providerObject, error) {
	gvk := operatorv1.GroupVersion.WithKind(string(kind))
	empty, _ := scheme.New(gvk)
	object, ok := empty.(providerObject)
	if !ok {
		return nil, fmt.Errorf("the operator has no kind %s", kind)
	}
	object.GetObjectKind().SetGroupVersionKind(gvk)
	return object, nil
}

func (p Provider) object() (providerObject, error) {
	object, err := newProviderObject(p.Type)
	if err != nil {
		return nil, err
	}
	object.SetNamespace(p.Namespace)
	object.SetName(p.Name)
	// The operator's health check ignores changes to an object without this label.
	labels := map[string]string{clusterv1.ProviderNameLabel: p.Label()}
	maps.Copy(labels, p.Labels)
	object.SetLabels(labels)
	object.SetSpec(p.Spec)
	return object, nil
}

// refersTo reports whether an object is the provider's configSecret or additionalManifests.
func (p Provider) refersTo(object metav1.Object) bool {
	is := func(namespace, name string) bool {
		return object.GetNamespace() == namespace && object.GetName() == name
	}
	if _, isSecret := object.(*corev1.Secret); isSecret {
		return p.Spec.ConfigSecret != nil && is(p.Spec.ConfigSecret.Namespace, p.Spec.ConfigSecret.Name)
	}
	return p.Spec.AdditionalManifestsRef != nil && is(p.Spec.AdditionalManifestsRef.Namespace, p.Spec.AdditionalManifestsRef.Name)
}

// mayUse reports whether a Secret or ConfigMap is in the provider's reach.
func (p Provider) mayUse(object metav1.Object) bool {
	return object.GetNamespace() == p.Namespace || p.refersTo(object)
}

func isCompressed(manifests *corev1.ConfigMap) bool {
	return manifests.Annotations[operatorv1.CompressedAnnotation] == operatorv1.TrueValue
}

func componentsIn(manifests *corev1.ConfigMap) ([]byte, error) {
	if !isCompressed(manifests) {
		if manifests.Data[operatorv1.ComponentsConfigMapKey] == "" {
			return nil, fmt.Errorf("the ConfigMap %s has no key %q", manifests.Name, operatorv1.ComponentsConfigMapKey)
		}
		return []byte(manifests.Data[operatorv1.ComponentsConfigMapKey]), nil
	}
	var components []byte
	unzipped, err := gzip.NewReader(bytes.NewReader(manifests.BinaryData[operatorv1.ComponentsConfigMapKey]))
	if err == nil {
		components, err = io.ReadAll(io.LimitReader(unzipped, maxComponentsSize+1))
	}
	if err != nil {
		return nil, fmt.Errorf("unpacking the components in the ConfigMap %s: %w", manifests.Name, err)
	}
	if len(components) > maxComponentsSize {
		return nil, fmt.Errorf("the components in the ConfigMap %s are larger than %d MiB", manifests.Name, maxComponentsSize>>20)
	}
	return components, nil
}

func setComponents(manifests *corev1.ConfigMap, components []byte) error {
	if !isCompressed(manifests) {
		manifests.Data[operatorv1.ComponentsConfigMapKey] = string(components)
		return nil
	}
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	_, err := w.Write(components)
	err = errors.Join(err, w.Close())
	manifests.BinaryData[operatorv1.ComponentsConfigMapKey] = zipped.Bytes()
	return err
}
