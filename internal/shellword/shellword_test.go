package shellword

import (
	"os/exec"
	"testing"

	. "github.com/onsi/gomega"
)

func TestAShellReadsBackWhatWasQuoted(t *testing.T) {
	g := NewWithT(t)
	for _, text := range []string{"", "a=b,c/d", "two words", "it's", "$HOME", "*", "~", "a\nb", `\`} {
		g.Expect(exec.Command("sh", "-c", "printf '[%s]' "+Quote(text)).Output()).To(BeEquivalentTo("[" + text + "]"))
	}
	g.Expect(Quote("a=b/c")).To(Equal("a=b/c"))
	g.Expect(Program("a=b/c")).To(Equal("'a=b/c'"))
}
