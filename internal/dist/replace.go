package dist

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/omnebula/omnebula/internal/release"
)

// destination returns the real path of dir, provided that it is absent, empty or a release.
func destination(dir string) (string, error) {
	if dir == "" {
		return "", errors.New("name the folder to write the release to")
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return dir, nil
	} else if err != nil {
		return "", err
	}
	for _, name := range []string{release.ChecksumsFile, release.ConfigFile} {
		if _, err := os.Stat(filepath.Join(dir, name)); err != nil && len(entries) > 0 {
			return "", fmt.Errorf("%s would be replaced, but it is not a release, as it has no %s: move or remove it", dir, name)
		}
	}
	return filepath.EvalSymlinks(dir)
}

// replace has fill write the folder out, which then takes the place of dir. The folder work is for scratch files.
func replace(dir string, fill func(out, work string) error) error {
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return err
	}
	// Beside dir, because a rename cannot cross file systems.
	stage, err := os.MkdirTemp(filepath.Dir(dir), "."+filepath.Base(dir)+"-")
	if err != nil {
		return err
	}
	out, old := filepath.Join(stage, "new"), filepath.Join(stage, "old")
	if err := fill(out, filepath.Join(stage, "work")); err != nil {
		return errors.Join(err, os.RemoveAll(stage))
	}
	if err := os.Rename(dir, old); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return errors.Join(err, os.RemoveAll(stage))
	}
	if err = os.Rename(out, dir); err != nil {
		if undo := os.Rename(old, dir); undo != nil && !errors.Is(undo, fs.ErrNotExist) {
			return fmt.Errorf("%w; the earlier release is in %s", err, old)
		}
	}
	return errors.Join(err, os.RemoveAll(stage))
}
