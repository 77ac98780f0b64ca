// Package manifest reads users' YAML and JSON files as kubectl would, and remembers the file and line of every field.
package manifest

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// The limits on input. docs/pipelines.md states them.
const (
	maxInputBytes    = 32 << 20
	maxDocumentBytes = 4 << 20
	maxAliasBytes    = 4 << 20
	maxDepth         = 100
)

// Stdin is the path that stands for standard input.
const Stdin = "-"

// Read returns the documents of files, of standard input, and of the .yaml, .yml and .json files at any depth in
// directories. Documents that cannot be read become problems; the others are still returned.
func Read(paths []string, stdin io.Reader) ([]Document, Problems) {
	r := reader{left: maxInputBytes, seen: map[string]bool{}}
	for _, path := range paths {
		if path == Stdin {
			r.stream("<stdin>", stdin)
		} else if info, err := os.Stat(path); err == nil && info.IsDir() {
			r.directory(path)
		} else {
			r.file(path)
		}
	}
	return r.documents, r.problems
}

type reader struct {
	left      int64
	seen      map[string]bool
	documents []Document
	problems  Problems
}

func (r *reader) directory(dir string) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		r.fail(dir, err)
	}
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		switch {
		case strings.HasPrefix(entry.Name(), "."):
		case entry.IsDir():
			r.directory(path)
		case slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path))):
			// Opening a pipe that nobody named would wait for ever.
			if info, err := os.Stat(path); err != nil || info.Mode().IsRegular() {
				r.file(path)
			}
		}
	}
}

func (r *reader) file(path string) {
	if absolute, err := filepath.Abs(path); err == nil {
		if r.seen[absolute] {
			return
		}
		r.seen[absolute] = true
	}
	file, err := os.Open(path)
	if err != nil {
		r.fail(path, err)
		return
	}
	defer func() { _ = file.Close() }()
	r.stream(path, file)
}

func (r *reader) stream(name string, in io.Reader) {
	if r.left < 0 {
		return
	}
	data, err := io.ReadAll(io.LimitReader(in, r.left+1))
	if err != nil {
		r.fail(name, err)
		return
	}
	if r.left -= int64(len(data)); r.left < 0 {
		r.problems = append(r.problems, Position{File: name}.Errorf("the input is larger than %d MiB in all", maxInputBytes>>20))
		return
	}
	documents, problems := Parse(name, data)
	r.documents, r.problems = append(r.documents, documents...), append(r.problems, problems...)
}

func (r *reader) fail(name string, err error) {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	r.problems = append(r.problems, Position{File: name}.Errorf("%v", err))
}
