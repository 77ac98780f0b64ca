// Package crdschema checks objects against Omnebula's CRDs as an API server does when they are created.
package crdschema

import (
	"context"
	"fmt"
	"io/fs"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"sigs.k8s.io/yaml"

	"github.com/omnebula/omnebula"
)

// Kinds returns the schemas of all our kinds.
var Kinds = sync.OnceValues(func() (map[schema.GroupVersionKind]*Schema, error) {
	names, err := fs.Glob(omnebula.Assets, "config/*/crd/*_*.yaml")
	if err != nil {
		return nil, err
	}
	kinds := map[schema.GroupVersionKind]*Schema{}
	for _, name := range names {
		if err := load(name, kinds); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	return kinds, nil
})

// Schema is one version of one kind.
type Schema struct {
	structure *structuralschema.Structural
	values    validation.SchemaValidator
	// rules is compiled on first use, which is the slow part.
	rules func() *cel.Validator
}

func load(name string, kinds map[schema.GroupVersionKind]*Schema) error {
	data, err := omnebula.Assets.ReadFile(name)
	if err != nil {
		return err
	}
	var crd apiextensionsv1.CustomResourceDefinition
	if err := yaml.Unmarshal(data, &crd); err != nil {
		return err
	}
	for _, version := range crd.Spec.Versions {
		kind := schema.GroupVersionKind{Group: crd.Spec.Group, Version: version.Name, Kind: crd.Spec.Names.Kind}
		if kinds[kind], err = newSchema(version.Schema.OpenAPIV3Schema); err != nil {
			return err
		}
	}
	return nil
}

func newSchema(external *apiextensionsv1.JSONSchemaProps) (*Schema, error) {
	var props apiextensions.JSONSchemaProps
	if err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(external, &props, nil); err != nil {
		return nil, err
	}
	structure, err := structuralschema.NewStructural(&props)
	if err != nil {
		return nil, err
	}
	values, _, err := validation.NewSchemaValidator(&props)
	rules := sync.OnceValue(func() *cel.Validator { return cel.NewValidator(structure, true, celconfig.PerCallLimit) })
	return &Schema{structure: structure, values: values, rules: rules}, err
}

// Admit turns an object into what the server would store. It returns the paths of unknown fields, and what else the
// server would refuse outside the metadata.
func (s *Schema) Admit(ctx context.Context, object map[string]any) (unknown []string, invalid field.ErrorList) {
	delete(object, "status")
	unknown = pruning.PruneWithOptions(object, s.structure, true, structuralschema.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})
	defaulting.PruneNonNullableNullsWithoutDefaults(object, s.structure)
	defaulting.Default(object, s.structure)

	invalid = validation.ValidateCustomResource(nil, object, s.values)
	invalid = append(invalid, listtype.ValidateListSetsAndMaps(nil, s.structure, object)...)
	if rulesCanRun(invalid) {
		broken, _ := s.rules().Validate(ctx, nil, s.structure, object, nil, celconfig.RuntimeCELCostBudget)
		invalid = append(invalid, broken...)
	}
	return unknown, invalid
}

// rulesCanRun is false where the server too skips CEL rules, which rely on types, bounds and required fields.
func rulesCanRun(invalid field.ErrorList) bool {
	for _, err := range invalid {
		switch err.Type {
		case field.ErrorTypeNotSupported, field.ErrorTypeRequired, field.ErrorTypeTooLong, field.ErrorTypeTooMany, field.ErrorTypeTypeInvalid:
			return false
		}
	}
	return true
}
