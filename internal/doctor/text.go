package doctor

import (
	"fmt"
	"slices"
	"strings"

	"github.com/omnebula/omnebula/internal/phrase"
)

var colors = map[Status]int{Pass: 32, Warn: 33, Fail: 31, Skipped: 90}

// Text returns the report for a terminal, subject by subject.
func (r *Report) Text(color bool) string {
	var subjects []string
	for _, result := range r.Results {
		if !slices.Contains(subjects, result.Subject) {
			subjects = append(subjects, result.Subject)
		}
	}
	var out strings.Builder
	for _, subject := range subjects {
		fmt.Fprintln(&out, phrase.Printable(subject))
		for _, result := range r.Results {
			if result.Subject == subject {
				out.WriteString(result.text(color))
			}
		}
		out.WriteString("\n")
	}
	fmt.Fprintf(&out, "%d passed, %d warned, %d failed, %d skipped.\n", r.Count(Pass), r.Count(Warn), r.Count(Fail), r.Count(Skipped))
	return out.String()
}

func (r Result) text(color bool) string {
	status := fmt.Sprintf("%-7s", r.Status)
	if color {
		status = fmt.Sprintf("\x1b[%dm%s\x1b[0m", colors[r.Status], status)
	}
	line := fmt.Sprintf("  %s %-14s %s\n", status, r.Check, phrase.Printable(r.Message))
	if r.Fix != "" {
		line += fmt.Sprintf("  %22s %s\n", "fix:", phrase.Printable(r.Fix))
	}
	return line
}
