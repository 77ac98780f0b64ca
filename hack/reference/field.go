package main

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// scalars are the structs that are written as one value.
var scalars = map[reflect.Type]string{
	reflect.TypeFor[resource.Quantity](): "quantity",
	reflect.TypeFor[metav1.Duration]():   "duration",
	reflect.TypeFor[metav1.Time]():       "time",
}

func (m *model) typeOf(f field, page string) string {
	layers := layersOf(f.schema)
	var prefix string
	for _, outer := range layers[:len(layers)-1] {
		if outer.Type == "array" {
			prefix += "list of "
		} else {
			prefix += "map of "
		}
	}
	switch inner := layers[len(layers)-1]; {
	case ours(f.element):
		return prefix + link(m.byType[f.element], page)
	case scalars[f.element] != "":
		return prefix + scalars[f.element]
	case len(inner.Properties) > 0:
		return prefix + fmt.Sprintf("[%s](https://pkg.go.dev/%s#%[1]s)", f.element.Name(), f.element.PkgPath())
	case inner.XIntOrString:
		return prefix + "integer or string"
	case inner.Type == "":
		return prefix + "any value"
	default:
		return prefix + inner.Type
	}
}

// constraints lists all that the schema demands of a field, except what the section of its type says.
func (m *model) constraints(f field) string {
	var all []string
	if f.required {
		all = append(all, "**Required**")
	}
	if f.schema.Default != nil {
		all = append(all, "Default: "+literal(*f.schema.Default))
	}
	layers := layersOf(f.schema)
	for depth, layer := range layers {
		rules := rulesOf(layer)
		if depth == len(layers)-1 && ours(f.element) {
			rules = without(rules, m.byType[f.element].rules)
		}
		if scalars[f.element] == "quantity" {
			layer.Pattern = "" // It is that of every quantity.
		}
		demands := bounds(layer)
		for _, rule := range rules {
			demands = append(demands, "Rule: "+prose(rule))
		}
		for _, demand := range demands {
			if depth > 0 {
				demand = "Each: " + strings.TrimPrefix(strings.ToLower(demand[:1])+demand[1:], "rule: ")
			}
			all = append(all, demand)
		}
	}
	return strings.Join(all, "<br>")
}

func bounds(s schema) []string {
	var all []string
	if len(s.Enum) > 0 {
		var values []string
		for _, value := range s.Enum {
			values = append(values, literal(value))
		}
		all = append(all, "One of "+strings.Join(values, ", "))
	}
	all = append(all, span(s.Minimum, s.Maximum, "")...)
	all = append(all, span(s.MinLength, s.MaxLength, " characters")...)
	all = append(all, span(s.MinItems, s.MaxItems, " items")...)
	if len(s.Properties) == 0 {
		all = append(all, span(s.MinProperties, s.MaxProperties, " keys")...)
	}
	if s.Pattern != "" {
		all = append(all, "Matches "+code(s.Pattern))
	}
	if len(s.XListMapKeys) > 0 {
		all = append(all, "Unique by "+codes(s.XListMapKeys))
	}
	if ptr.Deref(s.XListType, "") == "set" {
		all = append(all, "No duplicates")
	}
	for _, part := range s.AllOf {
		all = append(all, bounds(part)...)
	}
	return all
}

func span[N int64 | float64](least, most *N, unit string) []string {
	text := func(n *N) string { return strconv.FormatFloat(float64(*n), 'f', -1, 64) }
	switch {
	case least != nil && most != nil && *least == *most:
		if *least == 1 {
			unit = strings.TrimSuffix(unit, "s")
		}
		return []string{"Exactly " + text(least) + unit}
	case least != nil && most != nil:
		return []string{text(least) + " to " + text(most) + unit}
	case least != nil && *least == 1 && unit != "":
		return []string{"Not empty"}
	case least != nil:
		return []string{"At least " + text(least) + unit}
	case most != nil:
		return []string{"At most " + text(most) + unit}
	}
	return nil
}

func literal(value apiextensionsv1.JSON) string {
	if text, err := strconv.Unquote(string(value.Raw)); err == nil && text != "" {
		return code(text)
	}
	return code(string(value.Raw))
}
