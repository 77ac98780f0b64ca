package sandbox_test

import (
	"math/rand/v2"
	"os/exec"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/omnebula/omnebula/internal/sandbox"
)

func TestAShellReadsExportsBackUnchanged(t *testing.T) {
	g := NewWithT(t)
	values := []string{"", "plain", "it's", "~", "a:~", "$HOME `date` \\ \"\n#"}
	random := rand.New(rand.NewPCG(1, 2))
	for range 30 {
		value := make([]byte, 1+random.IntN(12))
		for i := range value {
			value[i] = byte(' ' + random.IntN(95))
		}
		values = append(values, string(value))
	}
	for _, value := range values {
		exports := sandbox.Env{Variables: map[string]string{"VALUE": value}, Bin: "/" + value}.Exports()
		shell := exec.CommandContext(t.Context(), "sh", "-c", "PATH=/rest\n"+exports+`printf '%s|%s' "$VALUE" "$PATH"`)
		g.Expect(shell.Output()).To(BeEquivalentTo(value + "|/" + value + ":/rest"))
	}
}
