package lifecycle

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
	"sigs.k8s.io/yaml"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/api/shared"
	"github.com/omnebula/omnebula/internal/clusterstate"
)

// Labels and annotations with these prefixes are written by controllers and tools, but for usersKeys.
var (
	generatedKeys = []string{
		shared.KeyPrefix, clusterv1.ClusterNameLabel, clusterv1.ClusterTopologyOwnedLabel, clusterv1.RevisionAnnotation,
		"cluster.x-k8s.io/conversion-data", "topology.internal.cluster.x-k8s.io/", "runtime.cluster.x-k8s.io/",
		"kubectl.kubernetes.io/last-applied-configuration", "argocd.argoproj.io/tracking-id", "argocd.argoproj.io/instance",
		"kustomize.toolkit.fluxcd.io/name", "helm.toolkit.fluxcd.io/name",
	}
	usersKeys = []string{clusterstate.DescriptionAnnotation, controlplanev1.ProtectedLabel, addonsv1.AllowRemovalAnnotation}
)

// manifests returns the objects as their author would keep them in Git.
func manifests(objects ...client.Object) (string, error) {
	scheme, _ := knownKinds()
	var documents []string
	for _, object := range objects {
		kind, err := apiutil.GVKForObject(object, scheme)
		if err != nil {
			return "", err
		}
		content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(withoutGeneratedSpec(object))
		if err != nil {
			return "", err
		}
		delete(content, "status")
		delete(content, "metadata")
		clean := unstructured.Unstructured{Object: content}
		clean.SetGroupVersionKind(kind)
		clean.SetName(object.GetName())
		clean.SetNamespace(object.GetNamespace())
		clean.SetLabels(withoutGeneratedKeys(object.GetLabels()))
		clean.SetAnnotations(withoutGeneratedKeys(object.GetAnnotations()))
		text, err := yaml.Marshal(clean.Object)
		if err != nil {
			return "", err
		}
		documents = append(documents, string(text))
	}
	return strings.Join(documents, "---\n"), nil
}

func withoutGeneratedKeys(values map[string]string) map[string]string {
	values = maps.Clone(values)
	maps.DeleteFunc(values, func(key, _ string) bool {
		return !slices.Contains(usersKeys, key) && slices.ContainsFunc(generatedKeys, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
	})
	if len(values) == 0 {
		return nil
	}
	return values
}

func withoutGeneratedSpec(object client.Object) runtime.Object {
	clean := object.DeepCopyObject()
	switch o := clean.(type) {
	case *clusterv1.Cluster:
		if o.Spec.Topology.IsDefined() || controlplanev1.NameOfOmniControlPlane(o) != "" {
			o.Spec.ControlPlaneEndpoint = clusterv1.APIEndpoint{}
		}
		if o.Spec.Topology.IsDefined() {
			o.Spec.ControlPlaneRef, o.Spec.InfrastructureRef = clusterv1.ContractVersionedObjectReference{}, clusterv1.ContractVersionedObjectReference{}
		}
	case *controlplanev1.OmniControlPlane:
		o.Spec.OwnerID, o.Spec.ControlPlaneEndpoint = "", clusterv1.APIEndpoint{}
		if o.Spec.OmniClusterName == o.Namespace+"_"+o.Labels[clusterv1.ClusterNameLabel] {
			o.Spec.OmniClusterName = ""
		}
	}
	return clean
}
