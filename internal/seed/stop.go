package seed

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/omnebula/omnebula/internal/background"
)

// Stop ends a seed's processes, also those left by a crash, and keeps its data. Without a seed it does nothing.
func Stop(ctx context.Context, dir string) error {
	return withSeed(ctx, dir, func(f folder, m marker) error { return f.daemon().Stop(ctx, m.PID) })
}

// StopAll stops every seed below a folder, which need not exist.
func StopAll(ctx context.Context, root string) error {
	var errs []error
	walkErr := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return ignoreAbsent(err)
		}
		if _, err := os.Stat(folder(path).marker()); err != nil {
			return ignoreAbsent(err)
		}
		errs = append(errs, Stop(ctx, path))
		return fs.SkipDir
	})
	return errors.Join(append(errs, walkErr)...)
}

// Remove stops a seed and deletes its data, unless it holds a cluster or a stranded ServiceInstance: the error is then
// a *HoldsError. Without a seed it does nothing.
func Remove(ctx context.Context, dir string) error {
	return remove(ctx, dir, func(f folder) error {
		held, err := f.holdings(ctx)
		if err == nil && len(held.Clusters)+len(held.Instances) > 0 {
			return &held
		}
		return err
	})
}

// Discard is Remove whatever the seed holds.
func Discard(ctx context.Context, dir string) error {
	return remove(ctx, dir, func(folder) error { return nil })
}

// remove renames the folder first, so that an interruption never leaves half a seed to be started.
func remove(ctx context.Context, dir string, check func(folder) error) error {
	f, err := folderAt(dir)
	if err != nil {
		return err
	}
	renamed := string(f) + ".removed"
	if err := os.RemoveAll(renamed); err != nil {
		return err
	}
	return withSeed(ctx, dir, func(f folder, m marker) error {
		if err := check(f); err != nil {
			return err
		}
		if err := f.daemon().Stop(ctx, m.PID); err != nil {
			return err
		}
		if err := os.Rename(string(f), renamed); err != nil {
			return err
		}
		return os.RemoveAll(renamed)
	})
}

// withSeed calls do if the folder holds a seed, while nobody else starts or stops that.
func withSeed(ctx context.Context, dir string, do func(folder, marker) error) (err error) {
	f, err := folderAt(dir)
	if err != nil {
		return err
	}
	turn, err := background.Lock(ctx, string(f))
	if err != nil {
		return ignoreAbsent(err)
	}
	defer func() { err = errors.Join(err, turn.Close()) }()
	m, err := markerFormat.Read(f.marker())
	if err != nil {
		return ignoreAbsent(err)
	}
	return do(f, m)
}
