package install

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/client-go/discovery"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	clusterctlv1 "sigs.k8s.io/cluster-api/cmd/clusterctl/api/v1alpha3"
	utilyaml "sigs.k8s.io/cluster-api/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/omnebula/omnebula/internal/release"
)

// capture holds the objects that clusterctl installed. It keeps neither their manifests nor the variables that went
// into them, so a provider is repeated from the objects themselves.
type capture struct{ objects []unstructured.Unstructured }

// derivedKinds inherit clusterctl's labels from components, or are its own.
var derivedKinds = []string{"Endpoints", "EndpointSlice", "Pod", "ReplicaSet", "CertificateRequest", "Event"}

func (x *capture) load(ctx context.Context, c cluster) error {
	server, err := discovery.NewDiscoveryClientForConfig(c.config)
	if err != nil {
		return err
	}
	lists, err := server.ServerPreferredResources()
	// Only an aggregated API can fail alone, such as that for metrics, and no provider's components are in one.
	if err != nil && !discovery.IsGroupDiscoveryFailedError(err) {
		return err
	}
	for _, list := range discovery.FilteredBy(discovery.SupportsAllVerbs{Verbs: []string{"list", "create"}}, lists) {
		for _, resource := range list.APIResources {
			gvk := schema.FromAPIVersionAndKind(list.GroupVersion, resource.Kind)
			if gvk.Group == clusterctlv1.GroupVersion.Group || slices.Contains(derivedKinds, gvk.Kind) {
				continue
			}
			var found unstructured.UnstructuredList
			found.SetGroupVersionKind(gvk.GroupVersion().WithKind(gvk.Kind + "List"))
			if err := c.List(ctx, &found, client.HasLabels{clusterctlv1.ClusterctlLabel, clusterv1.ProviderNameLabel}); err != nil {
				return fmt.Errorf("listing %s: %w", resource.Name, err)
			}
			x.objects = append(x.objects, found.Items...)
		}
	}
	return nil
}

func (x *capture) addTo(ctx context.Context, p *Plan, c cluster, provider Provider) error {
	if x.objects == nil {
		if err := x.load(ctx, c); err != nil {
			return err
		}
	}
	var live corev1.Namespace
	if err := c.Get(ctx, client.ObjectKey{Name: provider.Namespace}, &live); err != nil {
		return err
	}
	namespace := unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": kindNamespace}}
	namespace.SetName(live.Name)
	namespace.SetLabels(live.Labels)
	components := []unstructured.Unstructured{namespace}
	for _, object := range x.objects {
		if object.GetLabels()[clusterv1.ProviderNameLabel] != provider.Label() || object.GetKind() == kindNamespace || metav1.GetControllerOf(&object) != nil {
			continue
		}
		if object.GetKind() != "Secret" {
			components = append(components, asManifest(object))
			continue
		}
		// Components are stored in a ConfigMap, which is no place for a Secret.
		var secret corev1.Secret
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &secret); err != nil {
			return err
		}
		if !metav1.HasAnnotation(secret.ObjectMeta, certificateAnnotation) && secret.Type != corev1.SecretTypeServiceAccountToken {
			p.putSecret(secret)
		}
	}
	source, err := releaseOf(provider, components)
	if err == nil {
		err = p.addRelease(source)
	}
	if err == nil {
		// The Deployment has its feature gates already.
		p.Providers[len(p.Providers)-1].Spec.Manager = nil
	}
	return err
}

// asManifest drops what the cluster added to an object.
func asManifest(live unstructured.Unstructured) unstructured.Unstructured {
	object := *live.DeepCopy()
	kept := portable(metav1.ObjectMeta{Annotations: live.GetAnnotations()})
	delete(object.Object, "metadata")
	delete(object.Object, "status")
	object.SetNamespace(live.GetNamespace())
	object.SetName(live.GetName())
	object.SetLabels(live.GetLabels())
	if len(kept.Annotations) > 0 {
		object.SetAnnotations(kept.Annotations)
	}
	injected := kept.Annotations["cert-manager.io/inject-ca-from"] != ""
	switch kind := object.GetKind(); {
	case kind == "Service":
		if address, _, _ := unstructured.NestedString(object.Object, "spec", "clusterIP"); address != corev1.ClusterIPNone {
			unstructured.RemoveNestedField(object.Object, "spec", "clusterIP")
		}
		for _, field := range []string{"clusterIPs", "ipFamilies", "ipFamilyPolicy"} {
			unstructured.RemoveNestedField(object.Object, "spec", field)
		}
	case kind == "ServiceAccount":
		delete(object.Object, "secrets")
	case kind == "ClusterRole" && object.Object["aggregationRule"] != nil:
		delete(object.Object, "rules")
	case kind == kindCRD && injected:
		unstructured.RemoveNestedField(object.Object, "spec", "conversion", "webhook", "clientConfig", "caBundle")
	case injected:
		webhooks, _ := object.Object["webhooks"].([]any)
		for _, webhook := range webhooks {
			if fields, ok := webhook.(map[string]any); ok {
				unstructured.RemoveNestedField(fields, "clientConfig", "caBundle")
			}
		}
	}
	return object
}

// literal keeps the substitution of variables from changing text in which they have been filled in.
var literal = strings.NewReplacer("$$", "$$$$", "${", "$${")

func releaseOf(provider Provider, components []unstructured.Unstructured) (release.Provider, error) {
	source := release.Provider{Name: provider.Name, Type: provider.Type, Version: provider.Spec.Version}
	if !slices.ContainsFunc(components, func(object unstructured.Unstructured) bool { return object.GetKind() == kindDeployment }) {
		return source, errors.New("clusterctl's inventory lists it, but it has no Deployment: install it again, or remove it with `clusterctl delete`")
	}
	number, err := version.ParseSemantic(source.Version)
	if err != nil {
		return source, err
	}
	slices.SortStableFunc(components, func(a, b unstructured.Unstructured) int { return stageOf(a.GetKind()) - stageOf(b.GetKind()) })
	text, err := utilyaml.FromUnstructured(components)
	if err != nil {
		return source, err
	}
	metadata, err := yaml.Marshal(clusterctlv1.Metadata{
		TypeMeta: metav1.TypeMeta{APIVersion: clusterctlv1.GroupVersion.String(), Kind: "Metadata"},
		ReleaseSeries: []clusterctlv1.ReleaseSeries{
			{Major: int32(number.Major()), Minor: int32(number.Minor()), Contract: contractOf(components)},
		},
	})
	source.Components, source.Files = []byte(literal.Replace(string(text))), map[string][]byte{"metadata.yaml": metadata}
	return source, err
}

// contractOf is the current contract, unless the provider's CRDs claim only the one before.
func contractOf(components []unstructured.Unstructured) string {
	const earlier = "v1beta1"
	claims := func(contract string) bool {
		return slices.ContainsFunc(components, func(object unstructured.Unstructured) bool {
			return object.GetLabels()[clusterv1.GroupVersion.Group+"/"+contract] != ""
		})
	}
	if claims(earlier) && !claims(clusterv1.GroupVersion.Version) {
		return earlier
	}
	return clusterv1.GroupVersion.Version
}
