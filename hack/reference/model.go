package main

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"
)

const (
	ourPackages = "github.com/omnebula/omnebula/api/"
	sharedPage  = "shared.md"
	indexPage   = "README.md"
)

type schema = apiextensionsv1.JSONSchemaProps

// model holds the kinds, and our struct types in the order in which the kinds lead to them.
type model struct {
	kinds   []kind
	objects []*object
	byType  map[reflect.Type]*object
}

type kind struct {
	apiVersion, description string
	names                   apiextensionsv1.CustomResourceDefinitionNames
	root                    *object
}

// object is one struct type, however many fields have it.
type object struct {
	name, page string
	fields     []field
	// embeds are the types whose fields stand beside its own.
	embeds []*object
	// parents are the types that embed it or have a field of it.
	parents []*object
	// rules are those that hold wherever it is used.
	rules []string
	// place is the first path that leads to it.
	place string
}

type field struct {
	name     string
	required bool
	schema   schema
	// element is the field's type without pointers, lists and maps.
	element reflect.Type
}

func newModel() *model { return &model{byType: map[reflect.Type]*object{}} }

func (m *model) addKind(crd *apiextensionsv1.CustomResourceDefinition, scheme *runtime.Scheme) error {
	if len(crd.Spec.Versions) != 1 {
		return fmt.Errorf("the reference describes one version of a kind, and there are %d", len(crd.Spec.Versions))
	}
	version, names := crd.Spec.Versions[0], crd.Spec.Names
	groupVersion := runtimeschema.GroupVersion{Group: crd.Spec.Group, Version: version.Name}
	empty, err := scheme.New(groupVersion.WithKind(names.Kind))
	if err != nil {
		return err
	}
	page := strings.ToLower(strings.TrimSuffix(names.Kind, "Template")) + ".md"
	root := *version.Schema.OpenAPIV3Schema
	m.kinds = append(m.kinds, kind{
		apiVersion: groupVersion.String(), description: root.Description, names: names,
		root: m.visit(reflect.TypeOf(empty).Elem(), root, nil, page, names.Kind),
	})
	return nil
}

// visit records one use of a struct type, and then those of the types in it.
func (m *model) visit(t reflect.Type, s schema, parent *object, page, place string) *object {
	o, known := m.byType[t]
	if !known {
		o = &object{name: t.Name(), page: page, place: place, rules: rulesOf(s)}
		m.byType[t], m.objects = o, append(m.objects, o)
	}
	if o.page != page {
		o.page = sharedPage
	}
	if parent != nil && !slices.Contains(o.parents, parent) {
		o.parents = append(o.parents, parent)
	}
	here := rulesOf(s)
	o.rules = slices.DeleteFunc(o.rules, func(rule string) bool { return !slices.Contains(here, rule) })

	o.fields, o.embeds = nil, nil
	for member := range t.Fields() {
		name, _, _ := strings.Cut(member.Tag.Get("json"), ",")
		element := elementOf(member.Type)
		switch {
		case name == "" && ours(element):
			o.embeds = append(o.embeds, m.visit(element, s, o, page, place))
		case name == "" || (parent == nil && name == "metadata"):
			// apiVersion, kind and metadata are those of any object.
		default:
			property := s.Properties[name]
			o.fields = append(o.fields, field{name, slices.Contains(s.Required, name), property, element})
			if ours(element) {
				layers := layersOf(property)
				m.visit(element, layers[len(layers)-1], o, page, place+"."+name+strings.Repeat("[]", len(layers)-1))
			}
		}
	}
	return o
}

func ours(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && strings.HasPrefix(t.PkgPath(), ourPackages)
}

func elementOf(t reflect.Type) reflect.Type {
	for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice || t.Kind() == reflect.Map {
		t = t.Elem()
	}
	return t
}

// layersOf returns a schema and then, while it is a list or a map, that of its entries.
func layersOf(s schema) []schema {
	switch {
	case s.Items != nil && s.Items.Schema != nil:
		return append([]schema{s}, layersOf(*s.Items.Schema)...)
	case s.AdditionalProperties != nil && s.AdditionalProperties.Schema != nil:
		return append([]schema{s}, layersOf(*s.AdditionalProperties.Schema)...)
	}
	return []schema{s}
}

// rulesOf gives each rule of an object or a value by the message that a user would get.
func rulesOf(s schema) []string {
	var rules []string
	for _, part := range append([]schema{s}, s.AllOf...) {
		if part.MinProperties != nil && len(s.Properties) > 0 {
			rules = append(rules, fmt.Sprintf("should have at least %d properties", *part.MinProperties))
		}
		for _, rule := range part.XValidations {
			text := cmp.Or(rule.Message, "failed rule: "+rule.Rule)
			if path := strings.TrimPrefix(rule.FieldPath, "."); path != "" {
				text = path + ": " + text
			}
			if !slices.Contains(rules, text) {
				rules = append(rules, text)
			}
		}
	}
	return rules
}
