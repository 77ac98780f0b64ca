package install

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	operatorv1 "sigs.k8s.io/cluster-api-operator/api/v1alpha2"
	clusterctlv1 "sigs.k8s.io/cluster-api/cmd/clusterctl/api/v1alpha3"

	"github.com/omnebula/omnebula/internal/manifest"
)

// WithProviders takes from the user's files the operator's provider objects and the Secrets, ConfigMaps and Namespaces
// that go with them, and returns the other documents. An object replaces the plan's provider of its kind and name,
// from which it takes the namespace, version, manifests and feature gates that it does not name.
func (p Plan) WithProviders(documents []manifest.Document) (Plan, []manifest.Document, error) {
	p = p.clone()
	var given []manifest.Document
	var rest []manifest.Document
	for _, document := range documents {
		if document.GroupVersionKind().Group == operatorv1.GroupVersion.Group {
			given = append(given, document)
		} else {
			rest = append(rest, document)
		}
	}
	var seen []string
	for _, document := range given {
		provider, err := p.decodeProvider(document, &rest)
		if err == nil && slices.Contains(seen, provider.Label()) {
			err = errors.New("it is given twice")
		}
		if problems, ok := errors.AsType[problemsError](err); ok {
			return Plan{}, nil, manifest.Problems(problems).Err()
		} else if err != nil {
			return Plan{}, nil, fmt.Errorf("%s: %s %s: %w", document.Position, document.Kind, document.Name, err)
		}
		seen = append(seen, provider.Label())
		if known := p.provider(provider); known != nil {
			*known = provider
		} else {
			p.Providers = append(p.Providers, provider)
		}
	}
	rest, err := p.takeSurroundings(rest)
	if err != nil {
		return Plan{}, nil, err
	}
	p, err = p.settled()
	return p, rest, err
}

// problemsError carries problems that name their own place.
type problemsError manifest.Problems

func (e problemsError) Error() string { return manifest.Problems(e).String() }

// provider returns the plan's provider that another would replace, or nil. A cluster has one core, of whatever name.
func (p Plan) provider(like Provider) *Provider {
	for i, known := range p.Providers {
		if known.Type == like.Type && (known.Name == like.Name || like.Type == clusterctlv1.CoreProviderType) {
			return &p.Providers[i]
		}
	}
	return nil
}

// decodeProvider takes the provider's manifests out of the other documents, if they are there.
func (p Plan) decodeProvider(document manifest.Document, others *[]manifest.Document) (Provider, error) {
	kind := clusterctlv1.ProviderType(document.Kind)
	object, err := newProviderObject(kind)
	if err != nil || document.APIVersion != operatorv1.GroupVersion.String() {
		return Provider{}, fmt.Errorf("it is not one of the providers of %s", operatorv1.GroupVersion)
	}
	if problems := document.DecodeStrict(object); len(problems) > 0 {
		return Provider{}, problemsError(problems)
	}
	var known Provider
	if found := p.provider(Provider{Type: kind, Name: document.Name}); found != nil && found.Name == document.Name {
		known = *found
	}
	object.SetNamespace(cmp.Or(object.GetNamespace(), known.Namespace))
	if object.GetName() == "" || object.GetNamespace() == "" {
		return Provider{}, errors.New("it needs metadata.name and metadata.namespace")
	}
	provider := providerOf(kind, object)
	provider.inherit(known)
	if fetch := provider.Spec.FetchConfig; fetch != nil && fetch.Selector != nil {
		err = provider.takeManifests(others, known)
	}
	return provider, err
}

func (p *Provider) inherit(known Provider) {
	p.Spec.Version = cmp.Or(p.Spec.Version, known.Spec.Version)
	if p.Spec.FetchConfig == nil && known.Manifests != nil && p.Spec.Version == known.Spec.Version {
		p.Spec.FetchConfig, p.Manifests = known.Spec.FetchConfig, known.Manifests
		p.Manifests.Namespace = p.Namespace
	}
	if known.Spec.Manager == nil {
		return
	}
	for gate, on := range known.Spec.Manager.FeatureGates {
		p.Spec.Manager = cmp.Or(p.Spec.Manager, &operatorv1.ManagerSpec{})
		if p.Spec.Manager.FeatureGates == nil {
			p.Spec.Manager.FeatureGates = map[string]bool{}
		}
		if _, named := p.Spec.Manager.FeatureGates[gate]; !named {
			p.Spec.Manager.FeatureGates[gate] = on
		}
	}
}

func (p *Provider) takeManifests(documents *[]manifest.Document, known Provider) error {
	selector, err := metav1.LabelSelectorAsSelector(p.Spec.FetchConfig.Selector)
	if err != nil {
		return fmt.Errorf("spec.fetchConfig.selector: %w", err)
	}
	fits := func(configMap corev1.ConfigMap) bool {
		return selector.Matches(labels.Set(configMap.Labels)) && (p.Spec.Version == "" || versionOf(configMap) == p.Spec.Version)
	}
	for i, document := range *documents {
		var configMap corev1.ConfigMap
		if isCore(document, "ConfigMap") && document.Namespace == p.Namespace && document.Decode(&configMap) == nil && fits(configMap) {
			configMap.ObjectMeta = portable(configMap.ObjectMeta)
			p.Manifests, p.Spec.Version, *documents = &configMap, versionOf(configMap), slices.Delete(*documents, i, i+1)
			return nil
		}
	}
	if known.Manifests == nil || !fits(*known.Manifests) {
		return fmt.Errorf("the files hold no ConfigMap in %s with the labels %s and its version", p.Namespace, selector)
	}
	p.Manifests = known.Manifests
	p.Manifests.Namespace = p.Namespace
	return nil
}

func isCore(document manifest.Document, kind string) bool {
	return document.APIVersion == "v1" && document.Kind == kind
}

// takeSurroundings takes all that is in a provider's namespace, unless clusters live there too.
func (p *Plan) takeSurroundings(documents []manifest.Document) (rest []manifest.Document, err error) {
	shared := map[string]bool{}
	for _, document := range documents {
		if !isCore(document, "Secret") && !isCore(document, "ConfigMap") && !isCore(document, kindNamespace) {
			shared[cmp.Or(document.Namespace, metav1.NamespaceDefault)] = true
		}
	}
	wanted := func(object metav1.Object) bool {
		return slices.ContainsFunc(p.Providers, func(provider Provider) bool {
			return provider.refersTo(object) || provider.Namespace == object.GetNamespace() && !shared[provider.Namespace]
		})
	}
	for _, document := range documents {
		at := metav1.ObjectMeta{Namespace: document.Namespace, Name: document.Name}
		secret, configMap, namespace := corev1.Secret{ObjectMeta: at}, corev1.ConfigMap{ObjectMeta: at}, corev1.Namespace{}
		var problems manifest.Problems
		home := document.Namespace
		switch {
		case isCore(document, "Secret") && wanted(&secret):
			problems = document.DecodeStrict(&secret)
			p.putSecret(secret)
		case isCore(document, "ConfigMap") && wanted(&configMap):
			problems = document.DecodeStrict(&configMap)
			p.putConfigMap(configMap)
		case isCore(document, kindNamespace) && slices.ContainsFunc(p.Providers, func(provider Provider) bool { return provider.Namespace == document.Name }):
			problems, home = document.DecodeStrict(&namespace), document.Name
			p.Namespaces = put(p.Namespaces, corev1.Namespace{ObjectMeta: portable(namespace.ObjectMeta)})
		default:
			rest = append(rest, document)
			continue
		}
		if err := problems.Err(); err != nil {
			return nil, err
		}
		// A cluster may use it too.
		if shared[home] {
			rest = append(rest, document)
		}
	}
	return rest, nil
}
