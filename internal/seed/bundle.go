package seed

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/omnebula/omnebula/internal/bundle"
	"github.com/omnebula/omnebula/internal/programs"
)

// maxProgramSize is several times the size of the largest.
const maxProgramSize = 1 << 30

func toolsIn(dir string) tools {
	in := func(name programs.Built) string { return filepath.Join(dir, string(name)) }
	return tools{in("kube-apiserver"), in("kube-controller-manager"), in(programs.Core), in(programs.Operator), in(programs.Manager)}
}

// unpackBundle puts into dir the programs of the release that a bundle has for this machine, if it has one.
func unpackBundle(ctx context.Context, bundlePath, dir string) (found bool, err error) {
	b, err := bundle.Open(bundlePath)
	if err != nil {
		return false, err
	}
	defer func() { err = errors.Join(err, b.Close()) }()
	at := slices.IndexFunc(b.Items, func(item bundle.Item) bool {
		return item.Kind == bundle.File && strings.HasPrefix(item.Name, "release/omnebula_") &&
			strings.HasSuffix(item.Name, "_"+runtime.GOOS+"_"+runtime.GOARCH+".tar.gz")
	})
	if at < 0 {
		return false, nil
	}
	archive, err := b.OpenItem(ctx, b.Items[at])
	if err != nil {
		return false, err
	}
	defer func() { err = errors.Join(err, archive.Close()) }()
	if err := unpack(archive, dir); err != nil {
		return false, fmt.Errorf("unpacking %s of %s: %w", b.Items[at].Name, bundlePath, err)
	}
	return true, nil
}

// unpack makes dir only once the whole archive has been read, since its checksum is judged at the end.
func unpack(archive io.Reader, dir string) (err error) {
	partial := dir + ".partial"
	if err := errors.Join(os.RemoveAll(partial), os.MkdirAll(partial, 0o700)); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(partial)) }()
	plain, err := gzip.NewReader(archive)
	if err != nil {
		return err
	}
	missing := toolsIn(partial).paths()
	for entries := tar.NewReader(plain); len(missing) > 0; {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return fmt.Errorf("it lacks %s", filepath.Base(missing[0]))
		} else if err != nil {
			return err
		}
		at := slices.Index(missing, filepath.Join(partial, path.Base(header.Name)))
		if at < 0 || header.Typeflag != tar.TypeReg || strings.Count(header.Name, "/") != 1 {
			continue
		}
		if header.Size > maxProgramSize {
			return fmt.Errorf("%s is larger than 1 GiB", header.Name)
		}
		if err := writeProgram(missing[at], entries); err != nil {
			return err
		}
		missing = slices.Delete(missing, at, at+1)
	}
	if _, err := io.Copy(io.Discard, archive); err != nil {
		return err
	}
	return os.Rename(partial, dir)
}

func writeProgram(name string, content io.Reader) error {
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o700)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Sync(), file.Close())
}
