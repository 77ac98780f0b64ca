package schema_test

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/runtime"
)

// document is an object as JSON has it. Its methods return copies.
type document = map[string]any

// place leads to a value of a document, by keys and, in lists, indexes.
type place []string

// visit calls found for a value and all that it holds, as far as the schema knows them.
func visit(n node, at place, value any, found func(node, place, any)) {
	if n.props == nil {
		return
	}
	found(n, at, value)
	switch holder := value.(type) {
	case document:
		for _, key := range slices.Sorted(maps.Keys(holder)) {
			visit(n.child(key), append(slices.Clone(at), key), holder[key], found)
		}
	case []any:
		for i, item := range holder {
			visit(n.child(""), append(slices.Clone(at), strconv.Itoa(i)), item, found)
		}
	}
}

func (p place) in(value any) any {
	for _, step := range p {
		switch holder := value.(type) {
		case document:
			value = holder[step]
		case []any:
			i, _ := strconv.Atoi(step)
			if i >= len(holder) {
				return nil
			}
			value = holder[i]
		default:
			return nil
		}
	}
	return value
}

// with returns a copy that has the value at this place, or nothing there if the value is nil.
func (p place) with(doc document, value any) document {
	changed, _ := p.put(runtime.DeepCopyJSON(doc), value).(document)
	return changed
}

func (p place) put(into, value any) any {
	if len(p) == 0 {
		return value
	}
	inner := p[1:].put(p[:1].in(into), value)
	if list, isList := into.([]any); isList {
		i, _ := strconv.Atoi(p[0])
		if list[i] = inner; inner == nil {
			return slices.Delete(list, i, i+1)
		}
		return list
	}
	holder, _ := into.(document)
	if holder == nil {
		holder = document{}
	}
	if holder[p[0]] = inner; inner == nil {
		delete(holder, p[0])
	}
	return holder
}

// without returns a copy that lacks this place, and whatever cannot be there without it.
func (p place) without(k kind, doc document) document {
	parent, last := p[:len(p)-1], p[len(p)-1]
	holder := node{props: k.root}
	for _, step := range parent {
		holder = holder.child(step)
	}
	rest := p.with(doc, nil)
	left := text(parent.in(rest))
	emptied := left == "[]" || (left == "{}" && (holder.MinProperties != nil || holder.AdditionalProperties != nil))
	if len(parent) > 1 && (emptied || slices.Contains(holder.Required, last)) {
		return parent.without(k, doc)
	}
	return rest
}

// merged applies a JSON merge patch.
func merged(value, patch any) any {
	data, err := jsonpatch.MergePatch([]byte(text(document{"value": value})), []byte(text(document{"value": patch})))
	var result document
	if err != nil || json.Unmarshal(data, &result) != nil {
		panic(err) // Both have just been encoded.
	}
	return result["value"]
}

func text(value any) string {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(data)
}
