package template

import (
	"fmt"
	"regexp"
	"strings"
)

// Reference is a variable in a CONTEXT value: $Name, $Name[Key] or $Name[Key, WhereKey="WhereValue"].
type Reference struct {
	Name, Key, WhereKey, WhereValue string
}

// separator joins the keys of a vector while it is expanded, and shows in error messages.
const separator = "@^_^@"

var reference = regexp.MustCompile(`^\$(\w+)(?:\[[ \t]*(\w+)(?:[ \t]*,[ \t]*(\w+)[ \t]*=[ \t]*"?([^"\]]*)"?)?[ \t]*\])?`)

// Expand returns the vector with its variables replaced. A backslash shields the next character and stays in the
// value. As on the server, the vector is expanded as one string, so a backslash at its very end is lost.
func (v Vector) Expand(resolve func(Reference) string) (Vector, error) {
	pairs := make([]string, 0, len(v))
	for _, key := range v.Keys() {
		pairs = append(pairs, key+"="+v[key])
	}
	joined, err := expand(strings.Join(pairs, separator), resolve)
	if err != nil {
		return nil, err
	}
	expanded := Vector{}
	for pair := range strings.SplitSeq(joined, separator) {
		if key, value, ok := strings.Cut(pair, "="); ok {
			expanded[key] = value
		}
	}
	return expanded, nil
}

func expand(source string, resolve func(Reference) string) (string, error) {
	var b strings.Builder
	for i := 0; i < len(source); {
		switch source[i] {
		case '\\':
			if i+1 < len(source) {
				b.WriteString(source[i : i+2])
			}
			i += 2
		case '$':
			m := reference.FindStringSubmatch(source[i:])
			if m == nil || m[2] == "" && strings.HasPrefix(source[i+len(m[0]):], "[") {
				return "", expansionError(source, min(i+2, len(source)))
			}
			b.WriteString(resolve(Reference{strings.ToUpper(m[1]), strings.ToUpper(m[2]), strings.ToUpper(m[3]), m[4]}))
			i += len(m[0])
		default:
			b.WriteByte(source[i])
			i++
		}
	}
	return b.String(), nil
}

func expansionError(source string, column int) error {
	//nolint:staticcheck // The server's wording.
	return fmt.Errorf("Error parsing: %s. syntax error, unexpected EOA, expecting $end or VARIABLE or RSTRING at line %d, columns %d:%d",
		source, strings.Count(source[:column], "\n"), column, column+1)
}
