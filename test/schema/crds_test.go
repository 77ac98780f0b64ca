package schema_test

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

type props = apiextensionsv1.JSONSchemaProps

// kind is a generated CRD.
type kind struct {
	schema.GroupVersionKind
	root *props
}

// node is a place in a schema. In its path, [] stands for any item of a list and {} for any value of a map.
type node struct {
	*props
	path string
}

func loadKinds(t *testing.T) map[string]kind {
	t.Helper()
	names, err := filepath.Glob("../../config/*/crd/*_*.yaml")
	must(t, err)
	if len(names) == 0 {
		t.Fatal("there are no CRDs")
	}
	kinds := map[string]kind{}
	for _, name := range names {
		crd := readYAML[apiextensionsv1.CustomResourceDefinition](t, name).Spec
		if len(crd.Versions) != 1 {
			t.Fatalf("%s: these tests know one version of a kind", name)
		}
		version := crd.Versions[0]
		kinds[crd.Names.Kind] = kind{schema.GroupVersionKind{Group: crd.Group, Version: version.Name, Kind: crd.Names.Kind}, version.Schema.OpenAPIV3Schema}
	}
	return kinds
}

// nodes returns every place in the schema, parents first.
func (k kind) nodes() []node { return node{props: k.root}.descendants() }

// fields returns the leaves of the spec.
func (k kind) fields() []node {
	return slices.DeleteFunc(k.nodes(), func(n node) bool { return !n.within("spec") || len(n.children()) > 0 })
}

// stamps returns the kind that a template's objects have, or "".
func (k kind) stamps() string {
	if made, isTemplate := strings.CutSuffix(k.Kind, "Template"); isTemplate {
		return made
	}
	return ""
}

func (n node) descendants() []node {
	all := []node{n}
	for _, child := range n.children() {
		all = append(all, child.descendants()...)
	}
	return all
}

func (n node) children() (children []node) {
	if n.Items != nil || n.AdditionalProperties != nil {
		return []node{n.child("")}
	}
	for _, name := range slices.Sorted(maps.Keys(n.Properties)) {
		children = append(children, n.child(name))
	}
	return children
}

// child returns the schema of a list's items, a map's values or the named property. It has no props if there is none.
func (n node) child(name string) node {
	switch property, found := n.Properties[name]; {
	case n.Items != nil:
		return node{n.Items.Schema, n.path + "[]"}
	case n.AdditionalProperties != nil:
		return node{n.AdditionalProperties.Schema, n.path + "{}"}
	case found:
		return node{&property, strings.TrimPrefix(n.path+"."+name, ".")}
	default:
		return node{}
	}
}

func (n node) within(path string) bool {
	rest, found := strings.CutPrefix(n.path, path)
	return found && (rest == "" || strings.ContainsAny(rest[:1], ".[{"))
}
