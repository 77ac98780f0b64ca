// Package expr is the syntax of a service plan's expressions: references such as $var.size, calls such as
// $func.base64encode($var.name), and text that holds them between {{ and }}. What they mean is up to the caller.
package expr

import (
	"encoding/json"
	"iter"
	"strconv"
	"strings"
)

// Expr is a Literal, a *Reference or a *Call. Its String parses to an equal expression.
type Expr interface {
	String() string
}

// Literal is a string, an int64, a float64 or a bool.
type Literal struct {
	Value any
}

func (l Literal) String() string {
	if text, ok := l.Value.(string); ok {
		return quote(text)
	}
	return Format(l.Value)
}

var quoteEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

func quote(text string) string { return `"` + quoteEscaper.Replace(text) + `"` }

// Root is what a reference starts from.
type Root string

// The roots of references.
const (
	Var    Root = "var"
	Sys    Root = "sys"
	Secret Root = "secret"
)

// Reference names a value. The first step of its path is a key.
type Reference struct {
	Root Root
	Path Path
}

func (r *Reference) String() string { return "$" + string(r.Root) + r.Path.String() }

// Name returns the first key.
func (r *Reference) Name() string { return r.Path[0].Key }

// Call applies a function.
type Call struct {
	Name string
	Args []Expr
}

func (c *Call) String() string {
	args := make([]string, len(c.Args))
	for i, arg := range c.Args {
		args[i] = arg.String()
	}
	return "$func." + c.Name + "(" + strings.Join(args, ", ") + ")"
}

// Walk yields an expression and all those inside it.
func Walk(e Expr) iter.Seq[Expr] {
	return func(yield func(Expr) bool) { walk(e, yield) }
}

func walk(e Expr, yield func(Expr) bool) bool {
	if !yield(e) {
		return false
	}
	if call, ok := e.(*Call); ok {
		for _, arg := range call.Args {
			if !walk(arg, yield) {
				return false
			}
		}
	}
	return true
}

// Matches are the values that a path with [*] has found.
type Matches []any

// Format writes a value as text: a string as it is, nil as nothing, Matches joined by commas, and all else as JSON.
func Format(value any) string {
	switch value := value.(type) {
	case nil:
		return ""
	case string:
		return value
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64)
	case Matches:
		texts := make([]string, len(value))
		for i, match := range value {
			texts[i] = Format(match)
		}
		return strings.Join(texts, ",")
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	// Values come from JSON, so they have a JSON form.
	_ = encoder.Encode(value)
	return strings.TrimSuffix(text.String(), "\n")
}
