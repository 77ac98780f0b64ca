package cli_test

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/omnebula/omnebula/internal/statedir"
)

func TestPivotRefusesMistakesAndLeavesNoState(t *testing.T) {
	g, state := NewWithT(t), t.TempDir()
	empty := filepath.Join(t.TempDir(), "empty")
	g.Expect(os.WriteFile(empty, nil, 0o600)).To(Succeed())
	t.Setenv("KUBECONFIG", empty)
	t.Setenv(statedir.Variable, state)
	for line, want := range map[string]string{
		"pivot prod":                       "name the target with --to",
		"pivot --to x --abort --dry-run":   "choose --abort or --dry-run",
		"pivot --to x -o json":             "-o json is for --dry-run",
		"pivot --to x --timeout -1s":       "cannot be negative",
		"pivot --to x":                     "the default kubeconfig names no cluster",
		"pivot --to x --kubeconfig absent": "read kubeconfig absent",
		"pivot --to x --context absent":    "context absent",
	} {
		_, err := run(t, line, "")
		g.Expect(err).To(MatchError(ContainSubstring(want)), line)
	}
	g.Expect(os.ReadDir(state)).To(BeEmpty())
}
