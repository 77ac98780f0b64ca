package template

import (
	"cmp"
	"encoding/xml"
	"errors"
	"slices"
	"strings"
)

const cdataEnd = "]]>"

var errXML = errors.New("Parse error: XML Template malformed.") //nolint:staticcheck,revive // The server's wording.

type element struct {
	XMLName  xml.Name
	Text     string    `xml:",chardata"`
	Children []element `xml:",any"`
}

func (e element) name() string {
	return strings.ToUpper(e.XMLName.Local)
}

// parseXML accepts any root element, and two levels below it. It drops empty elements, and leaves the case of
// a vector's keys alone.
func parseXML(source string) (Template, error) {
	var root element
	if err := xml.Unmarshal([]byte(source), &root); err != nil {
		return nil, errXML
	}
	var t Template
	for _, child := range root.Children {
		if len(child.Children) == 0 {
			if child.Text != "" {
				t = append(t, Attribute{Name: child.name(), Value: stored(child.Text)})
			}
			continue
		}
		vector := Vector{}
		for _, key := range child.Children {
			if key.Text != "" && len(key.Children) == 0 {
				vector[key.XMLName.Local] = stored(key.Text)
			}
		}
		if len(vector) > 0 {
			t.Add(child.name(), vector)
		}
	}
	return t, nil
}

// XML returns the attributes as elements, sorted by name, without a root.
func (t Template) XML() string {
	sorted := slices.Clone(t)
	slices.SortStableFunc(sorted, func(a, b Attribute) int { return cmp.Compare(a.Name, b.Name) })
	var b strings.Builder
	for _, a := range sorted {
		if a.Vector == nil {
			writeValue(&b, a.Name, a.Value)
			continue
		}
		b.WriteString("<" + a.Name + ">" + a.Vector.XML(a.Vector.Keys()...) + "</" + a.Name + ">")
	}
	return b.String()
}

// XML returns those of the keys that the vector has as elements, in the order given.
func (v Vector) XML(keys ...string) string {
	var b strings.Builder
	for _, key := range keys {
		if value, ok := v[key]; ok {
			writeValue(&b, key, value)
		}
	}
	return b.String()
}

func writeValue(b *strings.Builder, name, value string) {
	b.WriteString("<" + name + "><![CDATA[" + value + "]]></" + name + ">")
}
