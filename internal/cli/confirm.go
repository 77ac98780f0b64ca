package cli

import (
	"bufio"
	"errors"
	"io"
	"strings"

	"github.com/spf13/cobra"
)

var (
	errDeclined = errors.New("cancelled; nothing was changed")
	errNobody   = errors.New("there is nobody to ask: pass --yes to go ahead")
)

func addYesFlag(cmd *cobra.Command) *bool {
	return cmd.Flags().BoolP("yes", "y", false, "do not ask first")
}

// confirm asks a question on standard error, unless yes is set. It returns nil only if the answer is yes.
func confirm(cmd *cobra.Command, yes bool, question string) error {
	if yes {
		return nil
	}
	if !isTerminal(cmd.InOrStdin()) {
		// A person may be behind a pipe, as with ssh, so silence is no answer. This line explains a script that stalls.
		cmd.PrintErrln("Reading the answer from standard input. --yes skips the question.")
		defer cmd.PrintErrln() // Nothing echoes the answer's line break.
	}
	cmd.PrintErrf("%s [y/N] ", question)
	// Reading cannot be interrupted, and Ctrl-C only ends the context.
	answers := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(io.LimitReader(cmd.InOrStdin(), 1<<10)).ReadString('\n')
		answers <- line
	}()
	select {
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
