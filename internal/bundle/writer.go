package bundle

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

const (
	blockSize   = 512
	trailerSize = 2 * blockSize
)

// header is the only header that an entry may have. GNU's format fits any size into one block.
func header(name string, size int64) ([]byte, error) {
	var block bytes.Buffer
	err := tar.NewWriter(&block).WriteHeader(&tar.Header{
		Typeflag: tar.TypeReg, Name: name, Size: size, Mode: 0o644, ModTime: time.Unix(0, 0), Format: tar.FormatGNU,
	})
	return block.Bytes(), err
}

func padding(size int64) int64 { return -size & (blockSize - 1) }

func sum(h hash.Hash) v1.Hash {
	return v1.Hash{Algorithm: "sha256", Hex: hex.EncodeToString(h.Sum(nil))}
}

func digestOf(data []byte) v1.Hash {
	h := sha256.New()
	h.Write(data)
	return sum(h)
}

// writer appends entries to an archive. A blob's header is written after its content, so that neither its size nor
// its digest has to be known beforehand.
type writer struct {
	file  *os.File
	end   int64
	blobs map[v1.Hash]bool
}

func newWriter(file *os.File) (*writer, error) {
	w := &writer{file: file, blobs: map[v1.Hash]bool{}}
	return w, w.addEntry(versionEntry, []byte(formatVersion+"\n"))
}

func (w *writer) addBlob(mediaType types.MediaType, content io.Reader) (v1.Descriptor, error) {
	h := sha256.New()
	size, err := io.Copy(io.NewOffsetWriter(w.file, w.end+blockSize), io.TeeReader(content, h))
	if err != nil {
		return v1.Descriptor{}, err
	}
	d := v1.Descriptor{MediaType: mediaType, Digest: sum(h), Size: size}
	if w.blobs[d.Digest] {
		return d, nil // The next entry overwrites the copy.
	}
	if len(w.blobs) == maxBlobs {
		return d, fmt.Errorf("a bundle holds at most %d blobs", maxBlobs)
	}
	w.blobs[d.Digest] = true
	return d, w.seal(blobPrefix+d.Digest.Hex, size)
}

func (w *writer) addEntry(name string, data []byte) error {
	if _, err := w.file.WriteAt(data, w.end+blockSize); err != nil {
		return err
	}
	return w.seal(name, int64(len(data)))
}

// seal puts a header and padding around the content that was just written.
func (w *writer) seal(name string, size int64) error {
	block, err := header(name, size)
	if err != nil {
		return err
	}
	if _, err := w.file.WriteAt(block, w.end); err != nil {
		return err
	}
	w.end += blockSize + size
	written, err := w.file.WriteAt(make([]byte, padding(size)), w.end)
	w.end += int64(written)
	return err
}

// finish ends the archive and returns its digest.
func (w *writer) finish(index Index) (v1.Hash, error) {
	data, err := json.MarshalIndent(index, "", "  ")
	if err != nil {
		return v1.Hash{}, err
	}
	if len(data) > maxIndexSize {
		return v1.Hash{}, fmt.Errorf("the index of %d items is over the limit of %s", len(index.Items), Size(maxIndexSize))
	}
	digest := digestOf(data)
	if err := errors.Join(w.addEntry(indexEntry, data), w.addEntry(checksumEntry, checksumLine(digest))); err != nil {
		return v1.Hash{}, err
	}
	if _, err := w.file.WriteAt(make([]byte, trailerSize), w.end); err != nil {
		return v1.Hash{}, err
	}
	return digest, w.file.Truncate(w.end + trailerSize)
}

// checksumLine is what `sha256sum --check` reads.
func checksumLine(index v1.Hash) []byte { return []byte(index.Hex + "  " + indexEntry + "\n") }

// writeAtomically gives a file its name only once it is whole.
func writeAtomically(path string, mode fs.FileMode, write func(*os.File) error) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s exists and is not a regular file", path)
	}
	file, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".partial-*")
	if err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	defer func() { _, _ = file.Close(), os.Remove(file.Name()) }()
	if err := write(file); err != nil {
		return err
	}
	if err := errors.Join(file.Chmod(mode), file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}
