// Package phrase makes names and other people's text fit for a message.
package phrase

import (
	"fmt"
	"strings"
	"unicode"
)

const maxChoices = 20

// List joins the first few names, and counts the rest.
func List(names []string, most int) string {
	if len(names) <= most {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
}

// Choices is the end of a refusal that tells the user what would have been accepted.
func Choices(valid []string) string {
	if len(valid) == 0 {
		return "there are none"
	}
	return "choose from " + List(valid, maxChoices)
}

// Shorten cuts text between two characters, and shows that it did.
func Shorten(text string, maxBytes int) string {
	if len(text) <= maxBytes {
		return text
	}
	return strings.ToValidUTF8(text[:maxBytes], "") + "..."
}

// Printable keeps a user's or a back end's words from steering the terminal, or reordering what it shows.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			return ' '
		}
		return r
	}, text)
}
