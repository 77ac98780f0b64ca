package chart

import (
	"io"
	"log"
	"regexp"
)

// Helm merges values with Go's standard logger, which no option replaces.
func init() { log.SetOutput(withoutValues{log.Writer()}) }

// conflictWarning matches the two warnings that end in a value. Under "global" that may be a user's, from a Secret.
var conflictWarning = regexp.MustCompile(`(?s)(warning: (?:cannot overwrite table with non table for|destination for) .*?) \(.*`)

// withoutValues relies on the logger's making one Write of each message.
type withoutValues struct{ next io.Writer }

func (w withoutValues) Write(message []byte) (int, error) {
	_, err := w.next.Write(conflictWarning.ReplaceAll(message, []byte("$1\n")))
	return len(message), err
}
