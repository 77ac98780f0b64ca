package bundle

import (
	"errors"
	"slices"

	"go.yaml.in/yaml/v3"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kubeyaml "sigs.k8s.io/yaml"

	"github.com/omnebula/omnebula/internal/yamlnode"
)

const (
	caName = "registry-ca"
	caPath = "/etc/" + caName
)

// trusting makes the operator trust a CA besides its image's own. It pulls providers itself, and has no setting for that.
func trusting(operator documents, ca string) (documents, error) {
	i := slices.IndexFunc(operator, func(object *yaml.Node) bool { return yamlnode.Field(object, "kind").Value == "Deployment" })
	if i < 0 || len(operator[i:i+1].containers()) == 0 {
		return nil, errors.New("it has no Deployment")
	}
	deployment := operator[i : i+1]
	configMap, err := toNode(corev1.ConfigMap{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"},
		ObjectMeta: metav1.ObjectMeta{Name: caName, Namespace: yamlnode.Field(yamlnode.Field(operator[i], "metadata"), "namespace").Value},
		Data:       map[string]string{"ca.crt": ca},
	})
	source := &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: caName}}
	err = errors.Join(err, appendTo(podSpecs(deployment)[0], "volumes", corev1.Volume{Name: caName, VolumeSource: corev1.VolumeSource{ConfigMap: source}}))
	for _, container := range deployment.containers() {
		err = errors.Join(err,
			appendTo(container, "volumeMounts", corev1.VolumeMount{Name: caName, MountPath: caPath, ReadOnly: true}),
			appendTo(container, "env", corev1.EnvVar{Name: "SSL_CERT_DIR", Value: caPath}))
	}
	return slices.Insert(operator, i, configMap), err
}

// appendTo adds an item to a list, which need not exist.
func appendTo[T any](mapping *yaml.Node, key string, item T) error {
	node, err := toNode(item)
	if err != nil {
		return err
	}
	list := yamlnode.Field(mapping, key)
	if list.IsZero() {
		mapping.Content = append(mapping.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: key}, list)
	}
	*list = yaml.Node{Kind: yaml.SequenceNode, Content: append(list.Content, node)}
	return nil
}

func toNode[T any](value T) (*yaml.Node, error) {
	data, err := kubeyaml.Marshal(value)
	if err != nil {
		return nil, err
	}
	var document yaml.Node
	if err := yaml.Unmarshal(data, &document); err != nil {
		return nil, err
	}
	return document.Content[0], nil
}
