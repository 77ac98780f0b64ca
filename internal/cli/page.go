package cli

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"
)

const labelWidth = 14

// page is text for people to read: labelled values, headings and tables. It makes all that it is given printable.
type page struct {
	text strings.Builder
	look tableLook
	// width is where long values are wrapped. It is 0 unless the page goes to a terminal, so that grep finds whole lines.
	width int
}

func newPage(cmd *cobra.Command) *page {
	width := terminalWidth(cmd.OutOrStdout())
	return &page{look: tableLook{color: wantsColor(cmd.OutOrStdout()), indent: "  "}, width: width}
}

func (p *page) String() string { return p.text.String() }

func (p *page) field(label, value string) { p.styledField(label, value, plain) }

// styledField leaves out an empty value, and aligns the lines of a long one.
func (p *page) styledField(label, value string, style style) {
	if value == "" {
		return
	}
	for paragraph := range strings.SplitSeq(value, "\n") {
		for _, line := range wrap(paragraph, p.width-labelWidth) {
			fmt.Fprintln(&p.text, faint.paint(fmt.Sprintf("%-*s", labelWidth, label), p.look.color)+style.paint(line, p.look.color))
			label = ""
		}
	}
}

func (p *page) gap() { p.text.WriteString("\n") }

func addTable[T any](p *page, title string, columns []column[T], rows []T) {
	if len(rows) > 0 {
		fmt.Fprintf(&p.text, "\n%s\n%s", bold.paint(title, p.look.color), renderTable(columns, rows, p.look))
	}
}

// wrap breaks text between words, unless the width is too small to be of use.
func wrap(text string, width int) (lines []string) {
	const narrowest = 20
	if width < narrowest || utf8.RuneCountInString(text) <= width {
		return []string{text}
	}
	for _, word := range strings.Fields(text) {
		if last := len(lines) - 1; last >= 0 && utf8.RuneCountInString(lines[last]+" "+word) <= width {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}

// joinPresent joins those of the parts that are not empty.
func joinPresent(separator string, parts ...string) string {
	var present []string
	for _, part := range parts {
		if part != "" {
			present = append(present, part)
		}
	}
	return strings.Join(present, separator)
}

// formatPresent puts a value into a format, and is empty if the value is.
func formatPresent(format, value string) string {
	if value == "" {
		return ""
	}
	return fmt.Sprintf(format, value)
}

func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}
