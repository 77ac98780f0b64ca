package serviceplan

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/omnebula/omnebula/internal/manifest"
	"github.com/omnebula/omnebula/internal/serviceplan/expr"
)

// object is one document of a template or of a supplemental file.
type object struct {
	// label is the kind and the name as they are written.
	label string
	tree  map[string]any
}

func (c *compiler) objects(s *service, path *field.Path) {
	operator := s.spec.OperatorCRDConfiguration
	for i, file := range operator.SupplementalFiles {
		s.supplemental = append(s.supplemental, c.manifest(s, path.Child("supplementalFiles").Index(i), file)...)
	}
	before := len(c.problems)
	if objects := c.manifest(s, path.Child("template"), operator.Template); len(objects) == 1 {
		s.resource = objects[0]
	} else if len(c.problems) == before && !c.exhausted() {
		c.fail(path.Child("template"), "it holds %d objects and must hold one; others belong in supplementalFiles", len(objects))
	}
}

func (c *compiler) manifest(s *service, path *field.Path, source string) (objects []*object) {
	if c.exhausted() {
		return nil
	}
	t := newTemplate(source)
	documents, problems := manifest.Parse("", []byte(t.text))
	for _, span := range t.spans {
		// An expression that is not closed takes the rest of its line along, which is then the likely cause.
		if span.Err != nil && len(problems) > 0 {
			c.fail(path, "%v", span.Err)
		}
	}
	for _, problem := range problems {
		message := strings.Replace(problem.Message, "if this is a {{ template }}, render it first", "templates have no conditions or loops, and an expression begins with $", 1)
		c.fail(path, "line %d: %s", problem.Position.Line, t.restore(message))
	}
	noted := ""
	for _, document := range documents {
		if c.expand(path, len(document.JSON)); c.exhausted() {
			break
		}
		var tree map[string]any
		err := document.Decode(&tree)
		// The items of a List share one text.
		if err == nil && document.Text() != noted {
			noted = document.Text()
			err = t.noteQuoting(noted)
		}
		switch {
		case err != nil || document.APIVersion == "" || document.Kind == "" || document.Name == "":
			c.fail(path, "line %d: an object needs apiVersion, kind and metadata.name", document.Position.Line)
		case t.word.MatchString(document.APIVersion + document.Kind):
			c.fail(path, "line %d: apiVersion and kind cannot hold an expression", document.Position.Line)
		default:
			at := place{service: s, path: path, label: document.Kind + "/" + t.restore(document.Name) + " "}
			objects = append(objects, c.object(at, t, tree, t.restore(document.Namespace)))
		}
	}
	return objects
}

func (c *compiler) object(at place, t *template, tree map[string]any, namespace string) *object {
	if namespace != "" && namespace != "{{ $sys.id }}" && namespace != "{{ $sys.namespace }}" && namespace != "{{ $sys.instanceId }}" {
		c.warn(at.path, "%s.metadata.namespace: %s is ignored; every object goes into the instance's namespace", at.label, namespace)
	}
	unstructured.RemoveNestedField(tree, "metadata", "namespace")
	if c.tree(at, tree, nil, t.read); c.exhausted() {
		return &object{}
	}

	metadata, _ := tree["metadata"].(map[string]any)
	for s := range slots(metadata) {
		if at.service.traits(s.text...).confidential {
			c.fail(at.path, "%s: metadata is shown to people, so it cannot hold what is confidential", s.label)
		}
		if call, ok := s.text[0].(*expr.Call); ok && s.typed && call.Name == structureFunction {
			c.fail(at.path, "%s: a tenant cannot add fields to metadata", s.label)
		}
	}
	c.textMap(at, "labels", metadata["labels"])
	c.textMap(at, "annotations", metadata["annotations"])
	switch name := metadata["name"].(type) {
	case string:
	case *slot:
		name.typed = false
		if p := at.service.traits(name.text...).modifiable; p != nil {
			c.fail(at.path, "%s: the parameter %s is modifiable, and another name would be another object", name.label, p.key)
		}
	default:
		c.fail(at.path, "%s.metadata.name: must be text; put it in quotes", at.label)
	}
	return &object{label: strings.TrimSpace(at.label), tree: tree}
}

// textMap makes sure that labels or annotations hold only text. With one number among them, Kubernetes' library reads none.
func (c *compiler) textMap(at place, name string, written any) {
	members, isMapping := written.(map[string]any)
	whole, _ := written.(*slot)
	if !isMapping && written != nil && (whole == nil || !whole.typed || !isSystem(whole.text[0])) {
		c.fail(at.path, "%s.metadata.%s: must be a mapping", at.label, name)
	}
	for _, key := range sortedKeys(members) {
		switch value := members[key].(type) {
		case string, nil:
		case *slot:
			value.typed = false
		default:
			c.fail(at.path, "%s.metadata.%s%s: must be text; put it in quotes", at.label, name, expr.Step{Key: key})
		}
	}
}

func isSystem(e expr.Expr) bool {
	r, ok := e.(*expr.Reference)
	return ok && r.Root == expr.Sys
}

func (e *evaluator) object(o *object) (*unstructured.Unstructured, error) {
	content, err := e.document(o.tree)
	if err != nil {
		return nil, err
	}
	rendered := &unstructured.Unstructured{Object: content}
	rendered.SetNamespace(e.site.Namespace)
	if _, written := o.tree["metadata"].(map[string]any)["name"].(string); !written {
		if name := rendered.GetName(); len(validation.IsDNS1123Subdomain(name)) > 0 {
			return nil, fmt.Errorf("%s: the name %s must be at most 253 lower-case letters, digits, dashes and dots, with a letter or a digit at each end", o.label, show(name))
		}
	}
	return rendered, nil
}
