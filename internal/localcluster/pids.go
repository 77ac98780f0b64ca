package localcluster

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// A record is a file named <pid> plus this suffix. It holds the process's identity, which a later process
// with the same pid does not share.
const recordSuffix = ".v1.pid"

// record notes a child in dir, and returns the function that removes the note.
func record(dir string, pid int) (forget func(), err error) {
	id, running := identity(pid)
	if !running {
		return func() {}, nil
	}
	path := filepath.Join(dir, strconv.Itoa(pid)+recordSuffix)
	return func() { _ = os.Remove(path) }, writeFile(path, []byte(id))
}

// killRecorded kills each recorded process that still runs, with its group, and removes the records.
func killRecorded(dir string) error {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	errs := []error{err}
	for _, entry := range entries {
		digits, isRecord := strings.CutSuffix(entry.Name(), recordSuffix)
		if pid, err := strconv.Atoi(digits); isRecord && err == nil && pid > 1 {
			errs = append(errs, killIfSame(pid, filepath.Join(dir, entry.Name())))
		}
	}
	return errors.Join(errs...)
}

func killIfSame(pid int, recordPath string) error {
	recorded, err := os.ReadFile(recordPath)
	if err != nil {
		return err
	}
	err = wait.PollUntilContextTimeout(context.Background(), pollInterval, 30*time.Second, true, func(context.Context) (bool, error) {
		if id, running := identity(pid); !running || id != string(recorded) {
			return true, nil
		}
		signalGroup(pid, syscall.SIGKILL)
		return false, nil
	})
	if err != nil {
		return fmt.Errorf("process %d does not end: %w", pid, err)
	}
	return os.Remove(recordPath)
}
