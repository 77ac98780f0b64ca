package omnistrate

import (
	"regexp"
	"strings"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/internal/serviceplan"
)

var parameterTypes = map[string]addonsv1.ParameterType{
	"string": addonsv1.ParameterString, "password": addonsv1.ParameterPassword, "secret": addonsv1.ParameterSecret,
	"float64": addonsv1.ParameterFloat64, "boolean": addonsv1.ParameterBoolean, "json": addonsv1.ParameterJSON,
	"bytes": addonsv1.ParameterBytes, "any": addonsv1.ParameterAny, "resource": addonsv1.ParameterResource,
}

func parameter(f fields) addonsv1.APIParameter {
	kind := f.take("type")
	p := addonsv1.APIParameter{
		Key:                    f.take("key").text(),
		Name:                   f.take("name").text(),
		Description:            f.take("description").text(),
		Type:                   parameterTypes[strings.ToLower(kind.text())],
		Required:               f.take("required").boolean(),
		Modifiable:             f.take("modifiable").boolean(),
		ParameterDependencyMap: map[string]addonsv1.PlanText{},
	}
	if p.Type == "" {
		kind.errorf("expected String, Password, Secret, Float64, Boolean, JSON, Bytes, Any or Resource")
	}
	for service, key := range textMap(f.take("parameterDependencyMap")) {
		p.ParameterDependencyMap[serviceName(service)] = key
	}
	export, fallback, options, labeled := f.take("export"), f.take("defaultValue"), f.take("options"), f.take("labeledOptions")
	if p.Type.Confidential() {
		for _, v := range []value{fallback, options, labeled} {
			v.leaveOut("every reader of the plan would know it; a Password that is not given is generated")
		}
		if export.boolean() {
			export.leaveOut("a password is never shown in an instance's status")
		}
	} else {
		p.Export, p.Options, p.LabeledOptions = export.boolean(), options.texts(), textMap(labeled)
		// An empty text stands for no default where it is no value of the type.
		if text := fallback.text(); text != "" || fallback.isSet() && p.Type == addonsv1.ParameterString {
			p.DefaultValue = &text
		}
	}
	rules(f, &p)
	f.leaveOutRest()
	return p
}

func rules(f fields, p *addonsv1.APIParameter) {
	limits := f.take("limits").fields()
	least, most := limits.take("min"), limits.take("max")
	shortest, longest, pattern := limits.take("minLength"), limits.take("maxLength"), f.take("regex")
	limits.leaveOutRest()
	unfit := func(values ...value) {
		for _, v := range values {
			v.leaveOut("it does not apply to a " + string(p.Type))
		}
	}
	if serviceplan.IsNumber(p.Type) {
		p.Limits.Min, p.Limits.Max = least.number(), most.number()
	} else {
		unfit(least, most)
	}
	if !serviceplan.IsText(p.Type) {
		unfit(shortest, longest, pattern)
		return
	}
	p.Limits.MinLength, p.Limits.MaxLength, p.Regex = shortest.integer(), longest.integer(), pattern.text()
	if p.Regex != "" && (!strings.HasPrefix(p.Regex, "^") || !strings.HasSuffix(p.Regex, "$")) {
		pattern.notef("the whole value must match, not only a part")
	}
}

// allower writes the consent that a plan needs wherever Omnistrate would insert a tenant's object as it is.
// Its patterns are nil if the service has no parameter that can be one.
type allower struct {
	braced, bare *regexp.Regexp
}

func structureAllower(parameters []addonsv1.APIParameter) allower {
	var keys []string
	for _, p := range parameters {
		if p.Type == addonsv1.ParameterJSON || p.Type == addonsv1.ParameterAny {
			keys = append(keys, regexp.QuoteMeta(p.Key))
		}
	}
	if len(keys) == 0 {
		return allower{}
	}
	reference := `(\$var\.(?:` + strings.Join(keys, "|") + `)(?:\.[-\w]+|\[[0-9]+\])*)`
	return allower{regexp.MustCompile(`\{\{ *` + reference + ` *\}\}`), regexp.MustCompile(`^` + reference + `$`)}
}

func (a allower) inText(text string, from value) string {
	if a.braced == nil {
		return text
	}
	const allowed = `{{ $$func.structure($1) }}`
	rewritten := a.braced.ReplaceAllString(a.bare.ReplaceAllString(text, allowed), allowed)
	if rewritten != text {
		from.notef("$func.structure now marks where a tenant's JSON goes in as it is; check that tenants may set all that it can hold")
	}
	return rewritten
}

func (a allower) inTemplate(v value) string { return a.inText(v.text(), v) }

// inValues rewrites free-form data in place.
func (a allower) inValues(data any, from value) any {
	switch data := data.(type) {
	case string:
		return a.inText(data, from)
	case map[string]any:
		for key, member := range data {
			data[key] = a.inValues(member, from)
		}
	case []any:
		for i, item := range data {
			data[i] = a.inValues(item, from)
		}
	}
	return data
}
