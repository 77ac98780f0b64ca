package install

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	operatorv1 "sigs.k8s.io/cluster-api-operator/api/v1alpha2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/omnebula/omnebula/internal/kube"
)

// ErrNoProviders means that a cluster is not a management cluster.
var ErrNoProviders = errors.New("neither clusterctl nor the Cluster API Operator has installed Cluster API in it")

// Read returns the plan that repeats a management cluster's providers, whoever installed them. Their manifests come
// from the cluster, so nothing is downloaded again. cert-manager and the operator are those of Default.
func Read(ctx context.Context, source kube.Target, o Options) (Plan, error) {
	c, err := connect(source, nil)
	if err != nil {
		return Plan{}, err
	}
	found, err := c.inventory(ctx)
	if err == nil && found.core() == nil {
		err = ErrNoProviders
	}
	if err != nil {
		return Plan{}, fmt.Errorf("reading the cluster of %s: %w", source, err)
	}
	plan, _, err := start(ctx, o)
	if err != nil {
		return Plan{}, err
	}
	var components capture
	for _, known := range found {
		if known.object == nil {
			err = components.addTo(ctx, &plan, c, known.Provider)
		} else {
			err = plan.addInstalled(ctx, c, known)
		}
		if err == nil {
			err = plan.addMounted(ctx, c, known.Provider)
		}
		if err != nil {
			return Plan{}, fmt.Errorf("reading %s: %w", known, err)
		}
	}
	return plan.settled()
}

func (p *Plan) addInstalled(ctx context.Context, c cluster, known installed) error {
	if known.object.GetDeletionTimestamp() != nil {
		return errors.New("it is being deleted")
	}
	if version := known.object.GetStatus().InstalledVersion; version == nil || *version != known.Spec.Version {
		return errors.New("the operator has not installed the version in its spec: wait for that, or mend what its conditions name")
	}
	provider, err := p.readInputs(ctx, c, known)
	if err != nil {
		return err
	}
	// Those of Helm, Flux or Argo CD would claim that they look after the copy.
	provider.Labels = nil
	var namespace corev1.Namespace
	if err := c.Get(ctx, client.ObjectKey{Name: provider.Namespace}, &namespace); err != nil {
		return err
	}
	p.Providers, p.Namespaces = append(p.Providers, provider), put(p.Namespaces, corev1.Namespace{ObjectMeta: portable(namespace.ObjectMeta)})
	return nil
}

// readInputs adds to the plan what the operator makes a provider from, and returns it with its manifests.
func (p *Plan) readInputs(ctx context.Context, c cluster, known installed) (Provider, error) {
	provider := known.Provider
	provider.Spec = *provider.Spec.DeepCopy()
	if ref := provider.Spec.ConfigSecret; ref != nil {
		if err := p.readSecret(ctx, c, ref.Namespace, ref.Name); err != nil {
			return provider, fmt.Errorf("its configSecret: %w", err)
		}
	}
	if ref := provider.Spec.AdditionalManifestsRef; ref != nil {
		if err := p.readConfigMap(ctx, c, ref.Namespace, ref.Name); err != nil {
			return provider, fmt.Errorf("its additionalManifests: %w", err)
		}
	}
	selector, err := manifestsSelector(known.object)
	if err != nil {
		return provider, err
	}
	var list corev1.ConfigMapList
	if err := c.List(ctx, &list, client.InNamespace(provider.Namespace), client.MatchingLabelsSelector{Selector: selector}); err != nil {
		return provider, err
	}
	i := slices.IndexFunc(list.Items, func(configMap corev1.ConfigMap) bool { return versionOf(configMap) == provider.Spec.Version })
	if i < 0 {
		return provider, fmt.Errorf("no ConfigMap in %s with the labels %s holds its version %s", provider.Namespace, selector, provider.Spec.Version)
	}
	provider.Manifests = &list.Items[i]
	provider.Manifests.ObjectMeta = portable(provider.Manifests.ObjectMeta)
	return provider, nil
}

// manifestsSelector selects the user's ConfigMap, or else the one in which the operator keeps its download.
// An operator that finds such a one does not download.
func manifestsSelector(object providerObject) (labels.Selector, error) {
	spec := object.GetSpec()
	if spec.FetchConfig != nil && spec.FetchConfig.Selector != nil {
		return metav1.LabelSelectorAsSelector(spec.FetchConfig.Selector)
	}
	return labels.SelectorFromSet(downloadLabels(object)), nil
}

func downloadLabels(object providerObject) labels.Set {
	spec := object.GetSpec()
	set := labels.Set{
		operatorv1.ConfigMapNameLabel: object.GetName(), operatorv1.ConfigMapTypeLabel: object.GetType(),
		operatorv1.ConfigMapVersionLabelName: spec.Version, "managed-by.operator.cluster.x-k8s.io": "true",
	}
	if spec.FetchConfig != nil && spec.FetchConfig.OCI != "" {
		set["provider.cluster.x-k8s.io/source"] = "oci"
	}
	return set
}

func versionOf(manifests corev1.ConfigMap) string {
	if version, ok := manifests.Labels[operatorv1.ConfigMapVersionLabelName]; ok {
		return version
	}
	return manifests.Name
}

// addMounted adds the Secrets and ConfigMaps that a provider's Pods use, and that the user made.
func (p *Plan) addMounted(ctx context.Context, c cluster, provider Provider) error {
	deployments, err := c.deploymentsOf(ctx, provider)
	if err != nil {
		return err
	}
	for _, deployment := range deployments {
		secrets, configMaps := usedBy(deployment.Spec.Template.Spec)
		for _, name := range secrets {
			var secret corev1.Secret
			if err := c.Get(ctx, client.ObjectKey{Namespace: provider.Namespace, Name: name}, &secret); client.IgnoreNotFound(err) != nil {
				return err
			} else if err == nil && isUsers(secret.ObjectMeta) {
				p.putSecret(secret)
			}
		}
		for _, name := range configMaps {
			var configMap corev1.ConfigMap
			if err := c.Get(ctx, client.ObjectKey{Namespace: provider.Namespace, Name: name}, &configMap); client.IgnoreNotFound(err) != nil {
				return err
			} else if err == nil && isUsers(configMap.ObjectMeta) {
				p.putConfigMap(configMap)
			}
		}
	}
	return nil
}

// isUsers leaves out a provider's components, and what cert-manager and Kubernetes make in each cluster anew.
func isUsers(object metav1.ObjectMeta) bool {
	return !metav1.HasLabel(object, clusterv1.ProviderNameLabel) && !metav1.HasAnnotation(object, certificateAnnotation) && object.Name != "kube-root-ca.crt"
}

func (p *Plan) readSecret(ctx context.Context, c cluster, namespace, name string) error {
	var secret corev1.Secret
	err := c.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, &secret)
	if err == nil {
		p.putSecret(secret)
	}
	return err
}

func (p *Plan) readConfigMap(ctx context.Context, c cluster, namespace, name string) error {
	var configMap corev1.ConfigMap
	err := c.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, &configMap)
	if err == nil {
		p.putConfigMap(configMap)
	}
	return err
}

func (p *Plan) putSecret(secret corev1.Secret) {
	secret.ObjectMeta = portable(secret.ObjectMeta)
	p.Secrets = put(p.Secrets, secret)
}

func (p *Plan) putConfigMap(configMap corev1.ConfigMap) {
	configMap.ObjectMeta = portable(configMap.ObjectMeta)
	p.ConfigMaps = put(p.ConfigMaps, configMap)
}

// portable returns the part of an object's metadata that holds in another cluster.
func portable(object metav1.ObjectMeta) metav1.ObjectMeta {
	annotations := maps.Clone(object.Annotations)
	maps.DeleteFunc(annotations, func(name, _ string) bool {
		return name == corev1.LastAppliedConfigAnnotation || strings.HasPrefix(name, "deployment.kubernetes.io/")
	})
	return metav1.ObjectMeta{Namespace: object.Namespace, Name: object.Name, Labels: object.Labels, Annotations: annotations}
}
