package chart

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	commonutil "helm.sh/helm/v4/pkg/chart/common/util"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/omnebula/omnebula/internal/progress"
)

const schemaURL = "file:///values.schema.json"

// Check validates values against the schemas of the chart and of the subcharts that they enable, and returns the
// files in the crds folders of those. It stands in for Helm's own validation, which follows a schema's references
// into the file system and the network, and quotes the values that it refuses.
func (a *Archive) Check(values map[string]any) (crds []helmchart.CRD, err error) {
	loaded, err := a.Load()
	if err != nil {
		return nil, err
	}
	values = runtime.DeepCopyJSON(values)
	if err := chartutil.ProcessDependencies(loaded, values); err != nil {
		return nil, err
	}
	merged, err := commonutil.CoalesceValues(loaded, values)
	if err != nil {
		return nil, err
	}
	return loaded.CRDObjects(), checkSchemas(loaded, merged)
}

func checkSchemas(c *helmchart.Chart, values map[string]any) error {
	if err := checkSchema(c.Schema, values); err != nil {
		return fmt.Errorf("values.schema.json of %s: %w", c.Name(), err)
	}
	for _, subchart := range c.Dependencies() {
		if own, ok := values[subchart.Name()].(map[string]any); ok {
			if err := checkSchemas(subchart, own); err != nil {
				return err
			}
		}
	}
	return nil
}

func checkSchema(text []byte, values map[string]any) error {
	if len(text) == 0 {
		return nil
	}
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	if err != nil {
		return err
	}
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(jsonschema.SchemeURLLoader{})
	if err := compiler.AddResource(schemaURL, document); err != nil {
		return err
	}
	schema, err := compiler.Compile(schemaURL)
	if outside, ok := errors.AsType[*jsonschema.LoadURLError](err); ok {
		if strings.HasPrefix(outside.URL, "file:") {
			return fmt.Errorf("it refers to %s, and no file is read for a chart", outside.URL)
		}
		// Published charts refer to schemas on the web. Half a schema could refuse good values, so none of it applies.
		return nil
	}
	if err != nil {
		return err
	}
	err = schema.Validate(values)
	if invalid, ok := errors.AsType[*jsonschema.ValidationError](err); ok {
		return fmt.Errorf("the values do not fit: %s", progress.List(violations(invalid)))
	}
	return err
}

// violations names places and rules, and no value.
func violations(invalid *jsonschema.ValidationError) []string {
	var found []string
	for _, cause := range invalid.Causes {
		found = append(found, violations(cause)...)
	}
	if len(found) > 0 {
		return found
	}
	place := "." + strings.Join(invalid.InstanceLocation, ".")
	switch rule := invalid.ErrorKind.(type) {
	case *kind.Required:
		return []string{fmt.Sprintf("%s lacks %s", place, progress.List(rule.Missing))}
	case *kind.AdditionalProperties:
		return []string{fmt.Sprintf("%s may not have %s", place, progress.List(rule.Properties))}
	case *kind.Type:
		return []string{fmt.Sprintf("%s has the type %s and needs %s", place, rule.Got, strings.Join(rule.Want, " or "))}
	case *kind.Enum:
		return []string{fmt.Sprintf("%s must be one of %v", place, rule.Want)}
	default:
		return []string{fmt.Sprintf("%s breaks the rule %q", place, strings.Join(rule.KeywordPath(), "/"))}
	}
}
