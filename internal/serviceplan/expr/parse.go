package expr

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// The limits on one expression. docs/service-plans.md states them.
const (
	maxBytes = 1024
	maxDepth = 8
)

// Parse reads one expression, without braces.
func Parse(source string) (Expr, error) {
	if len(source) > maxBytes {
		return nil, errTooLong
	}
	p := parser{rest: source}
	e, err := p.expression(1)
	if p.skipSpace(); err == nil && p.rest != "" {
		err = p.expected("the end of the expression")
	}
	if err != nil {
		return nil, err
	}
	return e, nil
}

var (
	errTooLong = fmt.Errorf("an expression is longer than %d bytes", maxBytes)

	wordPattern   = regexp.MustCompile(`^[A-Za-z_][-A-Za-z0-9_]*`)
	keyPattern    = regexp.MustCompile(`^[A-Za-z0-9_][-A-Za-z0-9_]*`)
	indexPattern  = regexp.MustCompile(`^[0-9]{1,6}`)
	numberPattern = regexp.MustCompile(`^-?[0-9]+(\.[0-9]+)?`)
)

type parser struct {
	rest string
}

func (p *parser) skipSpace() { p.rest = strings.TrimLeft(p.rest, " \t") }

func (p *parser) take(token string) (found bool) {
	p.rest, found = strings.CutPrefix(p.rest, token)
	return found
}

// takeSpaced takes a token that may have spaces before it.
func (p *parser) takeSpaced(token string) bool {
	p.skipSpace()
	return p.take(token)
}

func (p *parser) match(pattern *regexp.Regexp) string {
	found := pattern.FindString(p.rest)
	p.rest = p.rest[len(found):]
	return found
}

func (p *parser) expected(what string) error {
	if p.rest == "" {
		return fmt.Errorf("expected %s, found nothing more", what)
	}
	return fmt.Errorf("expected %s, found %.20q", what, p.rest)
}

func (p *parser) expression(depth int) (Expr, error) {
	if depth > maxDepth {
		return nil, fmt.Errorf("calls are nested more than %d levels deep", maxDepth)
	}
	if !p.takeSpaced("$") {
		return p.literal()
	}
	switch root := Root(p.match(wordPattern)); root {
	case "func":
		return p.call(depth)
	case Var, Sys, Secret:
		if !strings.HasPrefix(p.rest, ".") && !strings.HasPrefix(p.rest, `["`) {
			return nil, p.expected("a dot and a name after $" + string(root))
		}
		path, err := p.path(true)
		return &Reference{Root: root, Path: path}, err
	default:
		return nil, fmt.Errorf(`$%s is not $var, $sys, $secret or $func; if the braces are meant as text, write {{ "{{" }}`, root)
	}
}

func (p *parser) call(depth int) (Expr, error) {
	if !p.take(".") {
		return nil, p.expected("a dot and a name after $func")
	}
	call := &Call{Name: p.match(wordPattern)}
	if call.Name == "" || !p.take("(") {
		return nil, p.expected("a function's name and (")
	}
	for !p.takeSpaced(")") {
		if len(call.Args) > 0 && !p.take(",") {
			return nil, p.expected("a comma or )")
		}
		arg, err := p.expression(depth + 1)
		if err != nil {
			return nil, err
		}
		call.Args = append(call.Args, arg)
	}
	return call, nil
}

// literal reads a constant. A bare word is text, as in $func.random(string, 8).
func (p *parser) literal() (Literal, error) {
	if p.skipSpace(); p.atQuote() {
		text, err := p.quoted()
		return Literal{text}, err
	}
	if digits := p.match(numberPattern); digits != "" {
		return parseNumber(digits)
	}
	switch word := p.match(wordPattern); word {
	case "":
		return Literal{}, p.expected("a value")
	case "true", "false":
		return Literal{word == "true"}, nil
	default:
		return Literal{word}, nil
	}
}

func parseNumber(digits string) (Literal, error) {
	const largest = 1 << 53
	number, err := strconv.ParseFloat(digits, 64)
	if err != nil || number >= largest || number <= -largest {
		return Literal{}, fmt.Errorf("the number %.20s is too large; put it in quotes", digits)
	}
	if whole := int64(number); float64(whole) == number {
		return Literal{whole}, nil
	}
	return Literal{number}, nil
}

func (p *parser) atQuote() bool { return p.rest != "" && (p.rest[0] == '"' || p.rest[0] == '\'') }

// quoted reads text in either kind of quotes, in which a backslash keeps a quote or a backslash from its meaning.
func (p *parser) quoted() (string, error) {
	var text strings.Builder
	for i := 1; i < len(p.rest) && p.rest[i] != '\n'; i++ {
		switch c := p.rest[i]; {
		case c == p.rest[0]:
			p.rest = p.rest[i+1:]
			return text.String(), nil
		case c == '\\' && i+1 < len(p.rest) && strings.IndexByte(`\"'`, p.rest[i+1]) >= 0:
			i++
		}
		text.WriteByte(p.rest[i])
	}
	return "", fmt.Errorf("the quote at %.20q is not closed", p.rest)
}

// path reads steps for as long as there are any. The path inside a filter has no [*] and no filter of its own.
func (p *parser) path(outer bool) (Path, error) {
	var path Path
	for {
		var step Step
		switch {
		case p.take("."):
			if step.Key = p.match(keyPattern); step.Key == "" {
				return nil, p.expected("a name after the dot")
			}
		case p.take("["):
			var err error
			if step, err = p.bracketed(outer); err != nil {
				return nil, err
			}
			if !p.take("]") {
				return nil, p.expected("]")
			}
		default:
			return path, nil
		}
		path = append(path, step)
	}
}

func (p *parser) bracketed(outer bool) (Step, error) {
	switch {
	case p.atQuote():
		key, err := p.quoted()
		return Step{Key: key}, err
	case outer && p.take("*"):
		return Step{Kind: EveryItem}, nil
	case outer && p.take("?("):
		return p.filter()
	}
	index, err := strconv.Atoi(p.match(indexPattern))
	if err != nil {
		return Step{}, p.expected(`an index, *, a quoted key or ?(@.key=="value")`)
	}
	return Step{Kind: Index, Index: index}, nil
}

func (p *parser) filter() (Step, error) {
	if !p.takeSpaced("@") {
		return Step{}, p.expected("@")
	}
	where, err := p.path(false)
	if err != nil {
		return Step{}, err
	}
	if !p.takeSpaced("==") {
		return Step{}, p.expected("==")
	}
	equals, err := p.literal()
	if err == nil && !p.takeSpaced(")") {
		err = p.expected(")")
	}
	return Step{Kind: Filter, Where: where, Equals: equals}, err
}
