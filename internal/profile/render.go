package profile

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf16"
)

// The conditions that are known when the class is built. Any other is a pipeline of a Go template.
const (
	always = "true"
	never  = "false"
)

// render returns a Go template that prints a node as flow YAML, and the condition under which the node is there at all.
// It is fill, done by Cluster API. Users' values go through toJson and the profile's through literal, so neither is ever template text.
func (b binding) render(node any) (text, condition string) {
	switch node := node.(type) {
	case []any:
		return b.renderEntries("[", "]", make([]string, len(node)), node)
	case map[string]any:
		var prefixes []string
		var values []any
		for _, key := range slices.Sorted(maps.Keys(node)) {
			prefixes, values = append(prefixes, literal(encode(key))+": "), append(values, node[key])
		}
		return b.renderEntries("{", "}", prefixes, values)
	}
	name, isReference := referenceIn(node)
	switch {
	case !isReference:
		return literal(encode(unescape(node))), always
	case b.Input(name) != nil:
		return b.renderInput(b.Input(name))
	case b.Site[name] == "":
		return "", never
	default:
		return literal(encode(b.Site[name])), always
	}
}

func (b binding) renderEntries(opening, closing string, prefixes []string, values []any) (text, condition string) {
	if len(values) == 0 {
		return opening + closing, always
	}
	var entries strings.Builder
	var conditions []string
	for i, value := range values {
		text, condition := b.render(value)
		switch conditions = append(conditions, condition); condition {
		case never:
		case always:
			entries.WriteString(prefixes[i] + text + ", ")
		default:
			fmt.Fprintf(&entries, "{{ if %s }}%s%s, {{ end }}", condition, prefixes[i], text)
		}
	}
	return opening + " " + entries.String() + closing, anyOf(conditions)
}

func anyOf(conditions []string) string {
	conditions = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(conditions))), func(c string) bool { return c == never })
	switch {
	case slices.Contains(conditions, always):
		return always
	case len(conditions) == 0:
		return never
	case len(conditions) == 1:
		return conditions[0]
	}
	return "or (" + strings.Join(conditions, ") (") + ")"
}

// renderInput prefers the user's value even where a flavour locks it: the admission policy refuses a new one, and a
// cluster that had it before the lock keeps it.
func (b binding) renderInput(in *Input) (text, condition string) {
	given := fmt.Sprintf("hasKey . %q", in.Name)
	text = "{{ if " + given + " }}" + in.printer()
	conditions := []string{given}
	flavours := b.flavoursOf(in)
	last := in.defaultIn(&flavours[len(flavours)-1])
	for _, f := range flavours {
		value, chosen := in.defaultIn(&f), fmt.Sprintf("eq .%s %q", FlavourVariable, f.Name)
		if value != nil {
			conditions = append(conditions, chosen)
		}
		if !slices.Equal(value, last) {
			text += "{{ else if " + chosen + " }}" + in.fallback(value)
		}
	}
	if b.alwaysSet(in) {
		conditions = []string{always}
	}
	return text + "{{ else }}" + in.fallback(last) + "{{ end }}", anyOf(conditions)
}

// printer prints the user's value. It spells a size as fallback does, so that 4096 in place of 4Gi replaces no machine.
func (in *Input) printer() string {
	if in.Type != TypeSize {
		return "{{ toJson ." + in.Name + " }}"
	}
	return `{{ $size := toJson .` + in.Name + ` }}"{{ mul (regexFind "[0-9]+" $size | atoi) ` +
		`(get (dict "" 1 "M" 1 "G" 1024 "T" 1048576) (regexFind "[MGT]" $size)) }}Mi"`
}

func (in *Input) fallback(value Value) string {
	if value == nil {
		return `{{ fail "the input ` + in.Name + ` is required" }}`
	}
	if size, err := parse(in.Type, value); err == nil && in.Type == TypeSize {
		return fmt.Sprintf(`"%dMi"`, int64(size.measure))
	}
	return literal(value)
}

// literal writes JSON so that neither a Go template, YAML nor clusterctl finds anything to interpret in its strings.
func literal(value Value) string {
	var text strings.Builder
	inString, escaped := false, false
	for _, r := range string(value) {
		switch {
		case inString && (r == '{' || r == '$' || (r >= 0x7f && utf16.RuneLen(r) == 1)):
			fmt.Fprintf(&text, `\u%04x`, r)
		default:
			text.WriteRune(r)
		}
		if r == '"' && !escaped {
			inString = !inString
		}
		escaped = r == '\\' && !escaped
	}
	return text.String()
}
