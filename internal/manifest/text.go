package manifest

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"

	xunicode "golang.org/x/text/encoding/unicode"
)

const byteOrderMark = "\uFEFF"

// plainText returns a file's content as UTF-8 with Unix line ends.
func plainText(name string, data []byte) (string, Problems) {
	if bytes.HasPrefix(data, []byte{0xff, 0xfe}) || bytes.HasPrefix(data, []byte{0xfe, 0xff}) {
		decoded, err := xunicode.UTF16(xunicode.LittleEndian, xunicode.ExpectBOM).NewDecoder().Bytes(data)
		if err != nil || len(data)%2 != 0 {
			return "", Problems{Position{name, 1}.Errorf("the file begins as UTF-16 but is not; save it as UTF-8")}
		}
		data = decoded
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))
	// Files that were joined with cat have a mark wherever one of them began.
	text = strings.ReplaceAll(strings.TrimPrefix(text, byteOrderMark), "\n"+byteOrderMark, "\n")

	at := Position{File: name}
	for line := range strings.Lines(text) {
		at.Line++
		if !utf8.ValidString(line) || strings.ContainsRune(line, 0) {
			return "", Problems{at.Errorf("the text is not UTF-8; save the file as UTF-8")}
		}
		if i := strings.IndexFunc(line, isControl); i >= 0 {
			character, _ := utf8.DecodeRuneInString(line[i:])
			return "", Problems{at.Errorf("YAML does not allow the control character %U; remove it", character)}
		}
	}
	return text, nil
}

func isControl(r rune) bool {
	return unicode.IsControl(r) && r != '\n' && r != '\t'
}

// chunk is the text of one document. Documents are parsed apart, so that a fault in one does not hide the next.
type chunk struct {
	start Position
	text  string
}

// at turns a line of the chunk into a position in its file.
func (c chunk) at(line int) Position {
	return Position{c.start.File, c.start.Line + max(line, 1) - 1}
}

// split cuts text at document markers, and drops the parts that hold only comments.
func split(name, text string) []chunk {
	var (
		chunks       []chunk
		begin, end   int
		first, count = 1, 0
		hasContent   bool
	)
	cut := func(nextLine int) {
		if hasContent {
			chunks = append(chunks, chunk{Position{name, first}, text[begin:end]})
		}
		begin, first, hasContent = end, nextLine, false
	}
	for line := range strings.Lines(text) {
		count++
		rest, starts := cutMarker(line, "---")
		if starts {
			cut(count)
		}
		end += len(line)
		if rest, ends := cutMarker(line, "..."); ends && isBlank(rest) {
			cut(count + 1)
		} else if !hasContent {
			hasContent = !isBlank(line) && !strings.HasPrefix(line, "%YAML")
		}
		if starts {
			hasContent = !isBlank(rest)
		}
	}
	cut(count)
	return chunks
}

func cutMarker(line, marker string) (rest string, found bool) {
	rest, found = strings.CutPrefix(line, marker)
	return rest, found && (rest == "" || strings.ContainsRune(" \t\n", rune(rest[0])))
}

func isBlank(line string) bool {
	line = strings.TrimLeft(line, " \t\n")
	return line == "" || line[0] == '#'
}
