// Command omnebula is Omnebula's command-line tool.
package main

import (
	"context"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/omnebula/omnebula/cmd/internal/providers"
	"github.com/omnebula/omnebula/internal/cli"
	"github.com/omnebula/omnebula/internal/programs"
)

func main() {
	// So that a CLI that was built or copied alone can run the providers in a sandbox.
	if filepath.Base(os.Args[0]) == string(programs.Manager) {
		providers.Main()
		return
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := cli.New().ExecuteContext(ctx)
	stop()
	os.Exit(cli.ExitCode(err))
}
