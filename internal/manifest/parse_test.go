package manifest_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"golang.org/x/text/encoding/unicode"

	"github.com/omnebula/omnebula/internal/manifest"
)

const clean = "kind: A\nspec:\n  text: |\n    grüß\n    two\n---\nkind: B\n"

func contents(documents []manifest.Document) []string {
	var all []string
	for _, d := range documents {
		all = append(all, string(d.JSON))
	}
	return all
}

func utf16(text string, order unicode.Endianness) string {
	encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
	return encoded
}

func TestInputAsPeopleWriteItGivesTheSameDocuments(t *testing.T) {
	for name, input := range map[string]string{
		"clean":             clean,
		"CRLF":              strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":                strings.ReplaceAll(clean, "\n", "\r"),
		"BOM":               "\uFEFF" + clean,
		"files joined":      "\uFEFF" + strings.Replace(clean, "---", "\uFEFF---", 1),
		"UTF-16 LE":         utf16(clean, unicode.LittleEndian),
		"UTF-16 BE":         utf16(clean, unicode.BigEndian),
		"no last newline":   strings.TrimSpace(clean),
		"tabs in comments":  "#\ta\tb\n" + strings.Replace(clean, "A\n", "A\t#\tc\n", 1),
		"empty documents":   "---\n---\n# nothing\n--- # here\nnull\n---\n" + clean + "---\n\n---",
		"directive and end": "%YAML 1.1\n---\n" + strings.Replace(clean, "---", "...\n---", 1) + "...\n",
		"List":              "kind: List\nitems:\n- {kind: A, spec: {text: \"grüß\\ntwo\\n\"}}\n- kind: B\n",
		"anchors":           "kind: List\nx: &b {kind: B}\nitems:\n- {<<: *b, kind: A, spec: {text: \"grüß\\ntwo\\n\"}}\n- *b\n",
		"JSON":              "{\n\t\"kind\": \"A\",\n\t\"spec\": {\"text\": \"grüß\\ntwo\\n\"}\n}\n--- {\"kind\": \"B\"}",
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			documents, problems := manifest.Parse("f", []byte(input))
			g.Expect(problems).To(BeEmpty())
			g.Expect(contents(documents)).To(Equal([]string{`{"kind":"A","spec":{"text":"grüß\ntwo\n"}}`, `{"kind":"B"}`}))
			g.Expect(documents[1].Kind).To(Equal("B"))
		})
	}
}

func TestBadInputNamesFileLineAndCause(t *testing.T) {
	bomb := "a0: &a0 [x, x]\n"
	for i := 1; i < 40; i++ {
		bomb += fmt.Sprintf("a%d: &a%d [*a%d, *a%d]\n", i, i, i-1, i-1)
	}
	for name, c := range map[string]struct{ input, want string }{
		"duplicate key":    {"a: 1\n---\nb: 1\nc: 2\nb: 3\n", `f:5: duplicate key "b", first set on line 3`},
		"tab indentation":  {"a: 1\n---\nb:\n\tc: 2\n", "f:4: invalid YAML: the line is indented with a tab"},
		"tab after scalar": {"b:\n  c: x\n\td: 2\n", "f:3: invalid YAML: the line is indented with a tab"},
		"no-break space":   {"a:\u00a01\nb: 2\n", "f:1: invalid YAML: the line has a no-break space"},
		"code fence":       {"```yaml\na: 1\n```\n", "f:1: invalid YAML: the line is a Markdown code fence"},
		"colon in a value": {"a: 1\nb: c: d\n", "f:2: invalid YAML: mapping values are not allowed"},
		"open list":        {"a: 1\nb: [c, d\ne: 1\n", "f:2: invalid YAML: did not find expected ',' or ']'"},
		"foreign anchor":   {"a: &x 1\n---\nb: 1\nc: *x\n", "f:4: invalid YAML: unknown anchor 'x'"},
		"no separator":     {"{\"a\": 1}\n{\"a\": 2}\n", "f:2: invalid YAML: more follows"},
		"Helm template":    {"a: 1\nb: {{ .Values.b }}\n", "f:2: a key must be plain text"},
		"Latin-1":          {"a: 1\nb: gr\xfc\xdf\n", "f:2: the text is not UTF-8"},
		"terminal colours": {"a: 1\nb: \x1b[0m\n", "f:2: YAML does not allow the control character U+001B"},
		"alias bomb":       {bomb, "aliases expand to more than 4 MiB"},
		"alias cycle":      {"a: &a [*a]\n", "f:1: the document is nested more than 100"},
		"deep":             {strings.Repeat("[", 101) + strings.Repeat("]", 101), "f:1: the document is nested more than 100"},
		"very deep":        {strings.Repeat("[", 1<<20), "f:1: the document is nested more than 100"},
		"large":            {"a: " + strings.Repeat("x", 4<<20), "f:1: the document is larger than 4 MiB"},
	} {
		t.Run(name, func(t *testing.T) {
			_, problems := manifest.Parse("f", []byte(c.input))
			NewWithT(t).Expect(problems.Err()).To(MatchError(ContainSubstring(c.want)))
		})
	}
}

func TestFieldsHavePositions(t *testing.T) {
	g := NewWithT(t)
	documents, _ := manifest.Parse("f", []byte("a: 1\n---\n# c\nx: &x\n  a.b/c: 1\nspec:\n  list:\n  - 1\n  - <<: *x\n    name: n\n"))
	for path, line := range map[string]int{
		"": 4, "spec": 6, "spec.absent.deeper": 6, "spec.list[0]": 8, "spec.list[1].name": 10, "spec.list[7]": 7, "spec.list[1][a.b/c]": 5,
	} {
		g.Expect(documents[1].At(path)).To(Equal(manifest.Position{File: "f", Line: line}), path)
	}
}

func TestDecodeStrictPointsAtTheField(t *testing.T) {
	g := NewWithT(t)
	var into struct {
		Count int `json:"count"`
	}
	documents, _ := manifest.Parse("f", []byte("count: 1\nCount: 2\n---\n\ncount: many\n"))
	g.Expect(documents[0].DecodeStrict(&into).String()).To(Equal(`f:2: unknown field "Count"`))
	g.Expect(documents[1].DecodeStrict(&into).String()).To(Equal("f:5: count: expected int, found string"))
}

func TestReadTakesFilesDirectoriesAndStdin(t *testing.T) {
	g := NewWithT(t)
	dir := t.TempDir()
	for i, name := range []string{"a.yaml", "deep/b.YML", "notes.txt", ".git/c.yaml"} {
		path := filepath.Join(dir, name)
		g.Expect(os.MkdirAll(filepath.Dir(path), 0o700)).To(Succeed())
		g.Expect(os.WriteFile(path, fmt.Appendf(nil, "i: %d", i), 0o600)).To(Succeed())
	}
	absent := filepath.Join(dir, "absent")
	documents, problems := manifest.Read([]string{dir, filepath.Join(dir, "a.yaml"), absent, "-"}, strings.NewReader("i: 9"))
	g.Expect(contents(documents)).To(Equal([]string{`{"i":0}`, `{"i":1}`, `{"i":9}`}))
	g.Expect(problems.String()).To(Equal(absent + ": no such file or directory"))

	_, problems = manifest.Read([]string{"-"}, strings.NewReader(strings.Repeat("#", 32<<20+1)))
	g.Expect(problems.String()).To(Equal("<stdin>: the input is larger than 32 MiB in all"))
}
