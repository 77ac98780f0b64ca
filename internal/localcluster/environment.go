package localcluster

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

var (
	variableReference = regexp.MustCompile(`\$\$|\$\([^)]*\)`)
	subscriptedField  = regexp.MustCompile(`^metadata\.(labels|annotations)\['(.+)'\]$`)
)

// expand replaces $(NAME) as a kubelet does: $$ is a dollar sign, and an unknown name stays as it is.
func expand(text string, env map[string]string) string {
	return variableReference.ReplaceAllStringFunc(text, func(reference string) string {
		if reference == "$$" {
			return "$"
		}
		if value, ok := env[reference[2:len(reference)-1]]; ok {
			return value
		}
		return reference
	})
}

// sources reads the Secrets and ConfigMaps of one namespace. An absent optional one has no keys.
type sources struct {
	reader    client.Reader
	namespace string
}

func (s sources) secret(ctx context.Context, name string, optional *bool) (map[string][]byte, error) {
	secret := &corev1.Secret{}
	err := s.get(ctx, name, secret, optional)
	return secret.Data, err
}

func (s sources) configMap(ctx context.Context, name string, optional *bool) (map[string][]byte, error) {
	configMap := &corev1.ConfigMap{}
	err := s.get(ctx, name, configMap, optional)
	data := map[string][]byte{}
	maps.Copy(data, configMap.BinaryData)
	for key, value := range configMap.Data {
		data[key] = []byte(value)
	}
	return data, err
}

func (s sources) get(ctx context.Context, name string, into client.Object, optional *bool) error {
	err := s.reader.Get(ctx, client.ObjectKey{Namespace: s.namespace, Name: name}, into)
	if apierrors.IsNotFound(err) && ptr.Deref(optional, false) {
		return nil
	}
	return err
}

// environment works out the variables of a Pod's container.
func (s sources) environment(ctx context.Context, pod *corev1.Pod) (map[string]string, error) {
	env := map[string]string{}
	container := &pod.Spec.Containers[0]
	for _, from := range container.EnvFrom {
		data, err := s.wholeSource(ctx, from)
		if err != nil {
			return nil, err
		}
		for key, value := range data {
			env[from.Prefix+key] = string(value)
		}
	}
	for _, variable := range container.Env {
		if variable.ValueFrom == nil {
			env[variable.Name] = expand(variable.Value, env)
			continue
		}
		value, set, err := s.value(ctx, pod, variable.ValueFrom)
		if err != nil {
			return nil, fmt.Errorf("variable %s: %w", variable.Name, err)
		}
		if set {
			env[variable.Name] = value
		}
	}
	return env, nil
}

func (s sources) wholeSource(ctx context.Context, from corev1.EnvFromSource) (map[string][]byte, error) {
	if from.SecretRef != nil {
		return s.secret(ctx, from.SecretRef.Name, from.SecretRef.Optional)
	}
	return s.configMap(ctx, from.ConfigMapRef.Name, from.ConfigMapRef.Optional)
}

func (s sources) value(ctx context.Context, pod *corev1.Pod, from *corev1.EnvVarSource) (value string, set bool, err error) {
	pick := func(data map[string][]byte, err error, key string, optional *bool) (string, bool, error) {
		value, set := data[key]
		if err == nil && !set && !ptr.Deref(optional, false) {
			err = fmt.Errorf("its source has no key %q", key)
		}
		return string(value), set, err
	}
	switch {
	case from.FieldRef != nil:
		value, err := podField(pod, from.FieldRef.FieldPath)
		return value, true, err
	case from.SecretKeyRef != nil:
		data, err := s.secret(ctx, from.SecretKeyRef.Name, from.SecretKeyRef.Optional)
		return pick(data, err, from.SecretKeyRef.Key, from.SecretKeyRef.Optional)
	case from.ConfigMapKeyRef != nil:
		data, err := s.configMap(ctx, from.ConfigMapKeyRef.Name, from.ConfigMapKeyRef.Optional)
		return pick(data, err, from.ConfigMapKeyRef.Key, from.ConfigMapKeyRef.Optional)
	case from.ResourceFieldRef != nil:
		return "", false, nil // No resource limit applies to a local process.
	default:
		return "", false, errors.New("a local cluster does not support this source")
	}
}

// podField answers the downward API.
func podField(pod *corev1.Pod, path string) (string, error) {
	if match := subscriptedField.FindStringSubmatch(path); match != nil {
		if match[1] == "labels" {
			return pod.Labels[match[2]], nil
		}
		return pod.Annotations[match[2]], nil
	}
	switch path {
	case "metadata.name":
		return pod.Name, nil
	case "metadata.namespace":
		return pod.Namespace, nil
	case "metadata.uid":
		return string(pod.UID), nil
	case "spec.serviceAccountName":
		return pod.Spec.ServiceAccountName, nil
	case "spec.nodeName":
		return pod.Spec.NodeName, nil
	case "status.podIP", "status.podIPs", "status.hostIP", "status.hostIPs":
		return loopback, nil
	default:
		return "", fmt.Errorf("a local cluster does not support the field %s", path)
	}
}
