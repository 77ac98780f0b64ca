package serviceplan

import (
	"fmt"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/omnebula/omnebula/internal/serviceplan/expr"
)

// evaluator fills the slots of one service of one instance. A nil result means that there is no value.
type evaluator struct {
	service *service
	values  *Values
	site    Site
	system  map[string]any
	secrets *secrets

	// reading is set for readiness and outputs, and live is then the resource in the cluster.
	reading bool
	live    map[string]any
	// left is what the expressions of the current document may still produce, and total what all have produced.
	left, total int
	// label and calls tell random calls without a seed apart.
	label string
	calls int
}

// document renders the tree of one object, or of one chart's values.
func (e *evaluator) document(tree map[string]any) (map[string]any, error) {
	e.left = maxInsertedBytes
	rendered, err := e.fill(tree)
	if err != nil {
		return nil, err
	}
	if e.total += maxInsertedBytes - e.left; e.total > maxInstanceBytes {
		return nil, fmt.Errorf("the instance's expressions produce more than %d MiB", maxInstanceBytes>>20)
	}
	return rendered.(map[string]any), nil
}

// fill copies a tree with values in its slots. A slot without a value is left out, with its key.
func (e *evaluator) fill(tree any) (any, error) {
	switch tree := tree.(type) {
	case *slot:
		return e.slot(tree)
	case map[string]any:
		object := make(map[string]any, len(tree))
		for _, key := range sortedKeys(tree) {
			if value, err := e.fill(tree[key]); err != nil {
				return nil, err
			} else if value != nil || tree[key] == nil {
				object[key] = value
			}
		}
		return object, nil
	case []any:
		items := make([]any, 0, len(tree))
		for _, item := range tree {
			if value, err := e.fill(item); err != nil {
				return nil, err
			} else if value != nil || item == nil {
				items = append(items, value)
			}
		}
		return items, nil
	}
	return tree, nil
}

func (e *evaluator) slot(s *slot) (any, error) {
	e.label, e.calls = s.label, 0
	parts := make([]any, len(s.text))
	for i, part := range s.text {
		var err error
		if e.values.masked && e.service.traits(part).confidential {
			parts[i] = hidden
		} else if parts[i], err = e.evaluate(part); err != nil && e.reading {
			return nil, err
		} else if err != nil {
			return nil, fmt.Errorf("%s: %w", s.label, err)
		}
	}
	if len(parts) > 1 || !s.typed && parts[0] != nil {
		return join(parts), nil
	}
	if matches, ok := parts[0].(expr.Matches); ok {
		return runtime.DeepCopyJSONValue(append([]any{}, matches...)), nil
	}
	return runtime.DeepCopyJSONValue(parts[0]), nil
}

func (e *evaluator) evaluate(part expr.Expr) (value any, err error) {
	switch part := part.(type) {
	case expr.Literal:
		return part.Value, nil
	case *expr.Reference:
		value, err = e.reference(part)
	case *expr.Call:
		value, err = e.call(part)
	}
	if err != nil {
		return nil, err
	}
	text := expr.Format(value)
	if e.left -= len(text); e.left < 0 {
		return nil, fmt.Errorf("the expressions of one object or chart produce more than %d MiB", maxInsertedBytes>>20)
	}
	if e.service.traits(part).confidential {
		e.secrets.add(text)
	}
	return value, nil
}

func (e *evaluator) reference(r *expr.Reference) (any, error) {
	switch {
	case r.Root == expr.Secret:
		secret, found := e.site.Secrets[r.Name()]
		if !found {
			return nil, fmt.Errorf("%s has no value", r)
		}
		return secret, nil
	case r.Root == expr.Sys:
		value, _ := r.Path.Get(e.system)
		return value, nil
	case isLive(r):
		if _, err := e.reported(r.Path[1:]); err != nil {
			return nil, err
		}
		value, _ := r.Path[1:].Get(e.live)
		return value, nil
	}
	value, _ := r.Path[1:].Get(e.values.inserted[e.service.parameter(r)])
	return value, nil
}

func (e *evaluator) call(call *expr.Call) (any, error) {
	f, args := functions[call.Name], make([]any, len(call.Args))
	for i, arg := range call.Args {
		var err error
		if args[i], err = e.evaluate(arg); err != nil {
			return nil, err
		}
	}
	var source *stream
	if seed := e.values.record.stored.Seed; f.random && len(args) > f.minArgs {
		source = newStream(seed, call.Name, "seed", expr.Format(args[f.minArgs]))
	} else if f.random {
		source = newStream(seed, call.Name, "place", e.service.spec.Name, e.label, strconv.Itoa(e.calls))
		e.calls++
	}
	if !f.lenient && slices.ContainsFunc(args[:f.minArgs], func(arg any) bool { return arg == nil }) {
		return nil, nil
	}
	value, err := f.apply(args, source)
	if err != nil {
		return nil, fmt.Errorf("$func.%s: %w", call.Name, err)
	}
	return value, nil
}
