// Command tools puts the Kubernetes programs that the tests and the sandbox run into a folder.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"

	"github.com/omnebula/omnebula/internal/programs"
)

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: tools FOLDER")
		os.Exit(2)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	_, err := programs.InstallKubernetes(ctx, os.Args[1], os.Stderr)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "Error:", err)
		os.Exit(1)
	}
}
