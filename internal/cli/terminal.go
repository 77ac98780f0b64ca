package cli

import (
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/omnebula/omnebula/internal/phrase"
)

// terminalWidth is 0 for a file, a pipe, and a terminal that cannot be redrawn.
func terminalWidth(out io.Writer) int {
	file, isFile := out.(*os.File)
	if !isFile || os.Getenv("TERM") == "dumb" {
		return 0
	}
	width, _, _ := term.GetSize(int(file.Fd())) // It is 0 unless the file is a terminal.
	return max(width, 0)
}

// isTerminal takes a reader or a writer.
func isTerminal(stream any) bool {
	file, isFile := stream.(*os.File)
	return isFile && term.IsTerminal(int(file.Fd()))
}

func wantsColor(out io.Writer) bool {
	return isTerminal(out) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
}

// style is a parameter of the terminal's graphic rendition.
type style string

const (
	plain  style = ""
	bold   style = "1"
	faint  style = "2"
	red    style = "31"
	green  style = "32"
	yellow style = "33"
	cyan   style = "36"
)

// paint makes text printable and, if color is set, gives it the style.
func (s style) paint(text string, color bool) string {
	if text = phrase.Printable(text); !color || s == plain || text == "" {
		return text
	}
	return "\x1b[" + string(s) + "m" + text + "\x1b[0m"
}

// printableLines is phrase.Printable for text of several lines.
func printableLines(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = phrase.Printable(line)
	}
	return strings.Join(lines, "\n")
}
