// Package factory simulates Talos's Image Factory, and a web server with two other images. Only a simulated guest boots its files.
package factory

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"time"
)

// The images that are not Talos's, below the server's URL.
const (
	RouterImagePath = "/files/router.qcow2"
	LinuxImagePath  = "/files/linux.qcow2"
)

const maxSchematicBytes = 64 << 10

var (
	versionPattern = regexp.MustCompile(`^v?1\.\d+\.\d+(-(alpha|beta|rc)\.\d+)?$`)
	assetPattern   = regexp.MustCompile(`^(opennebula-(amd|arm)64\.(qcow2|raw\.zst)|kernel-(amd|arm)64|initramfs-(amd|arm)64\.xz)$`)
)

// Factory is an HTTP handler.
type Factory struct {
	http.ServeMux

	mu         sync.Mutex
	schematics map[string][]byte
}

// New returns a factory that, like the public one, already knows the empty schematic.
func New() *Factory {
	f := &Factory{schematics: map[string][]byte{}}
	f.add([]byte("customization: {}\n"))
	f.HandleFunc("POST /schematics", f.register)
	f.HandleFunc("GET /schematics/{schematic}", f.serveSchematic)
	f.HandleFunc("GET /image/{schematic}/{version}/{asset}", f.serveAsset)
	f.HandleFunc("GET "+RouterImagePath, serveFile)
	f.HandleFunc("GET "+LinuxImagePath, serveFile)
	return f
}

// Content is what the server sends for a path.
func Content(path string) []byte { return []byte("Simulated image " + path + "\n") }

// Asset is a file of the factory.
type Asset struct{ Schematic, Version, Name string }

var contentPattern = regexp.MustCompile(`^Simulated image /image/([^/]+)/([^/]+)/([^/]+)\n$`)

// Identify tells which asset some content is, wherever it was copied to. For anything else it returns the zero value.
func Identify(content []byte) Asset {
	match := contentPattern.FindStringSubmatch(string(content))
	if match == nil {
		return Asset{}
	}
	return Asset{Schematic: match[1], Version: match[2], Name: match[3]}
}

// register hashes the text as it is sent, so only a schematic in the real factory's canonical form gets its real ID.
func (f *Factory) register(w http.ResponseWriter, r *http.Request) {
	text, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxSchematicBytes))
	if err != nil || !bytes.HasPrefix(text, []byte("customization:")) {
		http.Error(w, "invalid schematic", http.StatusBadRequest)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(http.StatusCreated)
	_, _ = fmt.Fprintf(w, "{\"id\":%q}\n", f.add(text))
}

func (f *Factory) add(schematic []byte) string {
	id := fmt.Sprintf("%x", sha256.Sum256(schematic))
	f.mu.Lock()
	defer f.mu.Unlock()
	f.schematics[id] = schematic
	return id
}

func (f *Factory) find(id string) (schematic []byte, known bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	schematic, known = f.schematics[id]
	return schematic, known
}

func (f *Factory) serveSchematic(w http.ResponseWriter, r *http.Request) {
	schematic, known := f.find(r.PathValue("schematic"))
	if !known {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", "application/yaml")
	_, _ = w.Write(schematic)
}

func (f *Factory) serveAsset(w http.ResponseWriter, r *http.Request) {
	_, known := f.find(r.PathValue("schematic"))
	switch asset := r.PathValue("asset"); {
	case !known || !versionPattern.MatchString(r.PathValue("version")):
		http.NotFound(w, r)
	case strings.HasSuffix(asset, ".sha256"):
		http.Error(w, "checksums are an enterprise feature", http.StatusPaymentRequired)
	case !assetPattern.MatchString(asset):
		http.Error(w, "invalid path", http.StatusBadRequest)
	default:
		serveFile(w, r)
	}
}

func serveFile(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/octet-stream")
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(Content(r.URL.Path)))
}
