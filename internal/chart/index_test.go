package chart

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"go.yaml.in/yaml/v3"
	kubeyaml "sigs.k8s.io/yaml"
)

func TestFindInIndex(t *testing.T) {
	t.Parallel()
	const block = "apiVersion: v1\nentries:\n  demo:\n  - version: v1.10\n    urls: [a.tgz]\n"
	padding := strings.Repeat("# "+strings.Repeat("x", 1022)+"\n", maxParsedBytes>>10)
	for _, c := range []struct{ why, index, problem string }{
		{"a leading v is ignored", block, ""},
		{"the exact form wins", "entries: {demo: [{version: 1.10, urls: [a.tgz]}, {version: v1.10, urls: [b.tgz]}]}", ""},
		{"saved on Windows", "\ufeff" + strings.ReplaceAll(block, "\n", "\r\n"), ""},
		{"JSON", `{"entries": {"demo": [{"version": "1.10", "urls": ["a.tgz"]}]}}`, ""},
		{"large", padding + block, ""},
		{"large, and without the chart", padding + "entries:\n  other: []\n", "does not list it"},
		{"large and in flow style", padding + "entries: {demo: []}", "the limit of 4 MiB"},
		{"no address", "entries: {demo: [{version: 1.10}]}", "does not list it"},
		{"another page", "<html>private: text</html>", "index.yaml is not the index of a chart repository"},
		{"empty", "", "is not the index"},
		{"deep", "entries: " + nested(101), "the limit of 100 levels"},
		{"aliases that multiply", aliasBomb(), "the limit of 4 MiB"},
	} {
		if entry, err := findInIndex([]byte(c.index), "demo", "1.10"); c.problem == "" {
			NewWithT(t).Expect(entry.URLs, err).To(ConsistOf("a.tgz"), c.why)
		} else {
			NewWithT(t).Expect(err).To(MatchError(ContainSubstring(c.problem)), c.why)
		}
	}
}

func TestAnExcerptHasWhatTheWholeIndexHas(t *testing.T) {
	t.Parallel()
	g, random := NewWithT(t), rand.New(rand.NewPCG(1, 2))
	names, versions := []string{"a", "a-b", "entries", "123", "no"}, []string{"1.0.0", "1.0.0-rc.1", "11.0.0", "2.0"}
	prose := []string{"", "- version: 1.0.0\n\n# a:\nentries:\n", "a:", strings.Repeat("long - text ", 30)}
	for range 100 {
		charts := map[string][]map[string]any{"other": nil} // An empty mapping would be in flow style.
		for _, name := range names {
			for _, i := range random.Perm(len(versions))[:random.IntN(len(versions))] {
				charts[name] = append(charts[name], map[string]any{
					"description": prose[random.IntN(len(prose))], "urls": []string{fmt.Sprint(random.Int())}, "version": versions[i],
				})
			}
		}
		index := map[string]any{"apiVersion": "v1", "entries": charts, "generated": "now"}
		whole, err := json.Marshal(index)
		g.Expect(err).NotTo(HaveOccurred())
		marshal := []func(any) ([]byte, error){yaml.Marshal, kubeyaml.Marshal}[random.IntN(2)]
		text, err := marshal(index)
		g.Expect(err).NotTo(HaveOccurred())
		if random.IntN(2) == 0 {
			text = bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n"))
		}
		for _, name := range names {
			version := versions[random.IntN(len(versions))]
			want, wantErr := findInIndex(whole, name, version)
			got, err := findInIndex(excerpt(text, name, version), name, version)
			g.Expect(fmt.Sprint(got, err)).To(Equal(fmt.Sprint(want, wantErr)), "%s %s in\n%s", name, version, text)
		}
	}
}
