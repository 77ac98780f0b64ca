package sandbox

import (
	"context"
	"errors"
	"io/fs"

	"github.com/omnebula/omnebula/internal/background"
)

// Down stops the folder's sandbox and removes its files. It tells whether there was one.
func Down(ctx context.Context, f Folder) (found bool, err error) {
	turn, err := background.Lock(ctx, string(f))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	defer func() { err = errors.Join(err, turn.Close()) }()
	return remove(ctx, f)
}

func remove(ctx context.Context, f Folder) (found bool, err error) {
	s, err := f.readState()
	if errors.Is(err, ErrNotRunning) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	if err := f.daemon().Stop(ctx, s.PID); err != nil {
		return true, err
	}
	// A seed that cannot be stopped ends by itself once its folder has gone.
	return true, errors.Join(f.stopSeeds(ctx), f.clear())
}
