package profile

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A reference is a whole value, never part of a string, so what users give is never read as anything but data.
var (
	reference        = regexp.MustCompile(`^\$\(([A-Za-z][A-Za-z0-9]*)\)$`)
	escapedReference = regexp.MustCompile(`^\$+\$\([A-Za-z][A-Za-z0-9]*\)$`)
)

// referenceIn returns the name in a value of the form $(name).
func referenceIn(node any) (name string, found bool) {
	text, _ := node.(string)
	if parts := reference.FindStringSubmatch(text); parts != nil {
		return parts[1], true
	}
	return "", false
}

// merge lays fragments over each other. Maps are merged, null removes a key, and all else is replaced.
func merge(layers ...map[string]any) map[string]any {
	merged := map[string]any{}
	for _, layer := range layers {
		for key, value := range layer {
			switch value := value.(type) {
			case nil:
				delete(merged, key)
			case map[string]any:
				under, _ := merged[key].(map[string]any)
				merged[key] = merge(under, value)
			default:
				merged[key] = value
			}
		}
	}
	return merged
}

// eachString visits the strings below a node in a fixed order, with paths such as "image.talos.extensions[0]".
func eachString(node any, path string, visit func(path, text string)) {
	switch node := node.(type) {
	case string:
		visit(path, node)
	case []any:
		for i, item := range node {
			eachString(item, path+"["+strconv.Itoa(i)+"]", visit)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(node)) {
			eachString(node[key], path+"."+key, visit)
		}
	}
}

// fill returns a node with its references replaced. One without a value is left out, as is a map or list that this empties.
func fill(node any, lookUp func(name string) (any, bool)) (filled any, present bool) {
	switch node := node.(type) {
	case []any:
		items := []any{}
		for _, item := range node {
			if item, present := fill(item, lookUp); present {
				items = append(items, item)
			}
		}
		return items, len(items) > 0 || len(node) == 0
	case map[string]any:
		entries := map[string]any{}
		for key, value := range node {
			if value, present := fill(value, lookUp); present {
				entries[key] = value
			}
		}
		return entries, len(entries) > 0 || len(node) == 0
	}
	if name, found := referenceIn(node); found {
		return lookUp(name)
	}
	return unescape(node), true
}

// unescape turns $$(name) into the text $(name).
func unescape(node any) any {
	if text, isString := node.(string); isString && escapedReference.MatchString(text) {
		return strings.TrimPrefix(text, "$")
	}
	return node
}
