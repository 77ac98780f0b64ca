// Package background runs a local cluster in a daemon that outlives the command that started it.
package background

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/omnebula/omnebula/internal/localcluster"
)

const (
	lockFD = 3
	// FirstExtraFD is the descriptor at which a daemon finds the first of its command's ExtraFiles.
	FirstExtraFD = lockFD + 1

	gracePeriod = 30 * time.Second
)

// ErrNotLaunched means that a daemon's command was run by something else than Launch.
var ErrNotLaunched = errors.New("this command is only for omnebula itself to run")

// Daemon names the files of a daemon. Callers of Launch and Stop take turns, for example with Lock on its folder.
type Daemon struct {
	// LockFile is locked for as long as the daemon lives.
	LockFile string
	// Log receives its output.
	Log string
	// ClusterDir is the folder of its local cluster.
	ClusterDir string
}

// Running tells whether the daemon lives.
func (d Daemon) Running() (bool, error) { return locked(d.LockFile) }

// Launch starts cmd in a session of its own. It is handed its lock, and waits in Attach until record has stored
// its process ID, so there is no moment at which it works and cannot be found.
func (d Daemon) Launch(ctx context.Context, cmd *exec.Cmd, record func(pid int) error) (err error) {
	log, err := os.OpenFile(d.Log, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, log.Close()) }()
	lock, err := createLocked(ctx, d.LockFile)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, lock.Close()) }()

	cmd.Stdout, cmd.Stderr = log, log
	cmd.ExtraFiles = append([]*os.File{lock}, cmd.ExtraFiles...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	input, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	err = errors.Join(record(cmd.Process.Pid), input.Close())
	go func() { _ = cmd.Wait() }() // Only reaps it: the lock tells whether it lives.
	return err
}

// Attach is the daemon's side of Launch. The daemon must then end unless the recorded process ID is its own.
func (d Daemon) Attach() error {
	var held, named syscall.Stat_t
	if syscall.Fstat(lockFD, &held) != nil || syscall.Stat(d.LockFile, &named) != nil || held.Ino != named.Ino {
		return ErrNotLaunched
	}
	syscall.CloseOnExec(lockFD)
	_, err := io.Copy(io.Discard, os.Stdin)
	return err
}

// Stop ends the daemon, then whatever it left. It sends a signal only while the lock shows
// that the daemon lives, since its ID may belong to another process by now.
func (d Daemon) Stop(ctx context.Context, pid int) error {
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		running, err := d.Running()
		if err != nil {
			return err
		}
		if running && pid > 0 {
			_ = syscall.Kill(pid, signal) // What counts is whether the lock is let go.
		}
		gone, err := awaitUnlocked(ctx, d.LockFile, gracePeriod)
		if err != nil {
			return err
		}
		if gone {
			return d.cleanCluster(ctx)
		}
	}
	return fmt.Errorf("the daemon (process %d) does not end", pid)
}

// cleanCluster allows for a dying process letting go of its locks one after another.
func (d Daemon) cleanCluster(ctx context.Context) error {
	return wait.PollUntilContextTimeout(ctx, pollInterval, gracePeriod, true, func(context.Context) (bool, error) {
		err := localcluster.Cleanup(d.ClusterDir)
		if errors.Is(err, localcluster.ErrInUse) {
			return false, nil
		}
		return true, err
	})
}
