package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/omnebula/omnebula/internal/clusterstate"
	"github.com/omnebula/omnebula/internal/lifecycle"
	"github.com/omnebula/omnebula/internal/phrase"
	"github.com/omnebula/omnebula/internal/shellword"
)

// session is one command's dealings with a management cluster.
type session struct {
	*lifecycle.Service
	// namespace is "" with -A.
	namespace string
	flags     *targetFlags
}

// connect reads the kubeconfig, and makes no call.
func (f *targetFlags) connect() (*session, error) {
	config, err := f.RESTConfig()
	if err != nil {
		return nil, fmt.Errorf("%w; name a management cluster with --kubeconfig", err)
	}
	s := &session{flags: f}
	if s.namespace, err = f.chosenNamespace(); err != nil {
		return nil, err
	}
	s.Service, err = lifecycle.New(config)
	return s, err
}

func (s *session) ref(cluster string) lifecycle.Ref {
	return lifecycle.Ref{Namespace: s.namespace, Name: cluster}
}

func (s *session) show(ctx context.Context, ref lifecycle.Ref, limit time.Duration) (*clusterstate.Detail, error) {
	return within(ctx, limit, func(ctx context.Context) (*clusterstate.Detail, error) { return s.Show(ctx, ref) })
}

// commandLine is a command that the user can paste, and that leads to the same place as the present one.
func (s *session) commandLine(words ...string) string {
	for _, flag := range [][2]string{{"-n", s.flags.namespace}, {"--kubeconfig", s.flags.Kubeconfig}, {"--context", s.flags.Context}} {
		if flag[1] != "" {
			words = append(words, flag[:]...)
		}
	}
	line := "omnebula"
	for _, word := range words {
		line += " " + phrase.Printable(shellword.Quote(word))
	}
	return line
}

// within gives a call a time limit, which 0 lifts.
func within[T any](ctx context.Context, limit time.Duration, call func(context.Context) (T, error)) (T, error) {
	ctx, cancel := withTimeout(ctx, limit)
	defer cancel()
	result, err := call(ctx)
	if err != nil && errors.Is(context.Cause(ctx), errTimedOut) {
		err = fmt.Errorf("the management cluster did not answer: %w", context.Cause(ctx))
	}
	return result, err
}

func withTimeout(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	if limit == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeoutCause(ctx, limit, fmt.Errorf("%w after %s", errTimedOut, limit))
}

// timeoutFlag is a duration that is not negative.
type timeoutFlag time.Duration

func (f *timeoutFlag) String() string { return time.Duration(*f).String() }
func (f *timeoutFlag) Type() string   { return "duration" }

func (f *timeoutFlag) Set(value string) error {
	limit, err := time.ParseDuration(value)
	if err != nil || limit < 0 {
		return errors.New("give a time that is not negative, such as 90s or 10m")
	}
	*f = timeoutFlag(limit)
	return nil
}

func addTimeoutFlag(cmd *cobra.Command, limit time.Duration, usage string) *time.Duration {
	cmd.Flags().Var((*timeoutFlag)(&limit), "timeout", usage+"; 0 is for ever")
	return &limit
}

func addAnswerTimeoutFlag(cmd *cobra.Command) *time.Duration {
	return addTimeoutFlag(cmd, managementClusterTimeout, "how long to wait for answers")
}
