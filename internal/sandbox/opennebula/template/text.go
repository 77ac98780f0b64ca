package template

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

var errCDATA = errors.New("Parse error.") //nolint:staticcheck,revive // The server's wording.

// parseText reads the KEY="value" form.
func parseText(source string) (Template, error) {
	l := &lexer{source: source}
	var t Template
	for {
		kind, err := l.expect(endOfInput, variable)
		if err != nil || kind == endOfInput {
			return t, err
		}
		attribute, err := l.attribute()
		if err != nil {
			return nil, err
		}
		t = append(t, attribute)
	}
}

func (l *lexer) attribute() (Attribute, error) {
	a := Attribute{Name: l.name()}
	kind, err := l.expect(equal, equalEmpty)
	if err != nil || kind == equalEmpty {
		return a, err
	}
	kind, err = l.expect(openBracket, closeCDATA, text)
	switch {
	case err != nil:
	case kind == closeCDATA:
		err = errCDATA
	case kind == text:
		a.Value = l.value()
	default:
		a.Vector, err = l.vector()
	}
	return a, err
}

func (l *lexer) vector() (Vector, error) {
	v := Vector{}
	kind, err := l.expect(closeBracket, variable)
	for err == nil && kind != closeBracket {
		if err = l.pair(v); err != nil {
			break
		}
		if kind, err = l.expect(comma, closeBracket); err == nil && kind == comma {
			_, err = l.expect(variable)
		}
	}
	return v, err
}

// pair reads one key's value. The first of two equal keys wins.
func (l *lexer) pair(v Vector) error {
	key := l.name()
	if _, err := l.expect(equal); err != nil {
		return err
	}
	if _, err := l.expect(text); err != nil {
		return err
	}
	if _, repeated := v[key]; !repeated {
		v[key] = l.value()
	}
	return nil
}

func (l *lexer) expect(kinds ...tokenKind) (tokenKind, error) {
	kind := l.next()
	if slices.Contains(kinds, kind) {
		return kind, nil
	}
	names := make([]string, len(kinds))
	for i, k := range kinds {
		names[i] = string(k)
	}
	return kind, fmt.Errorf("Parse error: syntax error, unexpected %s, expecting %s at line %d, columns %d:%d",
		kind, strings.Join(names, " or "), strings.Count(l.source[:l.end], "\n"), l.start+1, l.end+1)
}
