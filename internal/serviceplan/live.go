package serviceplan

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"

	"github.com/omnebula/omnebula/internal/phrase"
	"github.com/omnebula/omnebula/internal/serviceplan/expr"
)

// reading returns an evaluator of its own that sees the resource, which may be nil.
func (s *Service) reading(live *unstructured.Unstructured) *evaluator {
	e := s.evaluator
	if e.reading, e.left = true, maxInsertedBytes; live != nil {
		e.live = live.Object
	}
	return &e
}

// liveReferences yields the uses of $var._crd in a tree.
func liveReferences(tree any) iter.Seq[*expr.Reference] {
	return func(yield func(*expr.Reference) bool) {
		for s := range slots(tree) {
			for _, part := range s.text {
				for e := range expr.Walk(part) {
					if r, ok := e.(*expr.Reference); ok && isLive(r) && !yield(r) {
						return
					}
				}
			}
		}
	}
}

// checkRead refuses to read back a part of the resource into which the template puts something confidential.
func (c *compiler) checkRead(at place, r *expr.Reference) {
	if at.service.resource == nil {
		return
	}
	found, _ := r.Path[1:].Find(at.service.resource.tree)
	for s := range slots(found) {
		if at.service.traits(s.text...).confidential {
			c.fail(at.path, "%s would show %s, which is confidential", r, s.label)
		}
	}
}

func pathName(path expr.Path) string {
	return cmp.Or(strings.TrimPrefix(path.String(), "."), "the resource")
}

// reported returns the values at a path in the resource, or says what there is instead.
func (e *evaluator) reported(path expr.Path) ([]any, error) {
	values, miss := path.Find(e.live)
	if miss == nil && len(values) > 0 && !slices.ContainsFunc(values, func(value any) bool { return value == nil }) {
		return values, nil
	}
	instead := "it is empty"
	if miss != nil {
		instead = pathName(miss.Found) + " " + e.describeMiss(miss)
	}
	return nil, fmt.Errorf("%s is not reported yet: %s", pathName(path), instead)
}

func (e *evaluator) describeMiss(miss *expr.Miss) string {
	choices := miss.Choices()
	for i, choice := range choices {
		choices[i] = phrase.Shorten(e.secrets.redact(choice), maxNameLength)
	}
	switch value := miss.Value.(type) {
	case map[string]any:
		if len(choices) == 0 {
			return "is empty"
		}
		return "has the keys " + list(choices)
	case []any:
		if len(choices) > 0 {
			return fmt.Sprintf("has items whose %s is %s", pathName(miss.Step.Where), list(choices))
		}
		return fmt.Sprintf("is a list of %d", len(value))
	}
	return "is " + describe(miss.Value)
}

// inSchema returns an error if the API server would never store the path.
func inSchema(path expr.Path, schema *apiextensionsv1.JSONSchemaProps) error {
	if at, instead := firstUnknown(path, schema, true); instead != "" {
		return fmt.Errorf("%s is not in the CRD's schema: %s %s", pathName(path), pathName(at), instead)
	}
	return nil
}

// firstUnknown returns how far the schema has the path, and what it has there instead of the next step.
func firstUnknown(path expr.Path, schema *apiextensionsv1.JSONSchemaProps, isResource bool) (known expr.Path, instead string) {
	for i, step := range path {
		if schema == nil {
			break
		}
		open := ptr.Deref(schema.XPreserveUnknownFields, false)
		property, declared := schema.Properties[step.Key]
		switch {
		case schema.Type == "" && open:
			return nil, ""
		case step.Kind != expr.Key && schema.Type == "array" && schema.Items != nil:
			schema = schema.Items.Schema
			if inner, instead := firstUnknown(step.Where, schema, false); instead != "" {
				return slices.Concat(path[:i], expr.Path{{Kind: expr.EveryItem}}, inner), instead
			}
		case step.Kind != expr.Key || schema.Type != "object":
			return path[:i], "is of the type " + cmp.Or(schema.Type, "integer or string")
		case (i == 0 && isResource || schema.XEmbeddedResource) && slices.Contains([]string{"apiVersion", "kind", "metadata"}, step.Key):
			return nil, ""
		case declared:
			schema = &property
		case schema.AdditionalProperties != nil:
			schema = schema.AdditionalProperties.Schema
		case open:
			return nil, ""
		default:
			return path[:i], "has " + list(nearestFirst(sortedKeys(schema.Properties), step.Key))
		}
	}
	return nil, ""
}

// nearestFirst puts first the names that begin like the misspelt one, so that a shortened list keeps them.
func nearestFirst(names []string, misspelt string) []string {
	common := func(name string) (n int) {
		a, b := strings.ToLower(name), strings.ToLower(misspelt)
		for n < len(a) && n < len(b) && a[n] == b[n] {
			n++
		}
		return n
	}
	slices.SortStableFunc(names, func(a, b string) int { return common(b) - common(a) })
	return names
}
