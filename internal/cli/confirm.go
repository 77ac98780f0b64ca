package cli

import (
	"bufio"
	"errors"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"
)

var (
	errDeclined = errors.New("cancelled; nothing was changed")
	errNobody   = errors.New("there is nobody to ask: pass --yes to go ahead")
)

// pipedAnswerLimit lets "echo y |" answer, and keeps a pipe that stays open and silent from hanging a script.
const pipedAnswerLimit = 2 * time.Second

func addYesFlag(cmd *cobra.Command) *bool {
	return cmd.Flags().BoolP("yes", "y", false, "do not ask first")
}

// confirm asks a question on standard error, unless yes is set. It returns nil only if the answer is yes.
func confirm(cmd *cobra.Command, yes bool, question string) error {
	if yes {
		return nil
	}
	cmd.PrintErrf("%s [y/N] ", question)
	// Reading cannot be interrupted, and Ctrl-C only ends the context.
	answers := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(io.LimitReader(cmd.InOrStdin(), 1<<10)).ReadString('\n')
		answers <- line
	}()
	var silence <-chan time.Time
	if !isTerminal(cmd.InOrStdin()) {
		silence = time.After(pipedAnswerLimit)
		defer cmd.PrintErrln() // Nothing echoes the answer's line break.
	}
	select {
	case <-silence:
		return errNobody
	case <-cmd.Context().Done():
		cmd.PrintErrln()
		return errDeclined
	case line := <-answers:
		if answer := strings.ToLower(strings.TrimSpace(line)); answer == "y" || answer == "yes" {
			return nil
		} else if line == "" {
			return errNobody
		}
		return errDeclined
	}
}
