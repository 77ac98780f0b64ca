package statedir

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"
)

// ErrBusy means that another command holds a folder's lock.
var ErrBusy = errors.New("another omnebula command is at work")

// Lock is the sole use of a folder. The kernel ends it with the process, so it is never stale.
type Lock struct{ folder *os.File }

// Lock creates the folder, makes it private and locks it. It does not wait: the error is then ErrBusy.
func (f Folder) Lock() (*Lock, error) {
	for {
		if err := MakePrivate(string(f)); err != nil {
			return nil, err
		}
		lock, err := f.tryLock()
		if !errors.Is(err, fs.ErrNotExist) { // Else the last holder has just removed it.
			return lock, err
		}
	}
}

func (f Folder) tryLock() (_ *Lock, err error) {
	folder, err := os.Open(string(f))
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			_ = folder.Close()
		}
	}()
	err = syscall.Flock(int(folder.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return nil, fmt.Errorf("%w in %s: wait for it, or stop it", ErrBusy, f)
	}
	if err != nil {
		return nil, fmt.Errorf("locking %s: %w", f, err)
	}
	held, heldErr := folder.Stat()
	named, namedErr := os.Stat(string(f))
	if err := errors.Join(heldErr, namedErr); err != nil {
		return nil, err
	}
	if !os.SameFile(held, named) {
		return nil, fs.ErrNotExist
	}
	return &Lock{folder}, nil
}

// Release ends the lock, and removes the folder if it is empty.
func (l *Lock) Release() error {
	_ = syscall.Rmdir(l.folder.Name()) // Fails if it holds anything.
	return l.folder.Close()
}

// MakePrivate creates a folder if need be, and closes it to other users. It refuses a folder of someone else's.
func MakePrivate(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	info, err := os.Stat(dir)
	if err != nil {
		return err
	}
	if owner := info.Sys().(*syscall.Stat_t).Uid; int(owner) != os.Geteuid() {
		return fmt.Errorf("%s belongs to user %d, and would hold your credentials: run as that user, or choose another --state-dir", dir, owner)
	}
	if info.Mode().Perm() == 0o700 {
		return nil
	}
	return os.Chmod(dir, 0o700)
}
