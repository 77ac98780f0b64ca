// Command release writes a release into a folder. `make release` runs it.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/omnebula/omnebula/internal/dist"
)

func main() {
	o := dist.Options{Log: os.Stderr}
	flag.StringVar(&o.Dir, "dir", "dist", "the folder to write")
	flag.StringVar(&o.Version, "version", "", "the version, such as v0.1.0")
	flag.StringVar(&o.Registry, "registry", "", "where the image and the artifacts will be pushed")
	flag.StringVar(&o.ReleasesURL, "releases-url", "", "where the assets will be published")
	flag.Func("arches", "the architectures, separated by spaces or commas", list(&o.Arches))
	flag.Func("oses", "the CLI's operating systems, separated by spaces or commas", list(&o.OSes))
	flag.Parse()
	if o.Version == "" || flag.NArg() > 0 {
		fmt.Fprintln(os.Stderr, `usage: make release VERSION=vX.Y.Z [REGISTRY=host/path] [RELEASES_URL=https://...] [ARCHES="amd64 arm64"] [OSES="linux darwin"]`)
		os.Exit(2)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := dist.Write(ctx, o)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "Error:", err)
		os.Exit(1)
	}
	fmt.Printf("Wrote %s to %s\n", o.Version, o.Dir)
}

func list(items *[]string) func(string) error {
	return func(value string) error {
		*items = strings.Fields(strings.ReplaceAll(value, ",", " "))
		return nil
	}
}
