package manifest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Position is a place in a user's file. Line counts from 1, and is 0 for the file as a whole.
type Position struct {
	File string
	Line int
}

func (p Position) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

// Errorf returns a problem at this position.
func (p Position) Errorf(format string, args ...any) Problem {
	return Problem{Position: p, Message: fmt.Sprintf(format, args...)}
}

// Warningf returns a warning at this position.
func (p Position) Warningf(format string, args ...any) Problem {
	return Problem{Position: p, Message: fmt.Sprintf(format, args...), Warning: true}
}

// Problem is something wrong in a user's file.
type Problem struct {
	Position Position
	Message  string
	// Warning marks what may well be right, such as a reference to an object that is kept elsewhere.
	Warning bool
}

// String has the form that editors and CI systems link to the line: "file:line: cause".
func (p Problem) String() string {
	if p.Warning {
		return fmt.Sprintf("%s: warning: %s", p.Position, p.Message)
	}
	return fmt.Sprintf("%s: %s", p.Position, p.Message)
}

// Problems is all that was found, so that one run shows everything to correct.
type Problems []Problem

// Sorted returns the problems in order of file and line, each once.
func (ps Problems) Sorted() Problems {
	return slices.Compact(slices.SortedStableFunc(slices.Values(ps), func(a, b Problem) int {
		return cmp.Or(
			cmp.Compare(a.Position.File, b.Position.File),
			cmp.Compare(a.Position.Line, b.Position.Line),
			cmp.Compare(a.Message, b.Message),
		)
	}))
}

// Errors returns the problems that are not warnings.
func (ps Problems) Errors() Problems {
	return slices.DeleteFunc(slices.Clone(ps), func(p Problem) bool { return p.Warning })
}

// Err returns an error with a line for each problem that is not a warning, or nil if there is none.
func (ps Problems) Err() error {
	if errs := ps.Errors(); len(errs) > 0 {
		return fmt.Errorf("%s", errs)
	}
	return nil
}

func (ps Problems) String() string {
	lines := make([]string, 0, len(ps))
	for _, p := range ps.Sorted() {
		lines = append(lines, p.String())
	}
	return strings.Join(lines, "\n")
}
