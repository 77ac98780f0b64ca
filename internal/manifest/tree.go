package manifest

import (
	"strconv"

	"go.yaml.in/yaml/v3"
)

const mergeKey = "<<"

// treeCheck finds what must not reach the converter: it would keep one of two equal keys in silence, and copy
// whatever aliases name.
type treeCheck struct {
	chunk       chunk
	aliasBudget *int
	problems    Problems
}

// walk reports whether the limits hold. via is the alias through which node was reached, if any.
func (t *treeCheck) walk(node *yaml.Node, depth int, via *yaml.Node) bool {
	if depth > maxDepth {
		t.report(node, "the document is nested more than %d levels deep", maxDepth)
		return false
	}
	if via != nil {
		const nodeCost = 16
		if *t.aliasBudget -= nodeCost + len(node.Value); *t.aliasBudget < 0 {
			t.report(via, "the file's aliases expand to more than %d MiB", maxAliasBytes>>20)
			return false
		}
	} else if node.Kind == yaml.MappingNode {
		t.checkKeys(node)
	}
	if node.Kind == yaml.AliasNode {
		if via == nil {
			via = node
		}
		return t.walk(node.Alias, depth, via)
	}
	for _, inner := range node.Content {
		if !t.walk(inner, depth+1, via) {
			return false
		}
	}
	return true
}

func (t *treeCheck) checkKeys(mapping *yaml.Node) {
	seen := map[string]*yaml.Node{}
	for i := 0; i < len(mapping.Content); i += 2 {
		key := mapping.Content[i]
		name := resolve(key).Value
		switch first, repeated := seen[name]; {
		case resolve(key).Kind != yaml.ScalarNode:
			t.report(key, "a key must be plain text; if this is a {{ template }}, render it first")
		case repeated && name != mergeKey:
			t.report(key, "duplicate key %q, first set on line %d", name, t.chunk.at(first.Line).Line)
		default:
			seen[name] = key
		}
	}
}

func (t *treeCheck) report(node *yaml.Node, format string, args ...any) {
	t.problems = append(t.problems, t.chunk.at(node.Line).Errorf(format, args...))
}

func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// child returns the value under a mapping's key or a list's index, and the node at which that entry begins.
func child(node *yaml.Node, name string) (start, value *yaml.Node) {
	node = resolve(node)
	if node.Kind == yaml.SequenceNode {
		if i, err := strconv.Atoi(name); err == nil && i >= 0 && i < len(node.Content) {
			return node.Content[i], node.Content[i]
		}
		return nil, nil
	}
	for i := 0; i+1 < len(node.Content); i += 2 {
		key, under := node.Content[i], node.Content[i+1]
		if key.Value == name {
			return key, under
		}
		if key.Value == mergeKey && value == nil {
			start, value = mergedChild(resolve(under), name)
		}
	}
	return start, value
}

func mergedChild(merged *yaml.Node, name string) (start, value *yaml.Node) {
	if merged.Kind != yaml.SequenceNode {
		return child(merged, name)
	}
	for _, mapping := range merged.Content {
		if start, value = child(mapping, name); value != nil {
			break
		}
	}
	return start, value
}
