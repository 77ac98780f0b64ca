package localcluster

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"
)

// ParseManifest splits multi-document YAML into its objects, skipping empty documents and unpacking lists.
func ParseManifest(manifest []byte) ([]*unstructured.Unstructured, error) {
	reader := yaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(bytes.TrimPrefix(manifest, []byte("\ufeff")))))
	var objects []*unstructured.Unstructured
	for number := 1; ; number++ {
		document, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return objects, nil
		}
		var found []*unstructured.Unstructured
		if err == nil {
			found, err = parseDocument(document)
		}
		if err != nil {
			return nil, fmt.Errorf("YAML document %d: %w", number, err)
		}
		objects = append(objects, found...)
	}
}

func parseDocument(document []byte) ([]*unstructured.Unstructured, error) {
	parsed := &unstructured.Unstructured{}
	if err := yaml.Unmarshal(document, &parsed.Object); err != nil || parsed.Object == nil {
		return nil, err
	}
	var objects []*unstructured.Unstructured
	add := func(item runtime.Object) error {
		object, _ := item.(*unstructured.Unstructured)
		if object == nil || object.GetAPIVersion() == "" || object.GetKind() == "" || object.GetName() == "" {
			return errors.New("an object needs apiVersion, kind and metadata.name")
		}
		objects = append(objects, object)
		return nil
	}
	var err error
	if parsed.IsList() {
		err = parsed.EachListItem(add)
	} else {
		err = add(parsed)
	}
	return objects, err
}
