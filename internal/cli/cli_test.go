package cli_test

import (
	"bytes"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/omnebula/omnebula/internal/cli"
	"github.com/omnebula/omnebula/internal/sandbox"
)

func run(t *testing.T, line, input string) (string, error) {
	t.Setenv(sandbox.FolderVariable, t.TempDir())
	var out bytes.Buffer
	root := cli.New()
	root.SetArgs(strings.Fields(line))
	root.SetIn(strings.NewReader(input))
	root.SetOut(&out)
	root.SetErr(&out)
	err := root.ExecuteContext(t.Context())
	return out.String(), err
}

func TestCommandsThatNeedNoSandbox(t *testing.T) {
	for line, want := range map[string]string{
		"version":                         "omnebula ",
		"version -o json":                 `"goVersion"`,
		"completion bash":                 "__start_omnebula",
		"sandbox fault omni":              "add-patch",
		"__complete sandbox fault kill b": "bootstrap",
	} {
		NewWithT(t).Expect(run(t, line, "")).To(ContainSubstring(want), line)
	}
}

func TestMistakesFailAndSayWhy(t *testing.T) {
	for line, want := range map[string]string{
		"sandbx":                              `did you mean "sandbox"`,
		"sandbox fault earthquake":            "see `omnebula sandbox fault --help`",
		"sandbox up --full":                   "see `omnebula sandbox up --help`",
		"sandbox status -o xml":               "choose text or json",
		"sandbox demo --timeout 0":            "must be positive",
		"sandbox fault vm destroy":            "usage: omnebula sandbox fault vm destroy VM",
		"sandbox fault omni slow 5":           "not a delay",
		"sandbox fault opennebula quota many": "not a number",
		"sandbox fault omni add-patch c id -": "larger than 128 KiB",
	} {
		_, err := run(t, line, strings.Repeat("#", 129<<10))
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring(want)), line)
	}
}
