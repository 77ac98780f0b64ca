package main

import (
	"fmt"
	"slices"
	"strings"
)

const notice = "<!-- Written by `make generate` from the types in api/. Do not edit. -->\n\n"

const introduction = `# API reference

Every field of every kind. All kinds are namespaced, and a template is on the page of the kind that it makes.
[Shared types](shared.md) has what several kinds use, and [troubleshooting](../troubleshooting.md) the reasons of their conditions.

Rules are given by the message with which the API server refuses an object that breaks them.
`

// render returns the text of each file.
func (m *model) render() map[string]string {
	pages := map[string]string{indexPage: notice + m.index(), sharedPage: notice + "# Shared types\n"}
	for _, k := range m.kinds {
		if _, begun := pages[k.root.page]; !begun {
			pages[k.root.page] = notice + "# " + k.names.Kind + "\n"
		}
	}
	for _, o := range m.objects {
		if !m.inlined(o) {
			pages[o.page] += m.section(o, pages[o.page] == notice+"# "+o.name+"\n")
		}
	}
	return pages
}

func (m *model) index() string {
	text, apiVersion := introduction, ""
	for _, k := range m.kinds {
		if k.apiVersion != apiVersion {
			apiVersion = k.apiVersion
			text += "\n## " + apiVersion + "\n\n| Kind | Short name | Purpose |\n|---|---|---|\n"
		}
		text += row(link(k.root, indexPage), codes(k.names.ShortNames), prose(k.description))
	}
	return text
}

// inlined says that a type needs no section, as its only use is to be embedded in one other.
func (m *model) inlined(o *object) bool {
	return len(o.parents) == 1 && slices.Contains(o.parents[0].embeds, o)
}

// flatten returns the fields that a type's section lists, and the embedded types that it refers to.
func (m *model) flatten(o *object) (fields []field, referred []*object) {
	fields = slices.Clone(o.fields)
	for _, embedded := range o.embeds {
		if !m.inlined(embedded) {
			referred = append(referred, embedded)
			continue
		}
		more, further := m.flatten(embedded)
		fields, referred = append(fields, more...), append(referred, further...)
	}
	return fields, referred
}

func (m *model) section(o *object, titled bool) string {
	var text strings.Builder
	if !titled {
		text.WriteString("\n## " + o.name + "\n")
	}
	text.WriteString("\n" + m.lead(o) + "\n")

	fields, referred := m.flatten(o)
	rules := o.rules
	var links []string
	for _, embedded := range referred {
		links, rules = append(links, link(embedded, o.page)), without(rules, embedded.rules)
	}
	if len(links) > 0 {
		text.WriteString("\n**It has the fields and rules of " + strings.Join(links, " and ") + ".**\n")
	}
	if len(fields) > 0 {
		text.WriteString("\n| Field | Type | Description | Default and bounds |\n|---|---|---|---|\n")
	}
	for _, f := range fields {
		text.WriteString(row(code(f.name), m.typeOf(f, o.page), prose(f.schema.Description), m.constraints(f)))
	}
	if len(rules) > 0 {
		text.WriteString("\nRules:\n\n")
	}
	for _, rule := range rules {
		text.WriteString("- " + prose(rule) + "\n")
	}
	return text.String()
}

// lead says what a kind is, or where a type is used.
func (m *model) lead(o *object) string {
	for _, k := range m.kinds {
		if k.root == o {
			return code("apiVersion: "+k.apiVersion) + ". " + prose(k.description)
		}
	}
	if len(o.parents) == 1 {
		return "In " + link(m.sectionOf(o.parents[0]), o.page) + ", at " + code(o.place) + "."
	}
	var users []string
	for _, parent := range o.parents {
		users = append(users, link(m.sectionOf(parent), o.page))
	}
	slices.Sort(users)
	return "In " + strings.Join(slices.Compact(users), ", ") + "."
}

func (m *model) sectionOf(o *object) *object {
	if m.inlined(o) {
		return m.sectionOf(o.parents[0])
	}
	return o
}

func link(o *object, from string) string {
	page := o.page
	if page == from {
		page = ""
	}
	return fmt.Sprintf("[%s](%s#%s)", o.name, page, strings.ToLower(o.name))
}

func without(all, some []string) []string {
	return slices.DeleteFunc(slices.Clone(all), func(s string) bool { return slices.Contains(some, s) })
}

func row(cells ...string) string {
	return "| " + strings.Join(cells, " | ") + " |\n"
}

var markup = strings.NewReplacer(`\`, `\\`, "|", `\|`, "<", `\<`, "*", `\*`, "[", `\[`, "$", `\$`, "`", "\\`")

// prose makes a comment one line of Markdown that shows as it was written.
func prose(text string) string {
	return markup.Replace(strings.Join(strings.Fields(text), " "))
}

// code is for a table's cell, which a bar would end even between backticks.
func code(text string) string {
	if strings.Contains(text, "`") {
		return "`` " + strings.ReplaceAll(text, "|", `\|`) + " ``"
	}
	return "`" + strings.ReplaceAll(text, "|", `\|`) + "`"
}

func codes(texts []string) string {
	var all []string
	for _, text := range texts {
		all = append(all, code(text))
	}
	return strings.Join(all, ", ")
}
