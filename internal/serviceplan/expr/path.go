package expr

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// StepKind says how a step of a path goes on.
type StepKind int

// The kinds of step: .key or ["key"], [0], [*], and [?(@.key=="value")].
const (
	Key StepKind = iota
	Index
	EveryItem
	Filter
)

// Step is one move into an object or a list.
type Step struct {
	Kind  StepKind
	Key   string
	Index int
	// Where and Equals pick the items of a Filter.
	Where  Path
	Equals Literal
}

func (s Step) String() string {
	switch {
	case s.Kind == Index:
		return fmt.Sprintf("[%d]", s.Index)
	case s.Kind == EveryItem:
		return "[*]"
	case s.Kind == Filter:
		return fmt.Sprintf("[?(@%s==%s)]", s.Where, s.Equals)
	case s.Key != "" && keyPattern.FindString(s.Key) == s.Key:
		return "." + s.Key
	}
	return "[" + quote(s.Key) + "]"
}

// Path leads into a value that came from JSON.
type Path []Step

func (p Path) String() string {
	var text strings.Builder
	for _, step := range p {
		text.WriteString(step.String())
	}
	return text.String()
}

// Miss says where a path ends short.
type Miss struct {
	// Found is the part of the path that exists, and Step the next one.
	Found Path
	Step  Step
	// Value is what Found leads to.
	Value any
}

// Choices lists, sorted, what the step could have been: an object's keys, or what a filter finds in a list's items.
func (m *Miss) Choices() []string {
	if object, ok := m.Value.(map[string]any); ok {
		return slices.Sorted(maps.Keys(object))
	}
	var choices []string
	if list, ok := m.Value.([]any); ok && m.Step.Kind == Filter {
		for _, item := range list {
			if value, miss := m.Step.Where.Get(item); miss == nil {
				choices = append(choices, Format(value))
			}
		}
	}
	slices.Sort(choices)
	return slices.Compact(choices)
}

// Find returns every value that the path leads to. It misses if any item that it goes through lacks the rest.
func (p Path) Find(root any) ([]any, *Miss) {
	values := []any{root}
	for i, step := range p {
		var next []any
		for _, value := range values {
			found, ok := step.apply(value)
			if !ok {
				return nil, &Miss{Found: p[:i], Step: step, Value: value}
			}
			next = append(next, found...)
		}
		values = next
	}
	return values, nil
}

// Get returns the one value that the path leads to, or Matches if it has a [*] or a filter finds several.
func (p Path) Get(root any) (any, *Miss) {
	values, miss := p.Find(root)
	switch {
	case miss != nil:
		return nil, miss
	case len(values) != 1 || slices.ContainsFunc(p, func(s Step) bool { return s.Kind == EveryItem }):
		return Matches(values), nil
	}
	return values[0], nil
}

func (s Step) apply(value any) (found []any, ok bool) {
	if s.Kind == Key {
		object, _ := value.(map[string]any)
		member, ok := object[s.Key]
		return []any{member}, ok
	}
	list, ok := value.([]any)
	switch {
	case !ok || s.Kind == EveryItem:
		return list, ok
	case s.Kind == Index && s.Index < len(list):
		return list[s.Index : s.Index+1], true
	case s.Kind == Filter:
		for _, item := range list {
			if value, miss := s.Where.Get(item); miss == nil && Format(value) == Format(s.Equals.Value) {
				found = append(found, item)
			}
		}
	}
	return found, len(found) > 0
}
