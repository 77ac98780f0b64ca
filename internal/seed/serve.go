package seed

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/util/wait"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/omnebula/omnebula/internal/background"
	"github.com/omnebula/omnebula/internal/localcluster"
	"github.com/omnebula/omnebula/internal/statedir"
)

const (
	// providersLimit is how long a seed that starts from its data waits for its providers before it says what they lack.
	providersLimit = 2 * time.Minute
	// The daemon gives up when its control plane has failed maxFailures times, each within steadyRun of its start.
	maxFailures = 3
	steadyRun   = 10 * time.Minute

	ownershipPeriod = 2 * time.Second
)

// Serve is the daemon's side of Start. It returns when ctx ends, or the folder is deleted.
func Serve(ctx context.Context, dir string) error {
	f, err := folderAt(dir)
	if err != nil {
		return err
	}
	if err := f.daemon().Attach(); err != nil {
		return err
	}
	m, err := markerFormat.Read(f.marker())
	if err != nil {
		return err
	}
	if m.PID != os.Getpid() {
		return background.ErrNotLaunched
	}
	ctrllog.SetLogger(logr.FromSlogHandler(slog.Default().Handler()))
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		f.awaitDisowned(ctx)
		cancel()
	}()

	if err := f.keepRunning(ctx, m.Programs); err != nil && ctx.Err() == nil {
		return errors.Join(err, os.WriteFile(f.failureFile(), []byte(err.Error()), 0o600))
	}
	return nil
}

// keepRunning starts the control plane again when a part of it crashes. The local cluster does that for the managers.
func (f folder) keepRunning(ctx context.Context, t tools) error {
	options := localcluster.Options{
		Dir: f.cluster(), Durable: true, Kubernetes: t.kubernetes(), Images: t.images(networkVariables(os.Environ(), string(f))),
		// A soft limit: left alone, the API server's heap grows to twice what it holds.
		ServerEnv: []string{"GOMEMLIMIT=512MiB"},
	}
	for failures := 1; ; failures++ {
		begin := time.Now()
		cluster, err := localcluster.Start(ctx, options)
		if err != nil {
			return err
		}
		err = errors.Join(f.serve(ctx, cluster), removeFile(f.readyFile()), cluster.Stop())
		if time.Since(begin) > steadyRun {
			failures = 0
		}
		if ctx.Err() != nil || failures == maxFailures {
			return err
		}
		slog.Error("Starting again", "err", err)
	}
}

func (f folder) serve(ctx context.Context, cluster *localcluster.Cluster) error {
	limited, cancel := context.WithTimeout(ctx, providersLimit)
	defer cancel()
	var lack []byte
	if err := cluster.WaitForDeployments(limited); ctx.Err() != nil || (err != nil && limited.Err() == nil) {
		return err
	} else if err != nil {
		lack = []byte(err.Error())
	}
	if err := statedir.WriteFile(f.readyFile(), lack); err != nil {
		return err
	}
	slog.Info("Ready", "logs", cluster.LogDir())
	select {
	case <-ctx.Done():
		return nil
	case err := <-cluster.Failed():
		return err
	}
}

// awaitDisowned returns when the folder has been deleted or reused, after which Stop could not find this daemon.
func (f folder) awaitDisowned(ctx context.Context) {
	_ = wait.PollUntilContextCancel(ctx, ownershipPeriod, false, func(context.Context) (bool, error) {
		m, err := markerFormat.Read(f.marker())
		disowned := errors.Is(err, fs.ErrNotExist) || (err == nil && m.PID != os.Getpid())
		if disowned {
			slog.Info("Stopping: the folder no longer holds this seed")
		}
		return disowned, nil
	})
}
