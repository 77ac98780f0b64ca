package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/omnebula/omnebula/internal/scaffold"
)

// longestAnswer is where the line editor stops taking characters, without a word.
const longestAnswer = 4096

// questionTerminal returns the standard input, if someone there would see a question.
func questionTerminal(cmd *cobra.Command) (*os.File, bool) {
	in, inIsFile := cmd.InOrStdin().(*os.File)
	out, outIsFile := cmd.ErrOrStderr().(*os.File)
	return in, inIsFile && outIsFile && term.IsTerminal(int(in.Fd())) && term.IsTerminal(int(out.Fd()))
}

// askForValues edits lines itself: a terminal's own editor takes as few as 1024 characters, and a key is longer.
func askForValues(ctx context.Context, in *os.File, out io.Writer, open []scaffold.Variable, values map[string]string) error {
	state, err := term.MakeRaw(int(in.Fd()))
	if err != nil {
		return err
	}
	defer func() { _ = term.Restore(int(in.Fd()), state) }()
	editor := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{in, out}, "")
	if width, height, err := term.GetSize(int(in.Fd())); err == nil && width > 0 {
		_ = editor.SetSize(width, height)
	}
	done := make(chan error, 1)
	go func() { done <- interview(editor, open, values) }()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case err := <-done:
		if errors.Is(err, io.EOF) {
			_, _ = io.WriteString(out, "\r\n")
			return errors.New("stopped; nothing was written")
		}
		return err
	}
}

func interview(editor *term.Terminal, open []scaffold.Variable, values map[string]string) error {
	for _, v := range open {
		for values[v.Name] == "" {
			answer, err := askOnce(editor, v)
			if err != nil {
				return err
			}
			if len(answer) >= longestAnswer {
				return fmt.Errorf("the answer is too long for a question: use --%s", initFlagName(v))
			}
			if values[v.Name], err = v.Clean(cmp.Or(strings.TrimSpace(answer), v.Suggested)); err != nil {
				_, _ = fmt.Fprintf(editor, "  %v\n", err)
			}
		}
	}
	return nil
}

func askOnce(editor *term.Terminal, v scaffold.Variable) (string, error) {
	question := strings.ToUpper(v.Meaning[:1]) + v.Meaning[1:]
	if v.Kind == scaffold.Secret {
		return editor.ReadPassword(question + " (not shown): ")
	}
	if v.Suggested != "" {
		question += " [" + v.Suggested + "]"
	}
	editor.SetPrompt(question + ": ")
	return editor.ReadLine()
}
