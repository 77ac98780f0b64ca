package chart

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/omnebula/omnebula/internal/chart/charttest"
)

func checkLiteral(t *testing.T, source charttest.Chart, text string) error {
	g := NewWithT(t)
	archive, err := Open(source.Package(t))
	g.Expect(err).NotTo(HaveOccurred())
	loaded, err := archive.Load()
	g.Expect(err).NotTo(HaveOccurred())
	values, err := MergeValues(Layer{Data: []byte(text)})
	g.Expect(err).NotTo(HaveOccurred())
	return CheckLiteral(loaded, values.Tree)
}

func TestEveryCallOfTplIsFound(t *testing.T) {
	g, demo := NewWithT(t), charttest.ConfigMapChart("demo", "1.0.0")
	for template, calls := range map[string]bool{
		`{{ tpl .Values.a . }}`:                                    true,
		"{{-\n. | tpl .Values.a | quote }}":                        true,
		`{{ define "a" }}{{ $a := tpl .a . }}{{ end }}`:            true,
		`{{ block "a" . }}{{ tpl .a . }}{{ end }}`:                 true,
		`{{ template "a" (tpl .a .) }}`:                            true,
		`{{ (fromYaml (tpl .a .)).b }}`:                            true,
		`{{ if tpl .a . }}{{ end }}`:                               true,
		`{{ range .a }}{{ tpl . $ }}{{ end }}`:                     true,
		`{{ with .a }}{{ else if .b }}{{ tpl .b . }}{{ end }}`:     true,
		`{{ with .a }}{{ else with .b }}{{ tpl . $ }}{{ end }}`:    true,
		`tpl {{/* tpl */}} {{ include "a.tpl" . }}`:                false,
		`{{ $tpl := .tpl }}{{ if $tpl }}{{ template "a" }}{{end}}`: false,
	} {
		err := checkLiteral(t, demo.With("templates/_a.tpl", template), `a: "{{ 1 }}"`)
		g.Expect(err != nil).To(Equal(calls), "%s: %v", template, err)
	}

	subchart := charttest.ConfigMapChart("common", "1.0.0").With("templates/_a.tpl", "{{ tpl .a . }}")
	g.Expect(checkLiteral(t, demo.With("charts/common-1.0.0.tgz", string(subchart.Package(t))), `a: "{{ 1 }}"`)).
		To(MatchError(ContainSubstring("demo/charts/common/templates/_a.tpl calls tpl")))
}

func TestAnActionIsNamedByItsPlaceAlone(t *testing.T) {
	g, source := NewWithT(t), charttest.ConfigMapChart("demo", "1.0.0").With("templates/_a.tpl", "{{ tpl .a . }}")
	for values, place := range map[string]string{
		`{z: "{{ hunter2", a: {b: [1, "x{{hunter2}}"]}}`: "the value .a.b[1] holds",
		`{a: {"{{ hunter2 }}": "{{"}}`:                   "a key of .a holds",
		`{"{{ hunter2 }}": 1}`:                           "a key of . holds",
		`{"a": "\u007b\u007b hunter2"}`:                  "the value .a holds",
	} {
		g.Expect(checkLiteral(t, source, values)).To(MatchError(And(HavePrefix(place), Not(ContainSubstring("hunter2")))), values)
	}
	g.Expect(checkLiteral(t, source, `{a: "{ {a: 1}}", b: {c: {}}, d: null}`)).To(Succeed())
}
