package release

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	kubeyaml "k8s.io/apimachinery/pkg/util/yaml"
	operatorv1 "sigs.k8s.io/cluster-api-operator/api/v1alpha2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	clusterctlv1 "sigs.k8s.io/cluster-api/cmd/clusterctl/api/v1alpha3"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"
)

// FetchForm is one of the ways in which the Cluster API Operator gets a provider's files.
type FetchForm string

// The forms, named after their fields in a provider's fetchConfig.
const (
	FetchURL      FetchForm = "url"
	FetchOCI      FetchForm = "oci"
	FetchSelector FetchForm = "selector"
)

const (
	// DefaultReleasesURL is where the releases of this module's repository are.
	DefaultReleasesURL = "https://github.com/omnebula/omnebula/releases"
	coreReleasesURL    = "https://github.com/kubernetes-sigs/cluster-api/releases"
)

// Fetch says where the operator gets providers from.
type Fetch struct {
	Form FetchForm
	// Location is, for FetchURL, the GitHub releases or GitLab package of Omnebula; core comes from its own releases.
	// For FetchOCI it is a registry and path, with http:// in front if it has no TLS, that holds each provider's Artifact.
	// If empty, it is DefaultReleasesURL or DefaultRegistry. FetchSelector has none.
	Location string
}

// OperatorObjects returns what makes the operator install providers. For each, in this order: its Namespace,
// for FetchSelector its ConfigMap, and its provider object, an operatorv1.GenericProvider.
func OperatorObjects(providers []Provider, fetch Fetch) ([]client.Object, error) {
	var objects []client.Object
	for _, p := range providers {
		provider, err := p.OperatorProvider(fetch)
		if err != nil {
			return nil, err
		}
		// The operator skips the Namespace among the components, and with it the Pod Security label.
		namespace, err := p.namespace()
		if err != nil {
			return nil, err
		}
		objects = append(objects, &corev1.Namespace{TypeMeta: namespace.TypeMeta, ObjectMeta: namespace.ObjectMeta})
		if fetch.Form == FetchSelector {
			configMap, err := p.ConfigMap()
			if err != nil {
				return nil, err
			}
			objects = append(objects, configMap)
		}
		objects = append(objects, provider)
	}
	return objects, nil
}

// OperatorProvider returns the provider's object alone. Core has ClusterClass switched on.
func (p Provider) OperatorProvider(fetch Fetch) (operatorv1.GenericProvider, error) {
	namespace, err := p.Namespace()
	if err != nil {
		return nil, err
	}
	spec := operatorv1.ProviderSpec{Version: p.Version}
	if spec.FetchConfig, err = p.fetchConfig(fetch); err != nil {
		return nil, err
	}
	var object operatorv1.GenericProvider
	switch p.Type {
	case clusterctlv1.CoreProviderType:
		object = &operatorv1.CoreProvider{}
		spec.Manager = &operatorv1.ManagerSpec{FeatureGates: map[string]bool{"ClusterTopology": true}}
	case clusterctlv1.InfrastructureProviderType:
		object = &operatorv1.InfrastructureProvider{}
	case clusterctlv1.BootstrapProviderType:
		object = &operatorv1.BootstrapProvider{}
	case clusterctlv1.ControlPlaneProviderType:
		object = &operatorv1.ControlPlaneProvider{}
	case clusterctlv1.AddonProviderType:
		object = &operatorv1.AddonProvider{}
	case clusterctlv1.IPAMProviderType:
		object = &operatorv1.IPAMProvider{}
	case clusterctlv1.RuntimeExtensionProviderType:
		object = &operatorv1.RuntimeExtensionProvider{}
	default:
		return nil, fmt.Errorf("%s has the unsupported type %q", p.Name, p.Type)
	}
	object.GetObjectKind().SetGroupVersionKind(operatorv1.GroupVersion.WithKind(string(p.Type)))
	object.SetNamespace(namespace)
	object.SetName(p.Name)
	// The operator's health check ignores changes to an object without this label, and can then miss that it became ready.
	object.SetLabels(map[string]string{clusterv1.ProviderNameLabel: p.Label()})
	object.SetSpec(spec)
	return object, nil
}

func (p Provider) fetchConfig(fetch Fetch) (*operatorv1.FetchConfiguration, error) {
	location := strings.TrimRight(fetch.Location, "/")
	switch fetch.Form {
	case FetchURL:
		if p.Type == clusterctlv1.CoreProviderType {
			location = coreReleasesURL
		}
		return &operatorv1.FetchConfiguration{URL: cmp.Or(location, DefaultReleasesURL) + "/" + p.Version + "/" + p.ComponentsFile()}, nil
	case FetchOCI:
		// Without a tag the operator uses spec.version, so an upgrade changes one field.
		return &operatorv1.FetchConfiguration{OCIConfiguration: operatorv1.OCIConfiguration{OCI: cmp.Or(location, DefaultRegistry) + "/" + p.Label()}}, nil
	case FetchSelector:
		return &operatorv1.FetchConfiguration{Selector: &metav1.LabelSelector{MatchLabels: p.selector()}}, nil
	}
	return nil, fmt.Errorf("the form of fetchConfig must be %s, %s or %s, not %q", FetchURL, FetchOCI, FetchSelector, fetch.Form)
}

// Namespace returns the name of the Namespace among the provider's components.
func (p Provider) Namespace() (string, error) {
	namespace, err := p.namespace()
	return namespace.Name, err
}

func (p Provider) namespace() (metav1.PartialObjectMetadata, error) {
	documents := kubeyaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(p.Components)))
	for {
		var object metav1.PartialObjectMetadata
		document, err := documents.Read()
		if errors.Is(err, io.EOF) {
			return object, fmt.Errorf("%s of %s has no Namespace", p.ComponentsFile(), p.Label())
		}
		if err = errors.Join(err, yaml.Unmarshal(document, &object)); err != nil {
			return object, fmt.Errorf("reading %s of %s: %w", p.ComponentsFile(), p.Label(), err)
		}
		if object.Kind == "Namespace" {
			return object, nil
		}
	}
}

// Manifest returns objects as YAML documents fit for Git: without status, and without structs that are empty.
func Manifest(objects []client.Object) ([]byte, error) {
	var documents [][]byte
	for _, object := range objects {
		fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
		if err != nil {
			return nil, err
		}
		delete(fields, "status")
		if spec, ok := fields["spec"].(map[string]any); ok {
			if manager, ok := spec["manager"].(map[string]any); ok {
				dropEmptyMaps(manager)
			}
		}
		dropEmptyMaps(fields)
		document, err := yaml.Marshal(fields)
		if err != nil {
			return nil, err
		}
		documents = append(documents, document)
	}
	return bytes.Join(documents, []byte("---\n")), nil
}

// dropEmptyMaps does not descend: deeper down, as in a selector, an empty map can have a meaning.
func dropEmptyMaps(fields map[string]any) {
	for name, value := range fields {
		if inner, ok := value.(map[string]any); ok && len(inner) == 0 {
			delete(fields, name)
		}
	}
}
