package omnitemplate

import (
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	bootstrapv1 "github.com/omnebula/omnebula/api/bootstrap/v1alpha1"
	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
)

// The kinds of a Source.
const (
	ConfigMapKind = "ConfigMap"
	SecretKind    = "Secret"
)

// Source is a ConfigMap or a Secret of the cluster's namespace.
type Source struct{ Kind, Name string }

func (s Source) String() string { return s.Kind + " " + s.Name }

// Values holds the data of the sources that exist, by key.
type Values map[Source]map[string]string

// AddConfigMap makes a ConfigMap's data known.
func (v Values) AddConfigMap(configMap *corev1.ConfigMap) {
	v.add(Source{ConfigMapKind, configMap.Name}, configMap.BinaryData, configMap.Data)
}

// AddSecret makes a Secret's data known, stringData included.
func (v Values) AddSecret(secret *corev1.Secret) {
	v.add(Source{SecretKind, secret.Name}, secret.Data, secret.StringData)
}

func (v Values) add(source Source, binary map[string][]byte, text map[string]string) {
	v[source] = map[string]string{}
	for key, value := range binary {
		v[source][key] = string(value)
	}
	for key, value := range text {
		v[source][key] = value
	}
}

// SourcesOfCluster returns the sources that a control plane's settings name. One may come twice.
func SourcesOfCluster(settings controlplanev1.ClusterSettings) []Source {
	sources := slices.Concat(SourcesOf(settings.TalosSettings), SourcesOf(settings.ControlPlaneSet.TalosSettings), SourcesOf(settings.OmniConfig.TalosSettings))
	for _, set := range settings.WorkerSets {
		sources = append(sources, SourcesOf(set.TalosSettings)...)
	}
	for _, manifest := range settings.Manifests {
		sources = appendSource(sources, manifest.ValueFrom)
	}
	for _, check := range settings.HealthChecks {
		sources = appendSource(sources, check.ValueFrom)
	}
	for _, mirror := range settings.RegistryMirrors {
		if name := mirror.CredentialsSecretRef.Name; name != "" {
			sources = append(sources, Source{SecretKind, name})
		}
	}
	return sources
}

// SourcesOf returns the sources that patches name. One may come twice.
func SourcesOf(settings bootstrapv1.TalosSettings) []Source {
	var sources []Source
	for _, patch := range settings.Patches {
		sources = appendSource(sources, patch.ValueFrom)
	}
	return sources
}

func appendSource(sources []Source, from bootstrapv1.ValueSource) []Source {
	if source, _ := sourceOf(from); source.Name != "" {
		return append(sources, source)
	}
	return sources
}

func sourceOf(from bootstrapv1.ValueSource) (source Source, key string) {
	if from.SecretKeyRef.Name != "" {
		return Source{SecretKind, from.SecretKeyRef.Name}, from.SecretKeyRef.Key
	}
	return Source{ConfigMapKind, from.ConfigMapKeyRef.Name}, from.ConfigMapKeyRef.Key
}

type missingError string

func (e missingError) Error() string { return string(e) }

// IsMissing reports whether an error says that a source, or a key of one, is not there.
func IsMissing(err error) bool {
	_, missing := errors.AsType[missingError](err)
	return missing
}

func (v Values) get(source Source, key string) (string, error) {
	data, exists := v[source]
	if !exists {
		return "", missingError(fmt.Sprintf("%s does not exist", source))
	}
	value, exists := data[key]
	if !exists {
		return "", missingError(fmt.Sprintf("%s has no key %s", source, key))
	}
	return value, nil
}
