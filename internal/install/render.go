package install

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	operatorv1 "sigs.k8s.io/cluster-api-operator/api/v1alpha2"

	"github.com/omnebula/omnebula/internal/release"
)

const (
	kindCRD          = "CustomResourceDefinition"
	kindDeployment   = "Deployment"
	kindNamespace    = "Namespace"
	managerContainer = "manager"
)

// workloads foresees the objects of a provider that run Pods. It returns none if the plan lacks its manifests.
func (p Plan) workloads(provider Provider) ([]unstructured.Unstructured, error) {
	return p.render(provider, mayRunPods)
}

// render does to the chosen documents what the operator does, in its order: variables, spec.deployment, patches.
func (p Plan) render(provider Provider, chosen func(document []byte) bool) ([]unstructured.Unstructured, error) {
	variables, additional, err := p.inputsOf(provider)
	if err != nil || provider.Manifests == nil {
		return nil, err
	}
	components, err := componentsIn(provider.Manifests)
	if err != nil {
		return nil, err
	}
	documents, err := split(slices.Concat(components, []byte("\n"+separator+additional)))
	if err != nil {
		return nil, err
	}
	documents = slices.DeleteFunc(documents, func(document []byte) bool { return !chosen(document) })
	source := release.Provider{Name: provider.Name, Type: provider.Type, Version: provider.Spec.Version, Components: bytes.Join(documents, []byte(separator))}
	// It reads nothing, so nothing can take long.
	objects, err := source.ObjectsIn(context.Background(), provider.Namespace, variables)
	if err != nil {
		return nil, err
	}
	// The plan has the Namespace, and Apply writes the inventory's entry, which is the last.
	objects = slices.DeleteFunc(objects[:len(objects)-1], func(object unstructured.Unstructured) bool { return object.GetKind() == kindNamespace })
	if err := customize(objects, provider.Spec); err != nil {
		return nil, err
	}
	return objects, applyPatches(objects, provider.Spec)
}

func (p Plan) inputsOf(provider Provider) (variables map[string]string, additional string, err error) {
	variables = map[string]string{}
	if ref := provider.Spec.ConfigSecret; ref != nil {
		secret := find(p.Secrets, ref.Namespace, ref.Name)
		if secret == nil {
			return nil, "", fmt.Errorf("its configSecret, the Secret %s/%s, is missing", ref.Namespace, ref.Name)
		}
		for name, value := range secret.Data {
			variables[name] = string(value)
		}
		maps.Copy(variables, secret.StringData)
	}
	if ref := provider.Spec.AdditionalManifestsRef; ref != nil {
		configMap := find(p.ConfigMaps, ref.Namespace, ref.Name)
		if configMap == nil {
			return nil, "", fmt.Errorf("its additionalManifests, the ConfigMap %s/%s, is missing", ref.Namespace, ref.Name)
		}
		additional = configMap.Data[operatorv1.AdditionalManifestsConfigMapKey]
	}
	return variables, additional, nil
}

// customize applies what a provider object says of images, environment, tolerations and feature gates.
func customize(objects []unstructured.Unstructured, spec operatorv1.ProviderSpec) error {
	deployments, err := deploymentsIn(objects)
	if err != nil {
		return err
	}
	for i := range objects {
		if objects[i].GetKind() != kindDeployment {
			continue
		}
		name := objects[i].GetName()
		settings := operatorv1.AdditionalDeployments{Manager: spec.Manager, Deployment: spec.Deployment}
		if len(deployments) > 1 && (!strings.HasPrefix(name, "ca") || !strings.HasSuffix(name, "-controller-manager")) {
			settings = spec.AdditionalDeployments[name]
		}
		deployment := find(deployments, objects[i].GetNamespace(), name)
		customizePod(&deployment.Spec.Template.Spec, settings)
		if objects[i].Object, err = runtime.DefaultUnstructuredConverter.ToUnstructured(deployment); err != nil {
			return err
		}
	}
	return nil
}

func customizePod(pod *corev1.PodSpec, settings operatorv1.AdditionalDeployments) {
	var overrides []operatorv1.ContainerSpec
	if deployment := settings.Deployment; deployment != nil {
		if overrides = deployment.Containers; deployment.Tolerations != nil {
			pod.Tolerations = *deployment.Tolerations
		}
	}
	for i := range pod.Containers {
		container := &pod.Containers[i]
		for _, override := range overrides {
			if override.Name == container.Name {
				customizeContainer(container, override)
			}
		}
		if container.Name == managerContainer && settings.Manager != nil && len(settings.Manager.FeatureGates) > 0 {
			setFeatureGates(container, settings.Manager.FeatureGates)
		}
	}
}

func customizeContainer(container *corev1.Container, override operatorv1.ContainerSpec) {
	if override.ImageURL != nil {
		container.Image = *override.ImageURL
	}
	for _, variable := range override.Env {
		container.Env = append(slices.DeleteFunc(container.Env, func(old corev1.EnvVar) bool { return old.Name == variable.Name }), variable)
	}
}

func setFeatureGates(container *corev1.Container, gates map[string]bool) {
	const flag = "--feature-gates="
	var settings []string
	for _, name := range slices.Sorted(maps.Keys(gates)) {
		settings = append(settings, fmt.Sprintf("%s=%t", name, gates[name]))
	}
	i := slices.IndexFunc(container.Args, func(arg string) bool { return strings.HasPrefix(arg, flag) })
	if i < 0 {
		container.Args = append(container.Args, flag+strings.Join(settings, ","))
		return
	}
	// The last setting of a gate counts.
	container.Args[i] += "," + strings.Join(settings, ",")
}

// needsOperator says why render does not give what the operator would install, or "".
func (p Provider) needsOperator() string {
	if p.Manifests == nil {
		return "its manifests are to be downloaded"
	}
	if p.Spec.Deployment != nil || len(p.Spec.AdditionalDeployments) > 0 {
		return "it has spec.deployment or spec.additionalDeployments"
	}
	if manager := p.Spec.Manager.DeepCopy(); manager != nil {
		manager.FeatureGates, manager.Verbosity = nil, max(manager.Verbosity, 1) // The schema's default.
		if !equality.Semantic.DeepEqual(manager, &operatorv1.ManagerSpec{Verbosity: 1}) {
			return "its spec.manager has more than featureGates"
		}
	}
	return ""
}

func deploymentsIn(objects []unstructured.Unstructured) ([]appsv1.Deployment, error) {
	var deployments []appsv1.Deployment
	for _, object := range objects {
		if object.GetKind() != kindDeployment {
			continue
		}
		var deployment appsv1.Deployment
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &deployment); err != nil {
			return nil, fmt.Errorf("reading the Deployment %s: %w", object.GetName(), err)
		}
		deployments = append(deployments, deployment)
	}
	return deployments, nil
}
