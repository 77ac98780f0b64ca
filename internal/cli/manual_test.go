package cli_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/spf13/cobra"

	"github.com/omnebula/omnebula/internal/cli"
)

var (
	manualBlock = regexp.MustCompile("(?ms)^ *```\\w*\n(.*?)^ *```$")
	manualSpan  = regexp.MustCompile("`([^`]+)`")
	// manualCall is omnebula where a shell takes it for a command, with its arguments.
	manualCall = regexp.MustCompile(`(?m)(?:(?:^|[|(;&]|^\$) *|bin/)omnebula ([^|)<>;&#\n]*)`)
	manualFlag = regexp.MustCompile(`(?:^|[ \[])(--?[a-zA-Z](?:[a-z0-9-]*[a-z0-9])?)(?:$|[ =\]])`)
	// manualTable is a table whose heading gives the start of a command, and whose rows give the rest.
	manualTable = regexp.MustCompile("(?m)^\\| `omnebula ([a-z ]+) \\.\\.\\.` .*\n.*\n((?:\\|.*\n)+)")
	manualRow   = regexp.MustCompile("(?m)^\\| `([^`]+)`")

	// flagsOfOthers stand in the manual's prose without their program.
	flagsOfOthers = []string{
		"--addon", "--bootstrap", "--config", "--control-plane", "--from-directory", "--include-crd", "--to-directory", "--to-kubeconfig", // clusterctl
		"--cascade", "--cloud-provider", "--service-identity-ca",
	}
	// pagesOfTheManager mean that program's flags wherever they name none.
	pagesOfTheManager = []string{"monitoring.md", "performance.md"}
)

func TestEveryCommandAndFlagOfTheManualExists(t *testing.T) {
	g := NewWithT(t)
	pages, err := filepath.Glob("../../docs/*.md")
	g.Expect(err).NotTo(HaveOccurred())
	root := cli.New()
	root.InitDefaultCompletionCmd()

	var checked int
	for _, page := range append(pages, "../../README.md") {
		text, err := os.ReadFile(page)
		g.Expect(err).NotTo(HaveOccurred())
		calls, flags := shownIn(root, strings.ReplaceAll(string(text), "\r\n", "\n"))
		checked += len(calls)
		for _, call := range calls {
			if err := checkCall(root, call); err != nil {
				t.Errorf("%s: omnebula %s: %v", filepath.Base(page), call, err)
			}
		}
		if slices.Contains(pagesOfTheManager, filepath.Base(page)) {
			continue
		}
		for _, flag := range flags {
			if !slices.Contains(flagsOfOthers, flag) && !anyHasFlag(root, flag) {
				t.Errorf("%s: no command has the flag %s; if it is another program's, add it to flagsOfOthers", filepath.Base(page), flag)
			}
		}
	}
	g.Expect(checked).To(BeNumerically(">", 100))
}

func TestAWrongCommandInTheManualWouldBeNoticed(t *testing.T) {
	root := cli.New()
	for _, text := range []string{
		"Run `omnebula shwo web`.", "Run `omnebula sandbox fault vm explode VM`.",
		"```sh\ntrue | bin/omnebula show web \\\n  --wiat\n```", "```sh\neval \"$(omnebula sandbox env -z)\"\n```",
		"| `omnebula profile ...` | Use |\n|---|---|\n| `build [--wait]` | |\n",
	} {
		calls, _ := shownIn(root, text)
		NewWithT(t).Expect(calls).To(ContainElement(WithTransform(func(call string) error { return checkCall(root, call) }, HaveOccurred())), text)
	}
}

// shownIn returns the arguments of each omnebula that a page shows, and the flags that it shows without their whole command.
func shownIn(root *cobra.Command, text string) (calls, flags []string) {
	var code []string
	for _, block := range manualBlock.FindAllStringSubmatch(text, -1) {
		code = append(code, strings.ReplaceAll(block[1], "\\\n", " "))
	}
	prose := manualBlock.ReplaceAllString(text, "")
	for _, span := range manualSpan.FindAllStringSubmatch(prose, -1) {
		words := strings.Join(strings.Fields(span[1]), " ")
		code = append(code, words)
		first, _, _ := strings.Cut(words, " ")
		if strings.HasPrefix(first, "--") || child(root, first) != nil {
			flags = append(flags, flagsIn(words)...)
		}
	}
	for _, call := range manualCall.FindAllStringSubmatch(strings.Join(code, "\n"), -1) {
		calls = append(calls, call[1])
	}
	for _, table := range manualTable.FindAllStringSubmatch(prose, -1) {
		for _, row := range manualRow.FindAllStringSubmatch(table[2], -1) {
			calls = append(calls, table[1]+" "+row[1])
		}
	}
	return calls, flags
}

func flagsIn(words string) []string {
	var flags []string
	for word := range strings.FieldsSeq(words) {
		if match := manualFlag.FindStringSubmatch(word); match != nil {
			flags = append(flags, match[1])
		}
	}
	return flags
}

func checkCall(cmd *cobra.Command, call string) error {
	for word := range strings.FieldsSeq(call) {
		if !cmd.HasSubCommands() || word == "..." || strings.HasPrefix(word, "-") {
			break
		}
		next := child(cmd, word)
		if next == nil {
			return fmt.Errorf("%s has no command %s", cmd.CommandPath(), word)
		}
		cmd = next
	}
	for _, flag := range flagsIn(call) {
		if !hasFlag(cmd, flag) {
			return fmt.Errorf("%s has no flag %s", cmd.CommandPath(), flag)
		}
	}
	return nil
}

func child(cmd *cobra.Command, name string) *cobra.Command {
	for _, c := range cmd.Commands() {
		if c.Name() == name || c.HasAlias(name) {
			return c
		}
	}
	return nil
}

func hasFlag(cmd *cobra.Command, flag string) bool {
	cmd.InitDefaultHelpFlag()
	if name, long := strings.CutPrefix(flag, "--"); long {
		return cmd.Flag(name) != nil
	}
	return len(flag) == 2 && (cmd.LocalFlags().ShorthandLookup(flag[1:]) != nil || cmd.InheritedFlags().ShorthandLookup(flag[1:]) != nil)
}

func anyHasFlag(cmd *cobra.Command, flag string) bool {
	return hasFlag(cmd, flag) || slices.ContainsFunc(cmd.Commands(), func(c *cobra.Command) bool { return anyHasFlag(c, flag) })
}
