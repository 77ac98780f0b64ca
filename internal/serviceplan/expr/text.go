package expr

import (
	"errors"
	"fmt"
	"iter"
	"regexp"
	"strings"
)

// Span is a piece of a text: plain, or an expression with its braces.
type Span struct {
	// Source is the piece as it was written.
	Source string
	// Expr is nil for plain text, and if Err is set.
	Expr Expr
	// Err says why the piece is no expression, although it begins like one.
	Err error
}

// Plain reports whether the span is text that does not begin like an expression.
func (s Span) Plain() bool { return s.Expr == nil && s.Err == nil }

var (
	// Other braces stay text, such as those of a Helm or Prometheus template that starts with a dot.
	opening = regexp.MustCompile(`\{\{(?:[ \t]*["']|-?\s*\$)`)
	bare    = regexp.MustCompile(`\$(?:var|sys|secret|func)\.`)
)

// Split cuts a text into spans, whose sources add up to the text.
func Split(text string) iter.Seq[Span] {
	return func(yield func(Span) bool) {
		for rest := text; rest != ""; {
			span := Span{Source: rest}
			if at := opening.FindStringIndex(rest); at != nil && at[0] > 0 {
				span.Source = rest[:at[0]]
			} else if at != nil {
				span = braced(rest)
			}
			if rest = rest[len(span.Source):]; !yield(span) {
				return
			}
		}
	}
}

// braced reads the expression at the start of text. It ends on its line, so that lines keep their numbers.
func braced(text string) Span {
	line, _, _ := strings.Cut(text[:min(len(text), maxBytes+len("{{}}"))], "\n")
	p := parser{rest: line[len("{{"):]}
	e, err := p.expression(1)
	if err == nil && !p.takeSpaced("}}") {
		err = p.expected("}}")
	}
	if err == nil {
		return Span{Source: line[:len(line)-len(p.rest)], Expr: e}
	}
	if end := strings.Index(line, "}}"); end >= 0 {
		line = line[:end+len("}}")]
	} else if len(line) > maxBytes {
		err = errTooLong
	} else {
		err = errors.New("the line has no }} to end the expression")
	}
	return Span{Source: line, Err: fmt.Errorf("%.60s: %w", line, err)}
}

// Text is a series of plain texts, as Literals, and expressions.
type Text []Expr

// ParseText reads a value of a YAML field: text with expressions in braces, or one expression without.
func ParseText(text string) (Text, error) {
	if at := bare.FindStringIndex(text); at != nil && at[0] == 0 {
		e, err := Parse(text)
		if err != nil {
			return nil, fmt.Errorf("%.60s: %w; to join an expression to text, put it between {{ and }}", text, err)
		}
		return Text{e}, nil
	}
	var parts Text
	for span := range Split(text) {
		switch {
		case span.Err != nil:
			return nil, span.Err
		case span.Plain():
			parts = append(parts, Literal{span.Source})
		default:
			parts = append(parts, span.Expr)
		}
	}
	return parts, nil
}

// LooksBare reports whether plain text holds what would be an expression if it had braces.
func LooksBare(text string) bool { return bare.MatchString(text) }
