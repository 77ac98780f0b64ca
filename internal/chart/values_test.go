package chart

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func layer(text string) Layer { return Layer{Name: "the file", Data: []byte(text)} }

func TestMergeValues(t *testing.T) {
	t.Parallel()
	half := layer("a: " + strings.Repeat("x", maxValuesBytes/2))
	for _, c := range []struct {
		why           string
		layers        []Layer
		want, problem string
	}{
		{"nothing", []Layer{layer("# only a comment\n")}, `{}`, ""},
		{"mappings merge, lists do not, and a null stays", []Layer{layer("{a: {b: 1, c: [1]}, d: 1}"), layer(`{"a": {"c": [2]}, "d": null}`)}, `{"a": {"b": 1, "c": [2]}, "d": null}`, ""},
		{"as people save files", []Layer{layer("\ufeffa: &x {b: 1} # c\r\nd: *x\r\n---\r\ne: 2\r\n")}, `{"a": {"b": 1}, "d": {"b": 1}, "e": 2}`, ""},
		{"a path with a dot in a key", []Layer{layer("a: {b: 1}"), {Data: []byte("no"), Path: `a.example\.com/x`}}, `{"a": {"b": 1, "example.com/x": "no"}}`, ""},
		{"a tab", []Layer{layer("a:\n\tb: 1\n")}, "", "the file, line 2: invalid YAML: the line is indented with a tab"},
		{"a key twice", []Layer{layer("a: 1\na: 2\n")}, "", "duplicate key"},
		{"plain text", []Layer{layer("text")}, "", "set targetPath"},
		{"bytes at a path", []Layer{{Data: []byte{0xff}, Path: "a"}}, "", "not UTF-8"},
		{"large in sum", []Layer{half, half}, "", "larger than the limit of 1 MiB"},
		{"deep YAML", []Layer{layer("b: " + nested(100))}, "", "nested more than 100 levels"},
		{"deep JSON", []Layer{layer(nested(101))}, "", "the limit of 100 levels"},
		{"a deep path", []Layer{{Path: strings.Repeat("a.", 100) + "a"}}, "", "the limit of 100 levels"},
		{"aliases that multiply", []Layer{layer(aliasBomb())}, "", "more than 4 MiB"},
	} {
		if values, err := MergeValues(c.layers...); c.problem == "" {
			NewWithT(t).Expect(err).NotTo(HaveOccurred(), c.why)
			NewWithT(t).Expect(json.Marshal(values.Tree)).To(MatchJSON(c.want), c.why)
		} else {
			NewWithT(t).Expect(err).To(MatchError(ContainSubstring(c.problem)), c.why)
		}
	}
}

func TestNumbersAreFloatsUnlessThatWouldChangeTheirDigits(t *testing.T) {
	values, err := MergeValues(layer("x: [3, 0.5, 1000000, 9007199254740993]"))
	NewWithT(t).Expect(values.Tree["x"], err).To(Equal([]any{3.0, 0.5, int64(1000000), int64(9007199254740993)}))
}

func TestTextStaysText(t *testing.T) {
	t.Parallel()
	g, random := NewWithT(t), rand.New(rand.NewPCG(3, 4))
	pieces := []string{"no", "0123", "a #b", "{a: 1}", "", "\n", "\r\n", "key: x", "{{ $sys.id }}", `\`, ".", ",", "'", `"`, "é", "\t", "\u0085", "\u2028", "\x7f", "\ufeff", "---", "😀"}
	text := func() (s string) {
		for range random.IntN(4) {
			s += pieces[random.IntN(len(pieces))]
		}
		return s
	}
	for range 500 {
		key, value := "k"+text(), text()
		want := map[string]any{"a": map[string]any{key: value}}
		atPath, err := MergeValues(Layer{Data: []byte(value), Path: "a." + strings.NewReplacer(`\`, `\\`, ".", `\.`).Replace(key)})
		g.Expect(atPath.Tree, err).To(Equal(want))

		asJSON, err := json.Marshal(want)
		g.Expect(err).NotTo(HaveOccurred())
		inline, err := MergeValues(Layer{Data: asJSON})
		g.Expect(inline.Tree, err).To(Equal(want), "%s", asJSON)
	}
}

func TestSecretsStayOutOfMessages(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	for _, text := range []string{"password: *hunter2", "password: !!int hunter2", "hunter2", "hunter2: 1\nhunter2: 2", "a: [hunter2", "{{hunter2}}: 1"} {
		_, err := MergeValues(Layer{Data: []byte(text), Secret: true})
		g.Expect(err).To(MatchError(Not(ContainSubstring("hunter2"))), text)
	}

	values, err := MergeValues(layer("open: public"), Layer{Secret: true, Data: []byte(`{a: [hunter2, hunter2-and-more], b: 'say "x"', pin: 4711, "on": "1"}`)})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(values.Redact(`public 1 hunter2-and-more aHVudGVyMg== "say \"x\"" 4711`)).To(Equal(`public 1 (hidden) (hidden) "(hidden)" (hidden)`))
	g.Expect(RedactAll(values.Tree, "public hunter2")).To(Equal("(hidden) (hidden)"))
}
