package scaffold

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// SecretsPath returns where the Secrets of a cluster's file are: cluster.secrets.yaml for cluster.yaml.
func SecretsPath(path string) string {
	extension := filepath.Ext(path)
	return strings.TrimSuffix(path, extension) + ".secrets" + extension
}

// WithSecrets returns the paths, and the Secrets' file of each file that has one.
func WithSecrets(paths []string) []string {
	all := slices.Clone(paths)
	for _, path := range paths {
		if info, err := os.Stat(path); err != nil || info.IsDir() {
			continue
		}
		if _, err := os.Lstat(SecretsPath(path)); err == nil && !slices.Contains(all, SecretsPath(path)) {
			all = append(all, SecretsPath(path))
		}
	}
	return all
}

// CheckTarget says why Write would refuse the path.
func CheckTarget(path string, overwrite bool) error {
	if _, err := os.Stat(filepath.Dir(path)); err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	for _, file := range []string{path, SecretsPath(path)} {
		switch info, err := os.Stat(file); {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return err
		case !info.Mode().IsRegular():
			return fmt.Errorf("%s is not a file", file)
		case !overwrite:
			return fmt.Errorf("%s exists: choose another name with -f, or replace it with --force", file)
		}
	}
	return nil
}

// Write saves the cluster at path, and its Secrets where only the user can read them.
func (f Files) Write(path string, overwrite bool) error {
	if err := CheckTarget(path, overwrite); err != nil {
		return err
	}
	if overwrite {
		return f.replace(path)
	}
	if err := create(SecretsPath(path), f.Secrets, 0o600); err != nil {
		return err
	}
	if err := create(path, f.Cluster, 0o644); err != nil {
		return errors.Join(err, os.Remove(SecretsPath(path)))
	}
	return nil
}

// replace touches the old files only once both new ones are complete.
func (f Files) replace(path string) error {
	dir, err := os.MkdirTemp(filepath.Dir(path), ".omnebula-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	draft := filepath.Join(dir, filepath.Base(path))
	if err := f.Write(draft, false); err != nil {
		return err
	}
	if err := os.Rename(SecretsPath(draft), SecretsPath(path)); err != nil {
		return err
	}
	return os.Rename(draft, path)
}

func create(path string, content []byte, mode fs.FileMode) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}
