package seed

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/omnebula/omnebula/internal/background"
	"github.com/omnebula/omnebula/internal/install"
	"github.com/omnebula/omnebula/internal/kube"
	"github.com/omnebula/omnebula/internal/statedir"
)

const pollInterval = 50 * time.Millisecond

// ErrNoSeed means that a folder holds no seed.
var ErrNoSeed = errors.New("there is no seed")

// Options describe a seed.
type Options struct {
	// Dir is the seed's own folder. It is made private to the user.
	Dir string
	// Plan has the providers to install, of which the seed takes core and Omnebula's.
	// If it is nil, the seed must exist, and runs those that it has.
	Plan *install.Plan
	// Bundle is the path of an air-gap bundle, whose programs serve where this machine lacks them.
	Bundle string
}

// Start returns once the folder's seed runs and its providers are ready. It makes the seed, starts it from its data
// or finds it running. After an error the seed may be running still.
//
// Only the omnebula command may call it: the seed is that program, run as `seed daemon`, which calls Serve.
func Start(ctx context.Context, o Options, waiting func(string)) (kube.Target, error) {
	if waiting == nil {
		waiting = func(string) {}
	}
	f, err := folderAt(o.Dir)
	if err != nil {
		return kube.Target{}, err
	}
	if status, err := Inspect(o.Dir); err != nil {
		return kube.Target{}, err
	} else if !status.Exists && o.Plan == nil {
		return kube.Target{}, fmt.Errorf("%w in %s", ErrNoSeed, f)
	}
	if o.Plan != nil {
		if err := CheckVersions(*o.Plan); err != nil {
			return kube.Target{}, err
		}
	}
	if err := f.ensureRunning(ctx, o.Bundle, waiting); err != nil {
		return kube.Target{}, fmt.Errorf("starting the seed: %w", err)
	}
	waiting("the seed to start")
	lack, err := f.awaitReady(ctx)
	switch {
	case err != nil:
		return kube.Target{}, err
	case o.Plan != nil:
		err = runnable(*o.Plan).WithoutOperator().Apply(ctx, f.target(), waiting)
	case lack != "":
		err = errors.New(lack)
	}
	if err != nil {
		return kube.Target{}, fmt.Errorf("the seed's providers are not ready: %w", err)
	}
	return f.target(), nil
}

func (f folder) ensureRunning(ctx context.Context, bundle string, waiting func(string)) (err error) {
	if err := statedir.MakePrivate(string(f)); err != nil {
		return err
	}
	turn, err := background.Lock(ctx, string(f))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, turn.Close()) }()
	if running, err := f.daemon().Running(); running || err != nil {
		return err
	}
	// From here on Remove finds the folder. And after a kill, the last process ID may be another process's by now.
	if err := markerFormat.Write(f.marker(), marker{}); err != nil {
		return err
	}
	found, err := f.findTools(ctx, bundle, waiting)
	if err != nil {
		return err
	}
	return f.launch(ctx, found)
}

func (f folder) launch(ctx context.Context, found tools) error {
	self, selfErr := os.Executable()
	workDir, workDirErr := os.Getwd()
	record := func(pid int) error { return markerFormat.Write(f.marker(), marker{PID: pid, Programs: found}) }
	err := errors.Join(selfErr, workDirErr, f.daemon().Stop(ctx, 0), removeFile(f.readyFile()), removeFile(f.failureFile()))
	if err != nil {
		return err
	}
	cmd := exec.Command(self, "seed", "daemon", "--dir", string(f))
	cmd.Dir = string(f)
	// Nothing else of the user's environment, which has credentials, lives on in the daemon.
	cmd.Env = append(networkVariables(os.Environ(), workDir), "PATH="+os.Getenv("PATH"), "TMPDIR="+os.TempDir())
	return f.daemon().Launch(ctx, cmd, record)
}

// awaitReady returns what the seed's providers lack.
func (f folder) awaitReady(ctx context.Context) (lack string, err error) {
	err = wait.PollUntilContextCancel(ctx, pollInterval, true, func(context.Context) (bool, error) {
		content, readErr := os.ReadFile(f.readyFile())
		if running, err := f.daemon().Running(); err != nil {
			return false, err
		} else if !running {
			return false, f.failure()
		}
		lack = string(content)
		return readErr == nil, ignoreAbsent(readErr)
	})
	return lack, err
}

func (f folder) failure() error {
	cause, err := os.ReadFile(f.failureFile())
	if err != nil {
		cause = []byte("it was stopped or killed")
	}
	return fmt.Errorf("the seed did not start: %s\nlog: %s", cause, f.daemon().Log)
}
