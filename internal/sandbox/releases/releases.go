// Package releases offers local programs over HTTP in the form of a release's assets: an archive, and checksums.txt.
package releases

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"path"
	"runtime"
	"slices"
	"sync"

	"github.com/omnebula/omnebula/internal/release"
)

// ChecksumsPath is where the archive's checksum is, below the server's URL.
const ChecksumsPath = "/" + release.ChecksumsFile

// Files maps the names in an archive's one folder to local paths.
type Files map[string]string

// Server is an HTTP handler. It keeps no archive: each request streams one from the files as they are then.
type Server struct {
	http.ServeMux
	name string
	list func(context.Context) (Files, error)

	// mu guards the last checksum, and the state of the files that it was taken from.
	mu          sync.Mutex
	sum, summed string
}

// New returns a server of what list names. It reads nothing until it is asked.
func New(version string, list func(context.Context) (Files, error)) *Server {
	s := &Server{name: release.ArchiveFolder(version, runtime.GOOS, runtime.GOARCH), list: list}
	s.HandleFunc("GET "+ChecksumsPath, s.serveChecksums)
	s.HandleFunc("GET "+s.ArchivePath(), s.serveArchive)
	return s
}

// ArchivePath is where the archive is, below the server's URL.
func (s *Server) ArchivePath() string { return "/" + s.name + ".tar.gz" }

func (s *Server) serveChecksums(w http.ResponseWriter, r *http.Request) {
	sum, err := s.checksum(r.Context())
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	_, _ = fmt.Fprintf(w, "%s  %s\n", sum, path.Base(s.ArchivePath()))
}

func (s *Server) serveArchive(w http.ResponseWriter, r *http.Request) {
	files, err := s.list(r.Context())
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "application/gzip")
	if r.Method != http.MethodHead && s.pack(w, files) != nil {
		panic(http.ErrAbortHandler) // Breaks the connection, so that half an archive is not taken for the whole.
	}
}

func (s *Server) checksum(ctx context.Context) (string, error) {
	files, err := s.list(ctx)
	if err != nil {
		return "", err
	}
	state := ""
	for _, name := range slices.Sorted(maps.Keys(files)) {
		info, err := os.Stat(files[name])
		if err != nil {
			return "", err
		}
		state += fmt.Sprintln(name, info.Size(), info.Mode(), info.ModTime())
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.sum == "" || s.summed != state {
		hash := sha256.New()
		if err := s.pack(hash, files); err != nil {
			return "", err
		}
		s.sum, s.summed = fmt.Sprintf("%x", hash.Sum(nil)), state
	}
	return s.sum, nil
}

// pack gives the same bytes for the same files. Compressing them would take many times as long as sending them.
func (s *Server) pack(w io.Writer, files Files) error {
	framed, err := gzip.NewWriterLevel(w, gzip.NoCompression)
	if err != nil {
		return err
	}
	archive := tar.NewWriter(framed)
	if err := archive.WriteHeader(&tar.Header{Name: s.name + "/", Mode: 0o755}); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if err := addFile(archive, path.Join(s.name, name), files[name]); err != nil {
			return err
		}
	}
	return errors.Join(archive.Close(), framed.Close())
}

func addFile(archive *tar.Writer, name, source string) error {
	file, err := os.Open(source)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	header := &tar.Header{Name: name, Mode: 0o644, Size: info.Size()}
	if info.Mode()&0o100 != 0 {
		header.Mode = 0o755
	}
	if err := archive.WriteHeader(header); err != nil {
		return err
	}
	_, err = io.Copy(archive, file)
	return err
}
