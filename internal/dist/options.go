package dist

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"runtime"
	"slices"
	"strings"

	"github.com/distribution/reference"

	"github.com/omnebula/omnebula/internal/programs"
	"github.com/omnebula/omnebula/internal/release"
)

// Options says which release to write, and where. Dir and Version are required.
type Options struct {
	Dir     string
	Version string
	// Registry is where the image and the providers' artifacts will be pushed: a host and an optional path.
	Registry string
	// ReleasesURL is where the assets will be published.
	ReleasesURL string
	// Arches are the architectures of the image and of the CLI's archives. The default is the host's.
	Arches []string
	// OSes are the operating systems of the CLI's archives. The default is the host's, and Linux, which a seed VM runs.
	OSes []string
	// Local leaves out what only publishing needs: the image, the SBOM and the assets.
	Local bool
	// Compile makes the programs. The default is GoBuild.
	Compile Compiler
	// Kubernetes gets the programs that a Linux archive holds besides ours. The default is programs.KubernetesForLinux.
	Kubernetes func(ctx context.Context, arch, scratch string) (programs.Kubernetes, error)
	// Log receives a line for each slow step.
	Log io.Writer
}

// complete fills in the defaults and checks the result.
func (o Options) complete() (Options, error) {
	o.Registry = cmp.Or(strings.TrimRight(o.Registry, "/"), release.DefaultRegistry)
	o.ReleasesURL = cmp.Or(o.ReleasesURL, release.DefaultReleasesURL)
	if o.Compile == nil {
		o.Compile = GoBuild
	}
	if o.Kubernetes == nil {
		o.Kubernetes = programs.KubernetesForLinux
	}
	if o.Log == nil {
		o.Log = io.Discard
	}
	if len(o.OSes) == 0 {
		o.OSes = []string{runtime.GOOS, "linux"}
	}
	var archErr, osErr error
	o.Arches, archErr = choose("architecture", o.Arches, runtime.GOARCH, "amd64", "arm64")
	o.OSes, osErr = choose("operating system", o.OSes, runtime.GOOS, "darwin", "linux")
	return o, errors.Join(release.CheckVersion(o.Version), checkRegistry(o.Registry), checkReleasesURL(o.ReleasesURL), archErr, osErr)
}

// choose sorts what was chosen, so that the order in which it was typed does not change the release.
func choose(what string, chosen []string, host string, supported ...string) ([]string, error) {
	if len(chosen) == 0 {
		chosen = []string{host}
	}
	for _, name := range chosen {
		if !slices.Contains(supported, name) {
			return nil, fmt.Errorf("%s %q is not supported: choose from %s", what, name, strings.Join(supported, ", "))
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(chosen))), nil
}

func checkRegistry(registry string) error {
	// clusterctl asks the same of every image.
	if _, err := reference.ParseNamed(release.ManagerImage(registry)); err != nil {
		return fmt.Errorf("registry %q does not look like registry.example.com/omnebula, with a host and without scheme or tag: %w", registry, err)
	}
	return nil
}

func checkReleasesURL(location string) error {
	if parsed, err := url.Parse(location); err != nil || parsed.Scheme != "https" || parsed.Host == "" {
		return fmt.Errorf("releases URL %q does not look like %s", location, release.DefaultReleasesURL)
	}
	return nil
}
