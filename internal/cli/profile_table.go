package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/omnebula/omnebula/internal/lifecycle"
	"github.com/omnebula/omnebula/internal/phrase"
	"github.com/omnebula/omnebula/internal/profile"
)

var familyColumns = []column[lifecycle.Family]{
	{title: "NAMESPACE", value: func(f lifecycle.Family) string { return f.Namespace }, optional: true},
	{title: "FAMILY", value: func(f lifecycle.Family) string { return f.Name }},
	{title: "INFRASTRUCTURE", value: func(f lifecycle.Family) string { return string(f.Infrastructure) }, wide: true},
	{title: "KUBERNETES", value: func(f lifecycle.Family) string { return strings.Join(f.KubernetesVersions, ",") }},
	{title: "TALOS", value: func(f lifecycle.Family) string { return f.TalosVersion }, wide: true},
	{title: "CONTROL PLANE", value: func(f lifecycle.Family) string { return namesOfForms(f.ControlPlaneFlavours) }},
	{title: "NODE GROUPS", value: func(f lifecycle.Family) string { return namesOfForms(f.NodeGroupFlavours) }},
	{title: "DESCRIPTION", value: func(f lifecycle.Family) string { return f.Description }},
}

var formColumns = []column[profile.Form]{
	{title: "FLAVOUR", value: func(f profile.Form) string { return f.Name }},
	{title: "COUNT", value: countOfForm},
	{title: "FIXED", value: func(f profile.Form) string { return defaultsOfForm(f, true) }, optional: true},
	{title: "DEFAULTS", value: func(f profile.Form) string { return defaultsOfForm(f, false) }, optional: true},
	{title: "DESCRIPTION", value: func(f profile.Form) string { return f.Description }, optional: true},
}

var inputColumns = []column[profile.Input]{
	{title: "INPUT", value: func(in profile.Input) string { return in.Name }},
	{title: "TYPE", value: func(in profile.Input) string { return string(in.Type) }},
	{title: "SCOPE", value: func(in profile.Input) string { return string(in.Scope) }},
	{title: "RULES", value: rulesOfInput, optional: true},
	{title: "DESCRIPTION", value: func(in profile.Input) string { return in.Description }, optional: true},
}

func describeFamily(f lifecycle.Family, color bool) string {
	var text strings.Builder
	for _, line := range [][2]string{
		{"Family", f.Name}, {"Namespace", f.Namespace}, {"Description", f.Description}, {"Infrastructure", string(f.Infrastructure)},
		{"Kubernetes", strings.Join(f.KubernetesVersions, ", ")}, {"Talos", f.TalosVersion}, {"Networks", strings.Join(f.Networks, ", ")},
	} {
		if line[1] != "" {
			fmt.Fprintf(&text, "%-16s%s\n", line[0]+":", phrase.Printable(line[1]))
		}
	}
	look := tableLook{color: color, indent: "  "}
	text.WriteString("\nControl plane (the first flavour is the default):\n" + renderTable(formColumns, f.ControlPlaneFlavours, look))
	if len(f.NodeGroupFlavours) > 0 {
		text.WriteString("\nNode groups:\n" + renderTable(formColumns, f.NodeGroupFlavours, look))
	}
	if inputs := openInputs(f.Offering); len(inputs) > 0 {
		text.WriteString("\nInputs:\n" + renderTable(inputColumns, inputs, look))
	}
	return text.String()
}

// openInputs returns the inputs that some flavour lets users give.
func openInputs(offering profile.Offering) []profile.Input {
	var inputs []profile.Input
	for _, form := range slices.Concat(offering.ControlPlaneFlavours, offering.NodeGroupFlavours) {
		for _, field := range form.Fields {
			if i := slices.IndexFunc(inputs, func(in profile.Input) bool { return in.Name == field.Name }); i >= 0 {
				inputs[i].Required = inputs[i].Required || field.Required
			} else if !field.Locked {
				inputs = append(inputs, field.Input)
			}
		}
	}
	return inputs
}

func namesOfForms(forms []profile.Form) string {
	var names []string
	for _, form := range forms {
		names = append(names, form.Name)
	}
	return strings.Join(names, ",")
}

func countOfForm(f profile.Form) string {
	switch {
	case f.MinCount == f.MaxCount:
		return fmt.Sprint(f.Count)
	case !f.BoundsCount():
		return fmt.Sprintf("%d, or any", f.Count)
	}
	return fmt.Sprintf("%d, or %d to %d", f.Count, f.MinCount, f.MaxCount)
}

func defaultsOfForm(f profile.Form, locked bool) string {
	var values []string
	for _, field := range f.Fields {
		if field.Default != nil && field.Locked == locked {
			values = append(values, field.Name+"="+profile.Display(field.Default))
		}
	}
	return strings.Join(values, " ")
}

func rulesOfInput(in profile.Input) string {
	var rules, valid []string
	for _, value := range in.Enum {
		valid = append(valid, profile.Display(value))
	}
	add := func(applies bool, rule string) {
		if applies {
			rules = append(rules, rule)
		}
	}
	add(in.Required, "required")
	add(in.Immutable, "immutable")
	add(in.Min != nil, "min "+profile.Display(in.Min))
	add(in.Max != nil, "max "+profile.Display(in.Max))
	add(len(valid) > 0, strings.Join(valid, "|"))
	add(in.Pattern != "", "matches "+in.Pattern)
	return strings.Join(rules, ", ")
}
