package opennebula

import (
	"encoding/xml"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// Template is a list of OpenNebula attributes, in which a name may repeat. Methods never change their receiver.
type Template []Attribute

// Attribute is a single value, or a vector if it has fields.
type Attribute struct {
	Name   string
	Value  string
	Fields Template
}

// Get returns the first value of the name, or "".
func (t Template) Get(name string) string {
	return t.first(name).Value
}

// Vector returns the fields of the first vector of the name, or nil.
func (t Template) Vector(name string) Template {
	return t.first(name).Fields
}

func (t Template) first(name string) Attribute {
	if i := slices.IndexFunc(t, func(a Attribute) bool { return a.Name == name }); i >= 0 {
		return t[i]
	}
	return Attribute{}
}

// Vectors returns the fields of every vector of the name.
func (t Template) Vectors(name string) []Template {
	var vectors []Template
	for _, attribute := range t {
		if attribute.Name == name && len(attribute.Fields) > 0 {
			vectors = append(vectors, attribute.Fields)
		}
	}
	return vectors
}

// Without returns the template less all attributes of these names.
func (t Template) Without(names ...string) Template {
	return slices.DeleteFunc(slices.Clone(t), func(a Attribute) bool { return slices.Contains(names, a.Name) })
}

// With returns the template with this as the only value of the name.
func (t Template) With(name, value string) Template {
	return append(t.Without(name), Attribute{Name: name, Value: value})
}

// WithVectors returns the template with these as the only vectors of the name.
func (t Template) WithVectors(name string, vectors ...Template) Template {
	result := t.Without(name)
	for _, fields := range vectors {
		result = append(result, Attribute{Name: name, Fields: fields})
	}
	return result
}

var attributeName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_.-]*$`)

// XML writes the template in the one form that can carry every backslash and quote. What OpenNebula
// could not store is an error, which names the attribute and never its value.
func (t Template) XML() (string, error) {
	var out strings.Builder
	err := Attribute{Name: "TEMPLATE", Fields: t}.write(&out)
	return out.String(), err
}

func (a Attribute) write(out *strings.Builder) error {
	switch {
	case !attributeName.MatchString(a.Name):
		return fmt.Errorf("%q is not a valid attribute name", a.Name)
	case strings.Contains(a.Value, "]]>"):
		return fmt.Errorf("the value of %s holds ]]>, which OpenNebula cannot store", a.Name)
	case !utf8.ValidString(a.Value) || strings.ContainsFunc(a.Value, outsideXML):
		return fmt.Errorf("the value of %s holds a character that XML cannot carry", a.Name)
	}
	out.WriteString("<" + a.Name + ">")
	if err := xml.EscapeText(out, []byte(a.Value)); err != nil {
		return err
	}
	for _, field := range a.Fields {
		if err := field.write(out); err != nil {
			return err
		}
	}
	out.WriteString("</" + a.Name + ">")
	return nil
}

func outsideXML(r rune) bool {
	return (r < ' ' && r != '\t' && r != '\n' && r != '\r') || r == 0xFFFE || r == 0xFFFF
}

// UnmarshalXML reads the children of an element such as TEMPLATE.
func (t *Template) UnmarshalXML(decoder *xml.Decoder, start xml.StartElement) error {
	var root element
	if err := decoder.DecodeElement(&root, &start); err != nil {
		return err
	}
	*t = root.attribute().Fields
	return nil
}

type element struct {
	XMLName  xml.Name
	Text     string    `xml:",chardata"`
	Children []element `xml:",any"`
}

func (e element) attribute() Attribute {
	attribute := Attribute{Name: e.XMLName.Local}
	if len(e.Children) == 0 {
		attribute.Value = e.Text
	}
	for _, child := range e.Children {
		attribute.Fields = append(attribute.Fields, child.attribute())
	}
	return attribute
}
