package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/omnebula/omnebula/internal/lifecycle"
)

// The exit codes besides 0 and 1. docs/clusters.md states them.
const (
	exitUsage       = 2
	exitTimedOut    = 3
	exitInterrupted = 130
)

var errTimedOut = errors.New("timed out")

// exitError asks for an exit code other than 1.
type exitError struct {
	code int
	error
}

func (e exitError) Unwrap() error { return e.error }

// ExitCode returns the code with which the program ends after the root command has returned err.
func ExitCode(err error) int {
	exit, asked := errors.AsType[exitError](err)
	switch {
	case err == nil:
		return 0
	case asked:
		return exit.code
	case errors.Is(err, errTimedOut):
		return exitTimedOut
	case lifecycle.ReasonOf(err) == lifecycle.Invalid:
		return exitUsage
	default:
		return 1
	}
}

// printableError may quote a user or a back end.
type printableError struct{ error }

func (e printableError) Error() string { return printableLines(e.error.Error()) }
func (e printableError) Unwrap() error { return e.error }

// guardErrors makes the errors of a command, and of all below it, fit for a terminal.
func guardErrors(cmd *cobra.Command) {
	for _, child := range cmd.Commands() {
		guardErrors(child)
	}
	run := cmd.RunE
	if run == nil {
		return
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		switch err := run(cmd, args); {
		case err == nil:
			return nil
		case cmd.Context().Err() != nil:
			return exitError{exitInterrupted, printableError{err}}
		default:
			return printableError{err}
		}
	}
}
