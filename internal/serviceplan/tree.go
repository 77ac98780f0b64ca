package serviceplan

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/omnebula/omnebula/internal/serviceplan/expr"
)

// slot is a value with expressions. A tree is parsed JSON that has slots in the place of such values.
type slot struct {
	text expr.Text
	// typed keeps the type of a lone expression. Otherwise the value is text.
	typed bool
	// label says where in the service the slot is.
	label string
}

// reader finds the expressions in a string, and says whether a lone one keeps its type.
type reader func(source string) (text expr.Text, typed bool, err error)

// readField is the reader for strings that were YAML values before they reached us, and so have lost their quotes.
func readField(source string) (expr.Text, bool, error) {
	text, err := expr.ParseText(source)
	return text, true, err
}

// tree replaces the strings that have expressions by slots, in place.
func (c *compiler) tree(at place, value any, inside expr.Path, read reader) any {
	if c.exhausted() {
		return value
	}
	switch value := value.(type) {
	case map[string]any:
		for _, key := range sortedKeys(value) {
			if text, _, err := read(key); err != nil || !slices.Equal(text, expr.Text{expr.Literal{Value: key}}) && key != "" {
				c.fail(at.path, "%s: a key cannot hold an expression", c.label(at, inside))
				continue
			}
			value[key] = c.tree(at, value[key], append(inside, expr.Step{Key: key}), read)
		}
	case []any:
		for i := range value {
			value[i] = c.tree(at, value[i], append(inside, expr.Step{Kind: expr.Index, Index: i}), read)
		}
	case string:
		return c.leaf(at, value, inside, read)
	}
	return value
}

func (c *compiler) leaf(at place, source string, inside expr.Path, read reader) any {
	text, typed, err := read(source)
	label := func() string { return c.label(at, inside) }
	constant := true
	for _, part := range text {
		if literal, ok := part.(expr.Literal); !ok {
			constant = false
			// An alias repeats the whole expression, not only the word that stood for it.
			c.expand(at.path, len(part.String()))
		} else if expr.LooksBare(expr.Format(literal.Value)) {
			c.warn(at.path, "%s: what looks like an expression stays text, because it is not between {{ and }}", label())
		}
		if err == nil {
			err = c.check(at, part)
		}
	}
	if err != nil {
		c.fail(at.path, "%s: %v", label(), err)
		return source
	}
	if constant {
		return constantText(text)
	}
	s := &slot{text: text, typed: typed && len(text) == 1, label: label()}
	if p := at.service.parameter(text[0]); s.typed && !at.public && p != nil && p.freeForm() {
		c.fail(at.path, "%[1]s: %[2]s would let the tenant add fields; write $func.structure(%[2]s) to allow that, or $func.string(%[2]s) for text",
			s.label, text[0])
	}
	if p := at.service.traits(text...).tenant; p != nil && !at.public && namesNamespace(inside) && len(p.declarations[0].options) == 0 {
		c.warn(at.path, "%s: if this is a Kubernetes namespace, the parameter %s lets a tenant name another's", s.label, p.key)
	}
	return s
}

// label names a value inside a place. It counts as expansion, since every value below a long key repeats that key.
func (c *compiler) label(at place, inside expr.Path) string {
	label := at.label + inside.String()
	c.expand(at.path, len(label))
	return label
}

func constantText(text expr.Text) string {
	var joined strings.Builder
	for _, part := range text {
		fmt.Fprint(&joined, part.(expr.Literal).Value)
	}
	return joined.String()
}

func namesNamespace(inside expr.Path) bool {
	for _, step := range slices.Backward(inside) {
		if step.Kind == expr.Key {
			return strings.Contains(strings.ToLower(step.Key), "namespace")
		}
	}
	return false
}

// slots yields those of a tree, in a fixed order.
func slots(tree any) iter.Seq[*slot] {
	return func(yield func(*slot) bool) { walkSlots(tree, yield) }
}

func walkSlots(tree any, yield func(*slot) bool) bool {
	switch tree := tree.(type) {
	case *slot:
		return yield(tree)
	case map[string]any:
		return !slices.ContainsFunc(sortedKeys(tree), func(key string) bool { return !walkSlots(tree[key], yield) })
	case []any:
		return !slices.ContainsFunc(tree, func(item any) bool { return !walkSlots(item, yield) })
	}
	return true
}
