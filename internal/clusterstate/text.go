package clusterstate

import (
	"strings"
	"unicode"

	"github.com/omnebula/omnebula/internal/record"
)

const (
	maxMessage     = 1024
	maxDescription = 4096
)

// line joins a message's lines and bullets, and makes it fit to print.
func line(text string, limit int) string {
	var parts []string
	for part := range strings.Lines(text) {
		if part = strings.Join(strings.Fields(strings.TrimPrefix(strings.TrimSpace(part), "* ")), " "); part != "" {
			parts = append(parts, part)
		}
	}
	return printable(strings.ReplaceAll(strings.Join(parts, "; "), ":; ", ": "), limit)
}

// printable shortens text, and drops all characters that steer a terminal or reorder a line but line feeds.
func printable(text string, limit int) string {
	kept := []rune(strings.Map(func(r rune) rune {
		switch {
		case r == '\t':
			return ' '
		case r == '\n' || r == '\u200d' || unicode.IsGraphic(r): // Emoji and some scripts need the joiner.
			return r
		}
		return -1
	}, text))
	if len(kept) > limit {
		return string(kept[:limit-1]) + "…"
	}
	return string(kept)
}

func blockerOf(cause *record.Cause) *Blocker {
	if cause == nil {
		return nil
	}
	return &Blocker{
		Kind: record.Printable(cause.Kind), Name: record.Printable(cause.Name), Reason: record.Printable(cause.Reason),
		Message: line(cause.Message, maxMessage), Since: cause.Since, Failure: cause.Failure,
	}
}

// Explain returns a cause on one line that is fit to print.
func Explain(cause *record.Cause) string { return blockerOf(cause).String() }
