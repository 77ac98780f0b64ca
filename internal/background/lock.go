package background

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"syscall"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

const pollInterval = 50 * time.Millisecond

// Lock waits for an exclusive lock on an existing file or folder. The lock lasts until every copy of the
// returned file is closed. The kernel closes them when a process dies, so no lock is ever stale.
func Lock(ctx context.Context, path string) (*os.File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	err = wait.PollUntilContextCancel(ctx, pollInterval, true, func(context.Context) (bool, error) {
		return tryLock(file, syscall.LOCK_EX)
	})
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// createLocked makes a lock file and locks it.
func createLocked(ctx context.Context, path string) (*os.File, error) {
	if err := os.WriteFile(path, nil, 0o600); err != nil {
		return nil, err
	}
	return Lock(ctx, path)
}

// locked tells whether someone holds the exclusive lock on path.
func locked(path string) (bool, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	free, err := tryLock(file, syscall.LOCK_SH)
	return !free, errors.Join(err, file.Close())
}

// awaitUnlocked tells whether the lock on path was let go within limit.
func awaitUnlocked(ctx context.Context, path string, limit time.Duration) (bool, error) {
	err := wait.PollUntilContextTimeout(ctx, pollInterval, limit, true, func(context.Context) (bool, error) {
		held, err := locked(path)
		return !held, err
	})
	if wait.Interrupted(err) {
		return false, ctx.Err()
	}
	return err == nil, err
}

func tryLock(file *os.File, how int) (bool, error) {
	err := syscall.Flock(int(file.Fd()), how|syscall.LOCK_NB)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return false, nil
	}
	return err == nil, err
}
