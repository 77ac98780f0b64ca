package cli

import (
	"cmp"
	"strings"
	"time"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/omnebula/omnebula/internal/phrase"
)

const (
	// widestCell keeps one long value from pushing every row off the screen. The last column pushes nothing.
	widestCell = 63
	columnGap  = 3
)

// column is one of a table whose rows are of type T.
type column[T any] struct {
	title string
	value func(T) string
	// style may be nil.
	style func(T) style
	// wide shows the column only with -o wide, and optional only if it has a value in some row.
	wide, optional bool
}

// tableLook is how a table is drawn.
type tableLook struct {
	wide, color bool
	indent      string
}

// renderTable aligns the rows under their titles. text/tabwriter would count a colour's codes as text.
func renderTable[T any](columns []column[T], rows []T, look tableLook) string {
	columns = shownColumns(columns, rows, look.wide)
	lines := make([]string, len(rows)+1)
	for i, column := range columns {
		cells, width := []string{column.title}, len(column.title)
		for _, row := range rows {
			cell := cmp.Or(phrase.Printable(column.value(row)), "-")
			if i < len(columns)-1 {
				cell = cut(cell, widestCell)
			}
			cells, width = append(cells, cell), max(width, utf8.RuneCountInString(cell))
		}
		for n, cell := range cells {
			cellStyle := plain
			if n == 0 {
				cellStyle = faint
			} else if column.style != nil {
				cellStyle = column.style(rows[n-1])
			}
			if lines[n] += cellStyle.paint(cell, look.color); i < len(columns)-1 {
				lines[n] += strings.Repeat(" ", width+columnGap-utf8.RuneCountInString(cell))
			}
		}
	}
	return look.indent + strings.Join(lines, "\n"+look.indent) + "\n"
}

func shownColumns[T any](columns []column[T], rows []T, wide bool) (shown []column[T]) {
	for _, column := range columns {
		used := !column.optional
		for _, row := range rows {
			used = used || column.value(row) != ""
		}
		if used && (wide || !column.wide) {
			shown = append(shown, column)
		}
	}
	return shown
}

// cut shortens text to width characters, and shows that it did.
func cut(text string, width int) string {
	if runes := []rune(text); len(runes) > width {
		return string(runes[:max(width-3, 0)]) + "..."
	}
	return text
}

func ageOf(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return duration.HumanDuration(max(time.Since(t), 0))
}
