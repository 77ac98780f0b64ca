package profile

import (
	"fmt"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

func (p *Profile) variables() []clusterv1.ClusterClassVariable {
	flavour := clusterv1.JSONSchemaProps{
		Type:        "string",
		Description: "The flavour of the control plane.",
		Default:     &apiextensionsv1.JSON{Raw: encode(p.ControlPlane.Flavours[0].Name)},
	}
	for _, name := range p.ControlPlane.flavourNames() {
		flavour.Enum = append(flavour.Enum, apiextensionsv1.JSON{Raw: encode(name)})
	}
	variables := []clusterv1.ClusterClassVariable{
		{Name: FlavourVariable, Required: new(true), Schema: clusterv1.VariableSchema{OpenAPIV3Schema: flavour}},
	}
	for _, in := range p.Inputs {
		hasDefault := slices.ContainsFunc(p.ControlPlane.Flavours, func(f Flavour) bool { return in.defaultIn(&f) != nil })
		variables = append(variables, clusterv1.ClusterClassVariable{
			Name:     in.Name,
			Required: new(in.Required && in.Scope == ScopeCluster && !hasDefault),
			Schema:   clusterv1.VariableSchema{OpenAPIV3Schema: in.schema()},
		})
	}
	return variables
}

// schema accepts the values that Read returns, and refuses those that it refuses.
func (in *Input) schema() clusterv1.JSONSchemaProps {
	var s clusterv1.JSONSchemaProps
	switch in.Type {
	case TypeInteger:
		s = clusterv1.JSONSchemaProps{Type: "integer", Enum: in.enum()}
		s.Minimum, s.Maximum = in.wholeBound(in.Min, new(int64(-maxInteger))), in.wholeBound(in.Max, new(int64(maxInteger)))
	case TypeNumber:
		s = clusterv1.JSONSchemaProps{Type: "number", Minimum: new(int64(-maxInteger)), Maximum: new(int64(maxInteger))}
		s.XValidations = in.rules("double(self)")
	case TypeBoolean:
		s = clusterv1.JSONSchemaProps{Type: "boolean", Enum: in.enum()}
	case TypeSize:
		s = clusterv1.JSONSchemaProps{XIntOrString: new(true), MaxLength: new(int64(len("9999999Mi")))}
		s.XValidations = append([]clusterv1.ValidationRule{{
			Rule:    fmt.Sprintf("%s && %s <= %d.0", isSize("self"), mebibytes("self"), maxSizeMiB),
			Message: in.Name + " must be a whole number of Mi, Gi or Ti, such as 4Gi; a bare number is in MiB",
		}}, in.rules(mebibytes("self"))...)
	case TypeList:
		s = clusterv1.JSONSchemaProps{Type: "array", Items: new(in.textSchema())}
		s.MinItems, s.MaxItems = in.wholeBound(in.Min, nil), in.wholeBound(in.Max, new(int64(maxItems)))
	case TypeMap:
		s = clusterv1.JSONSchemaProps{Type: "object", AdditionalProperties: new(in.textSchema())}
		s.MinProperties, s.MaxProperties = in.wholeBound(in.Min, nil), in.wholeBound(in.Max, new(int64(maxItems)))
	default:
		s = in.textSchema()
		s.MinLength, s.MaxLength = in.wholeBound(in.Min, nil), in.wholeBound(in.Max, s.MaxLength)
		if in.Type == TypeNetwork {
			s.MinLength = new(max(ptr.Deref(s.MinLength, 0), 1))
		}
	}
	if s.Description = in.Description; in.Immutable {
		rule := "self == oldSelf"
		if in.Type == TypeSize {
			rule = "!" + isSize("self") + " || " + mebibytes("self") + " == " + mebibytes("oldSelf")
		}
		s.XValidations = append(s.XValidations, clusterv1.ValidationRule{Rule: rule, Message: in.Name + " cannot be changed"})
	}
	return s
}

func (in *Input) textSchema() clusterv1.JSONSchemaProps {
	s := clusterv1.JSONSchemaProps{Type: "string", MaxLength: new(int64(maxStringLength)), Pattern: plainTextPattern, Enum: in.enum()}
	if in.Pattern != "" {
		s.AllOf = []clusterv1.JSONSchemaProps{{Pattern: in.Pattern}}
	}
	return s
}

func (in *Input) enum() []apiextensionsv1.JSON {
	var values []apiextensionsv1.JSON
	for _, value := range in.Enum {
		values = append(values, apiextensionsv1.JSON{Raw: value})
	}
	return values
}

func (in *Input) wholeBound(value Value, otherwise *int64) *int64 {
	if bound, found := in.bound(value); found {
		return new(int64(bound))
	}
	return otherwise
}

// rules bounds a number or a size, for which a schema's own keywords do not do. measure is a CEL double.
func (in *Input) rules(measure string) []clusterv1.ValidationRule {
	var rules []clusterv1.ValidationRule
	add := func(rule, message string) {
		if in.Type == TypeSize {
			rule = "!" + isSize("self") + " || " + rule
		}
		rules = append(rules, clusterv1.ValidationRule{Rule: rule, Message: in.Name + " must be " + message})
	}
	double := func(value Value) string {
		number, _ := in.bound(value)
		return fmt.Sprintf("double(%s)", encode(number))
	}
	if in.Min != nil {
		add(measure+" >= "+double(in.Min), "at least "+Display(in.Min))
	}
	if in.Max != nil {
		add(measure+" <= "+double(in.Max), "at most "+Display(in.Max))
	}
	if len(in.Enum) > 0 {
		var numbers []string
		for _, value := range in.Enum {
			numbers = append(numbers, double(value))
		}
		add(measure+" in ["+strings.Join(numbers, ", ")+"]", "one of "+join(displayAll(in.Enum)))
	}
	return rules
}

func isSize(name string) string {
	return "string(" + name + ").matches('^[0-9]{1,7}([MGT]i)?$')"
}

func mebibytes(name string) string {
	return fmt.Sprintf("(string(%[1]s).endsWith('i') ? quantity(string(%[1]s)).asApproximateFloat() / %[2]d.0 : double(string(%[1]s)))", name, mebibyte)
}
