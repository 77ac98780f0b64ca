package localcluster

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"

	"github.com/gofrs/flock"
)

// ErrInUse means that a running cluster holds the folder.
var ErrInUse = errors.New("a running local cluster is using this folder")

const (
	etcdSocket   = "etcd.sock"
	egressSocket = "egress.sock"
)

// socketParent matches folders short enough for a socket's path (104 bytes on macOS) and safe in a URL list.
var socketParent = regexp.MustCompile(`^/[\w./+-]{0,64}$`)

// socketName matches the two above, and the egress sockets of extra API servers.
var socketName = regexp.MustCompile(`^(etcd|egress|[0-9a-f]{12})\.sock$`)

// state is a cluster's folder, locked against a second user.
type state struct {
	dir  string
	lock *flock.Flock
	// sockets is a private temporary folder, since dir may be too deep for a Unix socket.
	sockets string
}

// Cleanup ends the processes and removes the sockets left by a cluster in dir whose owner was killed.
// It keeps data and logs. While that cluster still runs, it returns ErrInUse and touches nothing.
func Cleanup(dir string) error {
	if _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	s, err := lockState(dir)
	if err != nil {
		return err
	}
	return s.close()
}

func lockState(dir string) (*state, error) {
	lock := flock.New(filepath.Join(dir, "localcluster.lock"))
	locked, err := lock.TryLock()
	if err != nil {
		return nil, err
	}
	if !locked {
		return nil, fmt.Errorf("%s: %w", dir, ErrInUse)
	}
	return &state{dir: dir, lock: lock}, nil
}

func openState(dir string) (*state, error) {
	if dir == "" {
		return nil, errors.New("a local cluster needs a folder")
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	s, err := lockState(dir)
	if err != nil {
		return nil, err
	}
	if err := s.prepare(); err != nil {
		return nil, errors.Join(err, s.close())
	}
	return s, nil
}

func (s *state) prepare() error {
	err := errors.Join(s.removeLeftovers(), os.Chmod(s.dir, 0o700), os.MkdirAll(s.path("logs"), 0o700), os.MkdirAll(s.path("pids"), 0o700))
	if err != nil {
		return err
	}
	parent := os.TempDir()
	if !socketParent.MatchString(parent) {
		parent = "/tmp"
	}
	if s.sockets, err = os.MkdirTemp(parent, "omnebula-"); err != nil {
		return err
	}
	return os.Symlink(s.sockets, s.path("sockets"))
}

func (s *state) close() error {
	return errors.Join(s.removeLeftovers(), s.lock.Close())
}

func (s *state) removeLeftovers() error {
	err := killRecorded(s.path("pids"))
	if sockets, linkErr := os.Readlink(s.path("sockets")); linkErr == nil {
		// By name, not recursively, so that a link that leads elsewhere costs nothing.
		entries, _ := os.ReadDir(sockets)
		for _, entry := range entries {
			if entry.Type() == fs.ModeSocket && socketName.MatchString(entry.Name()) {
				_ = os.Remove(filepath.Join(sockets, entry.Name()))
			}
		}
		_, _ = os.Remove(sockets), os.Remove(s.path("sockets"))
	}
	return err
}

func (s *state) path(elements ...string) string {
	return filepath.Join(s.dir, filepath.Join(elements...))
}

func (s *state) socket(name string) string { return filepath.Join(s.sockets, name) }

func (s *state) logPath(name string) string { return s.path("logs", name+".log") }

func (s *state) openLog(name string) (*os.File, error) {
	return os.OpenFile(s.logPath(name), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
}

// writeFile replaces a private file in one step, so that a crash leaves the old content or the new.
func writeFile(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	if err := os.WriteFile(path+".partial", data, 0o600); err != nil {
		return err
	}
	return os.Rename(path+".partial", path)
}
