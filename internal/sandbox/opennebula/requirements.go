package opennebula

import (
	"cmp"
	"path"
	"regexp"
	"strconv"
	"strings"
)

// facts are the attributes of a host or a datastore.
type facts map[string]string

// meet evaluates a scheduling expression. Nothing meets one that is malformed.
func (f facts) meet(requirements string) bool {
	if requirements == "" {
		return true
	}
	e := &evaluation{facts: f, rest: requirements}
	met := e.expression()
	return met && !e.malformed && strings.TrimSpace(e.rest) == ""
}

type evaluation struct {
	facts     facts
	rest      string
	malformed bool
}

// expression reads from left to right: as on the server, & binds no tighter than |.
func (e *evaluation) expression() bool {
	met := e.term()
	for {
		switch {
		case e.accept("&"):
			met = e.term() && met
		case e.accept("|"):
			met = e.term() || met
		default:
			return met
		}
	}
}

var comparison = regexp.MustCompile(`^\s*(\w+|"[^"]*")\s*(!=|@>|[=<>])\s*(-?\d+(?:\.\d+)?|[A-Za-z]\w*|"[^"]*")`)

func (e *evaluation) term() bool {
	if e.accept("!") {
		return !e.term()
	}
	if e.accept("(") {
		met := e.expression()
		e.malformed = !e.accept(")") || e.malformed
		return met
	}
	m := comparison.FindStringSubmatch(e.rest)
	if m == nil {
		e.malformed = true
		return false
	}
	e.rest = e.rest[len(m[0]):]
	value, known := e.facts[strings.Trim(m[1], `"`)]
	return known && compare(value, m[2], m[3])
}

func (e *evaluation) accept(token string) (found bool) {
	e.rest, found = strings.CutPrefix(strings.TrimSpace(e.rest), token)
	return found
}

// compare takes a number as a number, and anything else as a shell pattern.
func compare(value, operator, operand string) bool {
	wanted, err := strconv.ParseFloat(operand, 64)
	if err != nil {
		matched, _ := path.Match(strings.Trim(operand, `"`), value) // A malformed pattern matches nothing.
		return operator == "!=" && !matched || (operator == "=" || operator == "@>") && matched
	}
	number, err := strconv.ParseFloat(value, 64)
	if err != nil {
		return false
	}
	order := cmp.Compare(number, wanted)
	return map[string]bool{"=": order == 0, "@>": order == 0, "!=": order != 0, "<": order < 0, ">": order > 0}[operator]
}
