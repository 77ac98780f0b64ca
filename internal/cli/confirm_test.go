package cli

import (
	"context"
	"io"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	"github.com/spf13/cobra"
)

func TestAPipedAnswerCountsHoweverLateItComes(t *testing.T) {
	for answer, want := range map[string]OmegaMatcher{
		"y\n": Succeed(), "Yes\r\n": Succeed(), "n\n": MatchError(errDeclined), "\n": MatchError(errDeclined), "": MatchError(errNobody),
	} {
		synctest.Test(t, func(t *testing.T) {
			stdin, writer := io.Pipe()
			go func() {
				time.Sleep(time.Hour)
				_, _ = io.WriteString(writer, answer)
				_ = writer.Close()
			}()
			NewWithT(t).Expect(confirm(asking(t.Context(), stdin), false, "Go ahead?")).To(want, "%q", answer)
		})
	}
}

func TestAnInterruptionDeclines(t *testing.T) {
	stdin, writer := io.Pipe()
	defer func() { _ = writer.Close() }()
	ctx, interrupt := context.WithCancel(t.Context())
	interrupt()
	NewWithT(t).Expect(confirm(asking(ctx, stdin), false, "Go ahead?")).To(MatchError(errDeclined))
}

func asking(ctx context.Context, stdin io.Reader) *cobra.Command {
	cmd := &cobra.Command{}
	cmd.SetContext(ctx)
	cmd.SetIn(stdin)
	cmd.SetErr(io.Discard)
	return cmd
}
