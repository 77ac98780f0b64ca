package serviceplan

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/omnebula/omnebula/internal/serviceplan/expr"
)

// Output is one entry of outputParameters, as it is now.
type Output struct {
	Name string
	// Value is a text as it is, and anything else as JSON.
	Value string
	// Missing says why there is no value.
	Missing string
}

type output struct {
	name string
	tree any
}

func (c *compiler) outputs(s *service, path *field.Path) {
	written := s.spec.OperatorCRDConfiguration.OutputParameters
	for _, name := range sortedKeys(written) {
		at := place{service: s, path: path.Key(name), label: "output " + name, live: true, public: true}
		c.checkName(at.path, name)
		tree := c.leaf(at, string(written[name]), nil, readField)
		for reference := range liveReferences(tree) {
			c.checkRead(at, reference)
			// What a function has made of a password would not be recognised.
			if !slices.Contains(tree.(*slot).text, expr.Expr(reference)) {
				c.fail(at.path, "%s cannot be passed to a function", reference)
			}
		}
		s.outputs = append(s.outputs, output{name, tree})
	}
}

// Outputs reads the outputs from the resource as the cluster has it, sorted by name. An internal service has none.
func (s *Service) Outputs(live *unstructured.Unstructured) []Output {
	if s.Internal {
		return nil
	}
	var outputs []Output
	for _, compiled := range s.evaluator.service.outputs {
		e, result := s.reading(live), Output{Name: compiled.name}
		value, err := e.fill(compiled.tree)
		switch text := expr.Format(value); {
		case err != nil:
			result.Missing = err.Error()
		case value == nil:
			result.Missing = "its parameter has no value"
		case len(text) > maxOutputBytes:
			result.Missing = fmt.Sprintf("the value is longer than %d bytes", maxOutputBytes)
		case e.secrets.redact(text) != text:
			result.Missing = "the value holds a password"
		default:
			result.Value = text
		}
		outputs = append(outputs, result)
	}
	return outputs
}
