package cli

import (
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func TestColourDoesNotMoveColumns(t *testing.T) {
	g := NewWithT(t)
	columns := []column[string]{
		{title: "NAME", value: func(row string) string { return row }, style: func(string) style { return red }},
		{title: "UNUSED", optional: true, value: func(string) string { return "" }},
		{title: "WIDE", wide: true, value: func(string) string { return "x" }},
		{title: "EMPTY", value: func(string) string { return "" }},
	}
	rows := []string{"größer", "a\x1bb"}
	uncoloured, coloured := renderTable(columns, rows, tableLook{}), renderTable(columns, rows, tableLook{color: true})
	g.Expect(uncoloured).To(Equal("NAME     EMPTY\ngrößer   -\na b      -\n"))
	g.Expect(coloured).To(ContainSubstring("\x1b[31mgrößer\x1b[0m"))
	g.Expect(regexp.MustCompile("\x1b\\[\\d+m").ReplaceAllString(coloured, "")).To(Equal(uncoloured))
}

func TestALongValueIsWrappedBesideItsLabel(t *testing.T) {
	p := &page{width: labelWidth + 20}
	p.field("Blocker", "the user sees no network named "+strings.Repeat("x", 30))
	p.field("Absent", "")
	NewWithT(t).Expect(p.String()).To(Equal("Blocker       the user sees no\n              network named\n              " + strings.Repeat("x", 30) + "\n"))
}

func TestSuggestedCommandsCanBePasted(t *testing.T) {
	s := &session{flags: &targetFlags{namespace: "team"}}
	s.flags.Kubeconfig = "Kim's $HOME"
	NewWithT(t).Expect(s.commandLine("show", "web")).To(Equal(`omnebula show web -n team --kubeconfig 'Kim'\''s $HOME'`))
}
