package main

import (
	"maps"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func TestATypeThatKindsShareIsDescribedOnce(t *testing.T) {
	g := NewWithT(t)
	api, err := load("../../config")
	g.Expect(err).NotTo(HaveOccurred())
	pages := api.render()

	g.Expect(strings.Count(strings.Join(slices.Collect(maps.Values(pages)), ""), "\n## LocalReference\n")).To(Equal(1))
	g.Expect(pages[sharedPage]).To(ContainSubstring("\n## LocalReference\n"))
	g.Expect(pages["opennebulacluster.md"]).To(And(
		ContainSubstring("[LocalReference](shared.md#localreference)"),
		ContainSubstring("\n## OpenNebulaClusterTemplate\n"),
		MatchRegexp("(?m)^\\| `ports` \\| list of integer \\| .* \\| Default: `\\[6443]`<br>1 to 16 items<br>.*Each: 1 to 65535 \\|$"),
	))
}

func TestNoFieldOrRuleOfOurTypesIsLeftOut(t *testing.T) {
	g := NewWithT(t)
	api, err := load("../../config")
	g.Expect(err).NotTo(HaveOccurred())
	pages := api.render()
	whole := strings.Join(slices.Collect(maps.Values(pages)), "")

	for _, o := range api.objects {
		for _, f := range o.fields {
			g.Expect(f.schema.Description).NotTo(BeEmpty(), "%s.%s", o.name, f.name)
			g.Expect(strings.Contains(whole, "| `"+f.name+"` | "+api.typeOf(f, api.sectionOf(o).page))).To(BeTrue(), "%s.%s", o.name, f.name)
			for _, layer := range layersOf(f.schema) {
				for _, rule := range rulesOf(layer) {
					g.Expect(strings.Contains(whole, prose(rule))).To(BeTrue(), "%s.%s: %s", o.name, f.name, rule)
				}
			}
		}
	}
}

func TestTextCannotBreakATable(t *testing.T) {
	g := NewWithT(t)
	g.Expect(prose("a|b\n  <c> $d")).To(Equal(`a\|b \<c> \$d`))
	g.Expect(code("^(a|b)$")).To(Equal("`^(a\\|b)$`"))
}
