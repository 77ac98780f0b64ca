// Package shellword writes words for a POSIX shell.
package shellword

import (
	"regexp"
	"strings"
)

var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// IsPlain reports whether a shell takes text, as an argument, for itself.
func IsPlain(text string) bool { return plainWord.MatchString(text) }

// Quote makes text one argument.
func Quote(text string) string {
	if IsPlain(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// Program is Quote for a command's first word, which an equals sign could turn into an assignment.
func Program(path string) string {
	if IsPlain(path) && strings.Contains(path, "=") {
		return "'" + path + "'"
	}
	return Quote(path)
}
