package bundle

import (
	"archive/tar"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
)

var errTruncated = errors.New("it is truncated: copy it again")

// Bundle is an open archive.
type Bundle struct {
	Index
	// Digest identifies the whole content.
	Digest v1.Hash

	file  *os.File
	blobs map[v1.Hash]entry
}

// entry says where in the archive some content lies.
type entry struct {
	name         string
	offset, size int64
}

// Open checks an archive's structure and index. It reads no blob: Verify does.
func Open(path string) (*Bundle, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	b := &Bundle{file: file, blobs: map[v1.Hash]entry{}}
	if err := b.load(); err != nil {
		_ = file.Close()
		return nil, fmt.Errorf("cannot use the bundle %s: %w", path, err)
	}
	return b, nil
}

// Close releases the file.
func (b *Bundle) Close() error { return b.file.Close() }

func (b *Bundle) load() error {
	info, err := b.file.Stat()
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return errors.New("it is not a regular file")
	}
	s := &scanner{file: b.file, size: info.Size()}
	if err := s.checkVersion(); err != nil {
		return err
	}
	e, err := s.next()
	for ; err == nil && e.name != indexEntry; e, err = s.next() {
		hex, isBlob := strings.CutPrefix(e.name, blobPrefix)
		digest, invalid := v1.NewHash("sha256:" + hex)
		if _, repeated := b.blobs[digest]; !isBlob || invalid != nil || repeated || len(b.blobs) == maxBlobs {
			return fmt.Errorf("it has the unexpected entry %q", e.name)
		}
		b.blobs[digest] = e
	}
	if err != nil {
		return err
	}
	if err := b.loadIndex(s, e); err != nil {
		return err
	}
	return s.checkEnd()
}

func (b *Bundle) loadIndex(s *scanner, index entry) error {
	data, err := s.read(index, maxIndexSize)
	if err != nil {
		return err
	}
	e, err := s.next()
	if err != nil {
		return err
	}
	checksum, err := s.read(e, blockSize)
	if err != nil {
		return err
	}
	b.Digest = digestOf(data)
	if e.name != checksumEntry || !bytes.Equal(checksum, checksumLine(b.Digest)) {
		return errors.New("its index was altered: it does not match its checksum")
	}
	if err = json.Unmarshal(data, &b.Index); err == nil {
		err = b.validate()
	}
	if err != nil {
		return fmt.Errorf("its index is invalid: %w", err)
	}
	return nil
}

// open makes the bundle a store.
func (b *Bundle) open(ctx context.Context, d v1.Descriptor) (io.ReadCloser, error) {
	e, ok := b.blobs[d.Digest]
	if !ok {
		return nil, fmt.Errorf("the bundle lacks %s", d.Digest)
	}
	return checked(ctx, io.NopCloser(io.NewSectionReader(b.file, e.offset, e.size)), d), nil
}

// scanner steps through an archive. It accepts only the bytes that writer makes, so no change goes unnoticed.
type scanner struct {
	file         io.ReaderAt
	size, offset int64
}

func (s *scanner) checkVersion() error {
	start := make([]byte, len(versionEntry)+1)
	if _, err := s.file.ReadAt(start, 0); err != nil || string(start) != versionEntry+"\x00" {
		return errors.New("it is not a file that `omnebula bundle create` wrote; if it was compressed since, decompress it")
	}
	e, err := s.next()
	if err != nil {
		return err
	}
	version, err := s.read(e, blockSize)
	if err != nil {
		return err
	}
	if string(version) != formatVersion+"\n" {
		return fmt.Errorf("it has format %q and this program reads format %s: use the omnebula that wrote it", bytes.TrimSpace(version), formatVersion)
	}
	return nil
}

func (s *scanner) next() (entry, error) {
	block, err := s.bytesAt(s.offset, blockSize)
	if err != nil {
		return entry{}, err
	}
	h, err := tar.NewReader(bytes.NewReader(block)).Next()
	if err != nil {
		return entry{}, alteredAt(s.offset)
	}
	if want, err := header(h.Name, h.Size); err != nil || !bytes.Equal(block, want) {
		return entry{}, alteredAt(s.offset)
	}
	e := entry{name: h.Name, offset: s.offset + blockSize, size: h.Size}
	if e.size > s.size-e.offset {
		return entry{}, errTruncated
	}
	s.offset = e.offset + e.size
	return e, s.skipZeros(padding(e.size))
}

func (s *scanner) checkEnd() error {
	if err := s.skipZeros(trailerSize); err != nil {
		return err
	}
	if s.offset != s.size {
		return fmt.Errorf("it was altered: %s follow its end", Size(s.size-s.offset))
	}
	return nil
}

func (s *scanner) skipZeros(count int64) error {
	data, err := s.bytesAt(s.offset, count)
	if err != nil {
		return err
	}
	if !bytes.Equal(data, make([]byte, count)) {
		return alteredAt(s.offset)
	}
	s.offset += count
	return nil
}

func (s *scanner) read(e entry, limit int64) ([]byte, error) {
	if e.size > limit {
		return nil, fmt.Errorf("its entry %q is over the limit of %s", e.name, Size(limit))
	}
	return s.bytesAt(e.offset, e.size)
}

func (s *scanner) bytesAt(offset, count int64) ([]byte, error) {
	if count > s.size-offset {
		return nil, errTruncated
	}
	data := make([]byte, count)
	_, err := s.file.ReadAt(data, offset)
	return data, err
}

func alteredAt(offset int64) error { return fmt.Errorf("it was altered near byte %d", offset) }
