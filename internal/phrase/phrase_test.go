package phrase

import (
	"slices"
	"testing"

	. "github.com/onsi/gomega"
)

func TestLongListsAreCounted(t *testing.T) {
	g := NewWithT(t)
	g.Expect(List([]string{"b", "a"}, 2)).To(Equal("b, a"))
	g.Expect(List([]string{"b", "a", "c"}, 2)).To(Equal("b, a and 1 more"))
	g.Expect(Choices(nil)).To(Equal("there are none"))
	g.Expect(Choices(slices.Repeat([]string{"a"}, 23))).To(And(HavePrefix("choose from a, a"), HaveSuffix("a and 3 more")))
}

func TestNoCharacterIsCutInHalf(t *testing.T) {
	g := NewWithT(t)
	g.Expect(Shorten("aé", 3)).To(Equal("aé"))
	g.Expect(Shorten("aé", 2)).To(Equal("a..."))
}

func TestTextCannotSteerATerminal(t *testing.T) {
	NewWithT(t).Expect(Printable("é\x1b[2J\n\u202eb")).To(Equal("é [2J  b"))
}
