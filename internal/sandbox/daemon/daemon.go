// Package daemon is a running sandbox: the local cluster, the simulators and the providers, wired together.
package daemon

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"

	"github.com/go-logr/logr"
	"golang.org/x/sync/errgroup"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/omnebula/omnebula/internal/localcluster"
	"github.com/omnebula/omnebula/internal/release"
	"github.com/omnebula/omnebula/internal/sandbox"
	"github.com/omnebula/omnebula/internal/sandbox/guest"
	"github.com/omnebula/omnebula/internal/sandbox/omni"
	"github.com/omnebula/omnebula/internal/sandbox/openchami"
	"github.com/omnebula/omnebula/internal/sandbox/registry"
)

// daemon holds the parts of a sandbox.
type daemon struct {
	folder  sandbox.Folder
	options sandbox.Options

	cluster    *localcluster.Cluster
	openNebula *openNebula
	omni       *omni.Server
	site       *openchami.Server
	guests     *guest.Fleet
	factoryURL string
	registry   *registry.Registry
	// programsURL is the archive on the release server.
	programsURL string
	stops       []func() error // One for each started part.

	// mu orders the faults, and guards the fields below.
	mu      sync.Mutex
	faults  []activeFault
	omniKey string
}

// Run is the sandbox.RunFunc of the omnebula command.
func Run(ctx context.Context, f sandbox.Folder, o sandbox.Options, ready func(*sandbox.Mux)) (err error) {
	ctrllog.SetLogger(logr.FromSlogHandler(slog.Default().Handler()))
	d := &daemon{folder: f, options: o}
	defer func() { err = errors.Join(err, d.stop()) }()
	if err := d.start(ctx); err != nil {
		return err
	}
	slog.Info("Ready", "logs", d.cluster.LogDir())
	ready(d.handlers())
	select {
	case <-ctx.Done():
		return nil
	case err := <-d.cluster.Failed():
		return err
	}
}

// start begins with what is quick to fail.
func (d *daemon) start(ctx context.Context) (err error) {
	tools, err := findTools(d.options)
	if err != nil {
		return err
	}
	if err := tools.link(d.folder.Data("bin"), d.clusterctlConfig()); err != nil {
		return err
	}
	if d.openNebula, err = startOpenNebula(ctx, d.options.OpenNebulaURL); err != nil {
		return err
	}
	d.stops = append(d.stops, d.openNebula.stop)
	if err := d.startFactory(); err != nil {
		return fmt.Errorf("starting the simulated Image Factory: %w", err)
	}
	if err := d.startOpenCHAMI(); err != nil {
		return fmt.Errorf("starting the simulated OpenCHAMI: %w", err)
	}
	if err := d.startRegistry(); err != nil {
		return fmt.Errorf("starting the registry: %w", err)
	}
	if err := d.startLinux(tools); err != nil {
		return fmt.Errorf("starting the simulated Linux guests: %w", err)
	}

	rendered, err := d.startClusterAndRender(ctx, tools)
	if err != nil {
		return err
	}
	if err := d.startOmni(ctx); err != nil {
		return fmt.Errorf("starting the simulated Omni: %w", err)
	}
	if err := d.startGuests(ctx); err != nil {
		return fmt.Errorf("starting the simulated guests: %w", err)
	}
	if d.options.Empty {
		return nil
	}
	return install(ctx, d.cluster, rendered)
}

// startClusterAndRender renders the manifests while the API server starts.
func (d *daemon) startClusterAndRender(ctx context.Context, t tools) (rendered manifests, err error) {
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		if rendered, err = render(ctx); err != nil {
			return err
		}
		return release.WriteRepository(d.folder.Data("repository"), rendered.providers)
	})
	group.Go(func() (err error) {
		d.cluster, err = localcluster.Start(ctx, localcluster.Options{Dir: d.folder.Cluster(), Kubernetes: t.kubernetes, Images: t.images})
		if err == nil {
			d.stops = append(d.stops, d.cluster.Stop)
		}
		return err
	})
	err = group.Wait()
	return rendered, err
}

func (d *daemon) stop() error {
	slog.Info("Stopping")
	var errs []error
	for _, stop := range slices.Backward(d.stops) {
		errs = append(errs, stop())
	}
	return errors.Join(errs...)
}

func (d *daemon) handlers() *sandbox.Mux {
	mux := &sandbox.Mux{}
	sandbox.Handle(mux, sandbox.EnvCall, d.env)
	sandbox.Handle(mux, sandbox.StatusCall, d.status)
	sandbox.Handle(mux, sandbox.ClearCall, d.clearFaults)
	d.handleOpenNebulaFaults(mux)
	d.handleOmniFaults(mux)
	d.handleOpenCHAMIFaults(mux)
	d.handleRegistryFaults(mux)
	d.handleHosts(mux)
	handleFault(d, mux, d.hangGuest)
	handleFault(d, mux, d.killProvider)
	return mux
}
