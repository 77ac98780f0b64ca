package release

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	operatorv1 "sigs.k8s.io/cluster-api-operator/api/v1alpha2"
)

const (
	// maxConfigMapSize is the API server's limit on a ConfigMap's values.
	maxConfigMapSize = corev1.MaxSecretSize
	// maxPlainSize keeps room for other annotations beside the copy that a client-side `kubectl apply` makes.
	maxPlainSize = validation.TotalAnnotationSizeLimitB - 8<<10
)

// ConfigMap holds the provider for FetchSelector. Components that `kubectl apply` could not take
// as text are compressed; it is an error if they do not fit even then.
func (p Provider) ConfigMap() (*corev1.ConfigMap, error) {
	namespace, err := p.Namespace()
	if err != nil {
		return nil, err
	}
	metadata := p.Files[metadataFile]
	configMap := &corev1.ConfigMap{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"},
		// The operator keeps its own downloads under <type>-<name>-<version>, and would take this one for such.
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: p.Label() + "-release-" + p.Version, Labels: p.selector()},
		Data:       map[string]string{operatorv1.MetadataConfigMapKey: string(metadata), operatorv1.ComponentsConfigMapKey: string(p.Components)},
	}
	plain, err := json.Marshal(configMap)
	if err != nil || len(plain) <= maxPlainSize {
		return configMap, err
	}
	compressed, err := compress(p.Components)
	if err != nil {
		return nil, err
	}
	if size := len(metadata) + len(compressed); size > maxConfigMapSize {
		return nil, fmt.Errorf("%s of %s takes %d bytes when compressed, and a ConfigMap holds %d", p.ComponentsFile(), p.Label(), size, maxConfigMapSize)
	}
	delete(configMap.Data, operatorv1.ComponentsConfigMapKey)
	configMap.BinaryData = map[string][]byte{operatorv1.ComponentsConfigMapKey: compressed}
	configMap.Annotations = map[string]string{operatorv1.CompressedAnnotation: operatorv1.TrueValue}
	return configMap, nil
}

// selector includes the version, because the operator fails when more than one ConfigMap matches.
// The last label keeps out the ConfigMap that the operator made when the provider had another form.
func (p Provider) selector() map[string]string {
	return map[string]string{
		operatorv1.ConfigMapNameLabel:        p.Name,
		operatorv1.ConfigMapTypeLabel:        strings.TrimSuffix(p.ComponentsFile(), "-components.yaml"),
		operatorv1.ConfigMapVersionLabelName: p.Version,
		"app.kubernetes.io/part-of":          Name,
	}
}

func compress(data []byte) ([]byte, error) {
	var compressed bytes.Buffer
	w, err := gzip.NewWriterLevel(&compressed, gzip.BestCompression)
	if err != nil {
		return nil, err
	}
	_, err = w.Write(data)
	err = errors.Join(err, w.Close())
	return compressed.Bytes(), err
}
