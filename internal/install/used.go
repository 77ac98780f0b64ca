package install

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// certificateAnnotation is on every Secret that cert-manager issues.
const certificateAnnotation = "cert-manager.io/certificate-name"

// usedBy names the Secrets and ConfigMaps that a Pod needs.
func usedBy(pod corev1.PodSpec) (secrets, configMaps []string) {
	for _, ref := range pod.ImagePullSecrets {
		secrets = append(secrets, ref.Name)
	}
	for _, volume := range pod.Volumes {
		switch {
		case volume.Secret != nil:
			secrets = append(secrets, volume.Secret.SecretName)
		case volume.ConfigMap != nil:
			configMaps = append(configMaps, volume.ConfigMap.Name)
		case volume.Projected != nil:
			for _, source := range volume.Projected.Sources {
				if source.Secret != nil {
					secrets = append(secrets, source.Secret.Name)
				} else if source.ConfigMap != nil {
					configMaps = append(configMaps, source.ConfigMap.Name)
				}
			}
		}
	}
	for _, container := range slices.Concat(pod.InitContainers, pod.Containers) {
		for _, source := range container.EnvFrom {
			if source.SecretRef != nil {
				secrets = append(secrets, source.SecretRef.Name)
			} else if source.ConfigMapRef != nil {
				configMaps = append(configMaps, source.ConfigMapRef.Name)
			}
		}
		for _, variable := range container.Env {
			if from := variable.ValueFrom; from != nil && from.SecretKeyRef != nil {
				secrets = append(secrets, from.SecretKeyRef.Name)
			} else if from != nil && from.ConfigMapKeyRef != nil {
				configMaps = append(configMaps, from.ConfigMapKeyRef.Name)
			}
		}
	}
	return secrets, configMaps
}
