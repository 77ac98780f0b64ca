package statedir

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// Format is a kind of JSON file that holds a T, in one version.
type Format[T any] struct {
	Kind    string
	Version int
}

type envelope[T any] struct {
	Kind    string `json:"kind"`
	Version int    `json:"version"`
	State   T      `json:"state"`
}

// Read returns the content of a file. If there is none, the error is fs.ErrNotExist.
func (f Format[T]) Read(path string) (T, error) {
	var file envelope[T]
	var none T
	data, err := os.ReadFile(path)
	if err != nil {
		return none, err
	}
	// Another version may give other types to the fields, so its number counts for more than an error.
	err = json.Unmarshal(data, &file)
	if file.Kind == f.Kind && file.Version != f.Version {
		return none, fmt.Errorf("%s has format version %d and this omnebula reads %d: use the omnebula that wrote it", path, file.Version, f.Version)
	}
	if err != nil || file.Kind != f.Kind {
		return none, fmt.Errorf("%s is damaged, or is no %s", path, f.Kind)
	}
	return file.State, nil
}

// Find is Read for a file that need not exist.
func (f Format[T]) Find(path string) (state T, found bool, err error) {
	state, err = f.Read(path)
	if errors.Is(err, os.ErrNotExist) {
		return state, false, nil
	}
	return state, err == nil, err
}

// Write replaces a file as WriteFile does.
func (f Format[T]) Write(path string, state T) error {
	data, err := json.MarshalIndent(envelope[T]{f.Kind, f.Version, state}, "", "  ")
	if err != nil {
		return err
	}
	return WriteFile(path, append(data, '\n'))
}

// WriteFile replaces a file with one that only the user can read, and creates its folder if need be.
// A crash or a power cut leaves the old content or the new.
func WriteFile(path string, data []byte) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(dir, "."+filepath.Base(path)+".*")
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err = errors.Join(err, file.Sync(), file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(file.Name()))
	}
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}
