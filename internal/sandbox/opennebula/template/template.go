// Package template reads and writes OpenNebula's attribute templates the way its server does, quirks included.
package template

import (
	"maps"
	"slices"
	"strings"
)

// Vector is a group of keys and values, such as one NIC.
type Vector map[string]string

// Attribute holds either a single Value or, when Vector is not nil, a group of them.
type Attribute struct {
	Name   string
	Value  string
	Vector Vector
}

// Template is a list of attributes. Names are upper case and may repeat.
type Template []Attribute

// Parse reads a template in text or XML form.
func Parse(source string) (Template, error) {
	if strings.HasPrefix(source, "<") {
		return parseXML(source)
	}
	return parseText(source)
}

// Lookup returns the first single value of that name.
func (t Template) Lookup(name string) (string, bool) {
	for _, a := range t {
		if a.Name == name && a.Vector == nil {
			return a.Value, true
		}
	}
	return "", false
}

// Get returns the first single value of that name, or nothing.
func (t Template) Get(name string) string {
	value, _ := t.Lookup(name)
	return value
}

// Vector returns the first vector of that name, or nil. Changing it changes the template.
func (t Template) Vector(name string) Vector {
	if all := t.Vectors(name); len(all) > 0 {
		return all[0]
	}
	return nil
}

// Vectors returns all vectors of that name. Changing them changes the template.
func (t Template) Vectors(name string) []Vector {
	var all []Vector
	for _, a := range t {
		if a.Name == name && a.Vector != nil {
			all = append(all, a.Vector)
		}
	}
	return all
}

// Set replaces all attributes of that name with one value.
func (t *Template) Set(name, value string) {
	t.Take(name)
	*t = append(*t, Attribute{Name: name, Value: value})
}

// Add appends a vector.
func (t *Template) Add(name string, vector Vector) {
	*t = append(*t, Attribute{Name: name, Vector: vector})
}

// Take removes the attributes with those names and returns them.
func (t *Template) Take(names ...string) Template {
	var taken, kept Template
	for _, a := range *t {
		if slices.Contains(names, a.Name) {
			taken = append(taken, a)
		} else {
			kept = append(kept, a)
		}
	}
	*t = kept
	return taken
}

// Merge adds other's attributes. Each replaces every attribute of its name whole: vectors are never combined.
func (t *Template) Merge(other Template) {
	for _, a := range other {
		t.Take(a.Name)
	}
	*t = append(*t, other.Clone()...)
}

// Clone returns a copy that shares nothing with t.
func (t Template) Clone() Template {
	clone := slices.Clone(t)
	for i := range clone {
		clone[i].Vector = maps.Clone(clone[i].Vector)
	}
	return clone
}

// Storable reports whether the template survives XML, which has no way to put "]]>" into a CDATA section.
func (t Template) Storable() bool {
	for _, a := range t {
		for _, value := range append(slices.Collect(maps.Values(a.Vector)), a.Value) {
			if strings.Contains(value, cdataEnd) {
				return false
			}
		}
	}
	return true
}

// Keys returns the vector's keys in order.
func (v Vector) Keys() []string {
	return slices.Sorted(maps.Keys(v))
}

// stored returns a value as it reads back from the server's database.
func stored(value string) string {
	return strings.Trim(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(value), " \t\n")
}
