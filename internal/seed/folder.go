// Package seed is the local seed: a management cluster made of local processes, which outlives the command that
// started it and starts again from its folder.
package seed

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/omnebula/omnebula/internal/background"
	"github.com/omnebula/omnebula/internal/kube"
	"github.com/omnebula/omnebula/internal/statedir"
)

const markerName = "seed.json"

var markerFormat = statedir.Format[marker]{Kind: "OmnebulaSeed", Version: 1}

// marker makes a folder a seed's, and describes its latest run.
type marker struct {
	// PID is the daemon's process ID.
	PID      int   `json:"pid,omitempty"`
	Programs tools `json:"programs,omitzero"`
}

// folder is the absolute path of a seed.
type folder string

func folderAt(dir string) (folder, error) {
	if dir == "" {
		return "", errors.New("a seed needs a folder")
	}
	dir, err := filepath.Abs(dir)
	return folder(dir), err
}

func (f folder) path(name string) string { return filepath.Join(string(f), name) }

func (f folder) marker() string  { return f.path(markerName) }
func (f folder) cluster() string { return f.path("cluster") }

// readyFile exists while the daemon serves. It holds what the providers lacked at the start, if anything.
func (f folder) readyFile() string { return f.path("ready") }

// failureFile holds the reason why the daemon gave up.
func (f folder) failureFile() string { return f.path("failure") }

func (f folder) daemon() background.Daemon {
	return background.Daemon{LockFile: f.path("daemon.lock"), Log: f.path("seed.log"), ClusterDir: f.cluster()}
}

func (f folder) target() kube.Target {
	return kube.Target{Kubeconfig: filepath.Join(f.cluster(), "apiserver", "kubeconfig")}
}

// Status is what a seed's folder tells without asking the seed.
type Status struct {
	// Exists is false if the folder holds no seed. The other fields are then unset.
	Exists  bool
	Running bool
	// Target leads to the seed while it runs.
	Target kube.Target
	// Logs is the folder with a log for each of its programs.
	Logs string
}

// Inspect reads a seed's folder, which need not exist.
func Inspect(dir string) (Status, error) {
	f, err := folderAt(dir)
	if err != nil {
		return Status{}, err
	}
	if _, err := markerFormat.Read(f.marker()); err != nil {
		return Status{}, ignoreAbsent(err)
	}
	running, err := f.daemon().Running()
	return Status{Exists: true, Running: running, Target: f.target(), Logs: filepath.Join(f.cluster(), "logs")}, err
}

func ignoreAbsent(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func removeFile(path string) error { return ignoreAbsent(os.Remove(path)) }
