package profile

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// checkShape finds unknown fields and values of the wrong kind. The JSON decoder would stop at the first wrong value,
// name Go types, and leave list indices out of its path.
func checkShape(data []byte) faults {
	var f faults
	f.shape("", data, reflect.TypeFor[Profile]())
	return f
}

func (f *faults) shape(path string, data json.RawMessage, t reflect.Type) {
	var items []json.RawMessage
	var entries map[string]json.RawMessage
	switch {
	case t == reflect.TypeFor[Value]():
	case t.Kind() == reflect.Pointer:
		f.shape(path, data, t.Elem())
	case t.Kind() == reflect.Slice && json.Unmarshal(data, &items) == nil:
		for i, item := range items {
			f.shape(fmt.Sprintf("%s[%d]", path, i), item, t.Elem())
		}
	case t.Kind() == reflect.Map && json.Unmarshal(data, &entries) == nil:
		for key, value := range entries {
			f.shape(path+"."+key, value, t.Elem())
		}
	case isOurStruct(t) && json.Unmarshal(data, &entries) == nil:
		fields := jsonFields(t)
		for key, value := range entries {
			if path := strings.TrimPrefix(path+"."+key, "."); fields[key] == nil {
				f.add(path, "unknown field; valid: %s", strings.Join(slices.Sorted(maps.Keys(fields)), ", "))
			} else {
				f.shape(path, value, fields[key])
			}
		}
	case json.Unmarshal(data, reflect.New(t).Interface()) != nil:
		f.add(path, "must be %s, not %s", kindInWords(t), brief(data))
	}
}

func isOurStruct(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && t.PkgPath() == reflect.TypeFor[Profile]().PkgPath()
}

func jsonFields(t reflect.Type) map[string]reflect.Type {
	fields := map[string]reflect.Type{}
	for _, field := range reflect.VisibleFields(t) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
			fields[name] = field.Type
		}
	}
	return fields
}

func kindInWords(t reflect.Type) string {
	switch {
	case t.Kind() == reflect.String:
		return "a string, in quotes if it looks like something else"
	case t.Kind() == reflect.Bool:
		return "true or false"
	case t.Kind() == reflect.Slice:
		return "a list"
	case t.Kind() == reflect.Map || isOurStruct(t):
		return "a map"
	default:
		return "a whole number"
	}
}
