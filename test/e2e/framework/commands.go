package framework

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// Kubectl runs kubectl on the management cluster and returns its output. The error holds what it complained of.
func (s *Sandbox) Kubectl(ctx context.Context, stdin string, args ...string) (string, error) {
	return Command{Program: s.Env.Program("kubectl"), Args: args, Environ: s.Env.Environ(), Stdin: stdin}.Run(ctx)
}

// Clusterctl runs clusterctl on the management cluster, with further variables given as NAME=value.
func (s *Sandbox) Clusterctl(ctx context.Context, variables []string, args ...string) (string, error) {
	return Command{Program: s.Env.Program("clusterctl"), Args: args, Environ: append(s.Env.Environ(), variables...)}.Run(ctx)
}

// Command is one run of a program.
type Command struct {
	Program string
	Args    []string
	// Environ is the program's whole environment.
	Environ []string
	Dir     string
	Stdin   string
}

// Run returns the program's standard output. The error holds its standard error.
func (c Command) Run(ctx context.Context) (string, error) {
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(ctx, c.Program, c.Args...)
	cmd.Env, cmd.Dir = c.Environ, c.Dir
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(c.Stdin), &stdout, &stderr
	// The children of a cancelled shell keep its pipes open.
	cmd.WaitDelay = 5 * time.Second
	if err := cmd.Run(); err != nil {
		return stdout.String(), fmt.Errorf("%s %s: %w\n%s", filepath.Base(c.Program), strings.Join(c.Args, " "), err, stderr.String())
	}
	return stdout.String(), nil
}
