package manifest

import (
	"encoding/json"
	"errors"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/runtime/schema"
	kubejson "sigs.k8s.io/json"
)

// Document is one YAML document, or one item of a List. It need not be a Kubernetes object: what it lacks is empty.
type Document struct {
	Position                          Position
	APIVersion, Kind, Namespace, Name string
	// JSON is the content, as kubectl would send it.
	JSON []byte

	chunk chunk
	node  *yaml.Node
}

func newDocument(c chunk, node *yaml.Node, data []byte) Document {
	d := Document{Position: c.at(node.Line), JSON: data, chunk: c, node: node}
	d.APIVersion, d.Kind = d.scalar("apiVersion"), d.scalar("kind")
	d.Namespace, d.Name = d.scalar("metadata", "namespace"), d.scalar("metadata", "name")
	return d
}

func (d Document) scalar(path ...string) string {
	node := d.node
	for _, name := range path {
		if _, node = child(node, name); node == nil {
			return ""
		}
	}
	if node = resolve(node); node.Tag == "!!null" {
		return ""
	}
	return node.Value
}

// GroupVersionKind returns the document's type.
func (d Document) GroupVersionKind() schema.GroupVersionKind {
	return schema.FromAPIVersionAndKind(d.APIVersion, d.Kind)
}

// Text returns the YAML document as it was written, less encoding and line ends. For an item of a List it is the List's.
func (d Document) Text() string {
	return d.chunk.text
}

// At returns the position of a field such as "spec.patches[1].name", or of the nearest field above it that is there.
func (d Document) At(path string) Position {
	at, node := d.Position, d.node
	steps := strings.FieldsFunc(path, func(r rune) bool { return strings.ContainsRune(".[]", r) })
	for len(steps) > 0 {
		// A key may hold dots itself, as those of labels do.
		var start, value *yaml.Node
		taken := 0
		for value == nil && taken < len(steps) {
			taken++
			start, value = child(node, strings.Join(steps[:taken], "."))
		}
		if value == nil {
			break
		}
		at, node, steps = d.chunk.at(start.Line), value, steps[taken:]
	}
	return at
}

// Decode fills in a value with JSON tags, and ignores the fields that it lacks.
func (d Document) Decode(into any) error {
	return kubejson.UnmarshalCaseSensitivePreserveInts(d.JSON, into)
}

// DecodeStrict fills in a value with JSON tags, and reports unknown fields and the first value of a wrong type.
func (d Document) DecodeStrict(into any) Problems {
	unknown, err := kubejson.UnmarshalStrict(d.JSON, into)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return Problems{d.At(wrong.Field).Errorf("%s: expected %s, found %s", wrong.Field, wrong.Type, wrong.Value)}
	}
	if err != nil {
		return Problems{d.Position.Errorf("%v", err)}
	}
	var problems Problems
	for _, err := range unknown {
		at := d.Position
		if field, ok := errors.AsType[kubejson.FieldError](err); ok {
			at = d.At(field.FieldPath())
		}
		problems = append(problems, at.Errorf("%v", err))
	}
	return problems
}
