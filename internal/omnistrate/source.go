package omnistrate

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/omnebula/omnebula/internal/manifest"
)

// source is the spec's file, and all that there is to say about it.
type source struct {
	document manifest.Document
	// offset is the number of the file's lines before the document.
	offset   int
	problems manifest.Problems
}

// value is one value of the spec. It has both of YAML's readings, since a version 1.10 or a default 0123 must keep
// its spelling, while chart values must mean what they do to Helm.
type value struct {
	source *source
	path   string
	// node is nil if the value is missing or null.
	node *yaml.Node
	data any
}

func (s *source) value(path string, node *yaml.Node, data any) value {
	if node != nil && node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	if node != nil && node.Tag == "!!null" {
		node = nil
	}
	return value{source: s, path: path, node: node, data: data}
}

func (v value) isSet() bool { return v.node != nil }

func (v value) errorf(format string, args ...any) {
	v.source.problems = append(v.source.problems, v.source.document.At(v.path).Errorf("%s: %s", v.path, fmt.Sprintf(format, args...)))
}

func (v value) notef(format string, args ...any) {
	v.source.problems = append(v.source.problems, v.source.document.At(v.path).Warningf("%s: %s", v.path, fmt.Sprintf(format, args...)))
}

func (v value) leaveOut(why string) {
	if v.isSet() {
		v.source.problems = append(v.source.problems, v.source.document.At(v.path).Warningf("left out %s: %s", v.path, why))
	}
}

func (v value) is(kind yaml.Kind, name string) bool {
	if v.isSet() && v.node.Kind != kind {
		v.errorf("expected %s", name)
	}
	return v.isSet() && v.node.Kind == kind
}

func (v value) text() string {
	if !v.is(yaml.ScalarNode, "text") {
		return ""
	}
	return v.node.Value
}

func (v value) texts() (texts []string) {
	for _, item := range v.list() {
		texts = append(texts, item.text())
	}
	return texts
}

func (v value) boolean() bool {
	if flag, ok := v.data.(bool); ok || !v.isSet() {
		return flag
	}
	flag, err := strconv.ParseBool(v.node.Value)
	if err != nil {
		v.errorf("expected true or false")
	}
	return flag
}

// number returns nil if the value is missing or is no number.
func (v value) number() *float64 {
	if !v.isSet() {
		return nil
	}
	number, err := strconv.ParseFloat(v.node.Value, 64)
	if err != nil || math.IsNaN(number) || math.IsInf(number, 0) {
		v.errorf("expected a number")
		return nil
	}
	return &number
}

func (v value) integer() *int32 {
	if !v.isSet() {
		return nil
	}
	number, err := strconv.ParseInt(v.node.Value, 10, 32)
	if err != nil {
		v.errorf("expected a whole number")
		return nil
	}
	return new(int32(number))
}

func (v value) list() (items []value) {
	if !v.is(yaml.SequenceNode, "a list") {
		return nil
	}
	data, _ := v.data.([]any)
	for i, node := range v.node.Content[:min(len(data), len(v.node.Content))] {
		if item := v.source.value(fmt.Sprintf("%s[%d]", v.path, i), node, data[i]); item.isSet() {
			items = append(items, item)
		}
	}
	return items
}

// members returns a mapping's values by their keys as they are written.
func (v value) members() map[string]value {
	var nodes map[string]yaml.Node
	if v.is(yaml.MappingNode, "a mapping") {
		if err := v.node.Decode(&nodes); err != nil {
			v.errorf("%v", err)
		}
	}
	data, _ := v.data.(map[string]any)
	members := map[string]value{}
	for key, node := range nodes {
		members[key] = v.source.value(strings.TrimPrefix(v.path+"."+key, "."), &node, data[key])
	}
	return members
}

// fields is a mapping whose keys match whatever their capitals, as they do in Omnistrate.
type fields struct {
	value
	unread map[string]value
}

func (v value) fields() fields {
	f, members := fields{v, map[string]value{}}, v.members()
	for _, key := range slices.Sorted(maps.Keys(members)) {
		if other, repeated := f.unread[strings.ToLower(key)]; repeated {
			members[key].errorf("%s is the same field", other.path)
		}
		f.unread[strings.ToLower(key)] = members[key]
	}
	return f
}

// take returns a field, and counts it as converted.
func (f fields) take(key string) value {
	member, found := f.unread[strings.ToLower(key)]
	if delete(f.unread, strings.ToLower(key)); !found {
		return f.source.value(strings.TrimPrefix(f.path+"."+key, "."), nil, nil)
	}
	return member
}

// leaveOutRest reports every field that was not taken, so that nothing is lost in silence.
func (f fields) leaveOutRest() {
	for key, member := range f.unread {
		member.leaveOut(whyLeftOut(key))
	}
}
