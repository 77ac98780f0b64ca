// Package sandbox runs Cluster API and Omnebula's providers on one machine, against simulators of
// OpenNebula and Omni. This package starts, stops and talks to a sandbox; package daemon is the sandbox itself.
package sandbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/omnebula/omnebula/internal/background"
	"github.com/omnebula/omnebula/internal/programs"
)

// FolderVariable is the environment variable that names the sandbox's folder.
const FolderVariable = "OMNEBULA_SANDBOX"

const (
	stateKind    = "OmnebulaSandbox"
	stateVersion = 1
)

// ErrNotRunning means that a folder has no running sandbox.
var ErrNotRunning = errors.New("no sandbox is running")

// Folder is the absolute path of the folder that a sandbox lives in.
// The sandbox owns two entries there, sandbox.json and sandbox.data, and touches no others.
type Folder string

// FindFolder returns dir or, if that is empty, $OMNEBULA_SANDBOX. The default is .sandbox in
// the checkout, as for `make demo`, and a folder in the user's cache where there is no checkout.
func FindFolder(dir string) (Folder, error) {
	if dir == "" {
		dir = os.Getenv(FolderVariable)
	}
	if dir == "" {
		if checkout, err := programs.Checkout(); err == nil {
			return Folder(filepath.Join(checkout, ".sandbox")), nil
		}
		cache, err := os.UserCacheDir()
		if err != nil {
			return "", fmt.Errorf("choose a folder with --dir or %s: %w", FolderVariable, err)
		}
		dir = filepath.Join(cache, "omnebula", "sandbox")
	}
	dir, err := filepath.Abs(dir)
	return Folder(dir), err
}

// Data is the path of a file among the sandbox's data.
func (f Folder) Data(elem ...string) string {
	return filepath.Join(append([]string{string(f), "sandbox.data"}, elem...)...)
}

// Log is the path of the daemon's log.
func (f Folder) Log() string { return f.Data("sandbox.log") }

// StateFile is the path of the file that marks the folder as a sandbox's.
func (f Folder) StateFile() string { return filepath.Join(string(f), "sandbox.json") }

func (f Folder) daemon() background.Daemon {
	return background.Daemon{LockFile: f.Data("daemon.lock"), Log: f.Log(), ClusterDir: f.Cluster()}
}

// Cluster is the folder of the local cluster.
func (f Folder) Cluster() string { return f.Data("cluster") }

// failureFile holds the reason why the daemon gave up.
func (f Folder) failureFile() string { return f.Data("failure") }

// state is the content of sandbox.json.
type state struct {
	Kind    string  `json:"kind"`
	Version int     `json:"version"`
	Options Options `json:"options"`
	// PID is the daemon's process ID.
	PID int `json:"pid,omitempty"`
	// Address and Token give access to the control API.
	Address string `json:"address"`
	Token   string `json:"token"`
}

// readState returns ErrNotRunning if there is no state file.
func (f Folder) readState() (state, error) {
	var s state
	data, err := os.ReadFile(f.StateFile())
	if errors.Is(err, fs.ErrNotExist) {
		return s, f.notRunning()
	}
	if err != nil {
		return s, err
	}
	// A later version may give other types to the other fields, so its number counts for more than an error.
	err = json.Unmarshal(data, &s)
	if s.Kind == stateKind && s.Version != stateVersion {
		return s, fmt.Errorf("%s has format version %d and this omnebula reads %d: stop that sandbox with the omnebula that started it", f.StateFile(), s.Version, stateVersion)
	}
	if err != nil || s.Kind != stateKind {
		return s, fmt.Errorf("%s is damaged or is not a sandbox's: move it away, or choose another folder", f.StateFile())
	}
	return s, nil
}

// writeState replaces the state file in one step. Only the user can read it, as it holds the token.
func (f Folder) writeState(s state) error {
	data, err := json.MarshalIndent(s, "", "  ")
	if err != nil {
		return err
	}
	file, err := os.CreateTemp(string(f), ".sandbox-*.json")
	if err != nil {
		return err
	}
	_, err = file.Write(append(data, '\n'))
	if err := errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(file.Name()))
	}
	return os.Rename(file.Name(), f.StateFile())
}

// checkVacant makes sure that a new sandbox would take nobody's files for its own.
func (f Folder) checkVacant() error {
	_, err := os.Lstat(f.Data())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return fmt.Errorf("%s exists, but no sandbox.json says that it is a sandbox's: move it away, or choose another folder", f.Data())
}

// clear removes the sandbox's files, the state file last, so that an interrupted removal can be finished.
func (f Folder) clear() error {
	if err := os.RemoveAll(f.Data()); err != nil {
		return err
	}
	if err := os.Remove(f.StateFile()); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (f Folder) notRunning() error {
	return fmt.Errorf("%w in %s: start one with `omnebula sandbox up`", ErrNotRunning, f)
}
