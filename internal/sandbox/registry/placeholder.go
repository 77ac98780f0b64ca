package registry

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/omnebula/omnebula/internal/image"
)

// addPlaceholder pushes a placeholder to the store, and returns its repository.
func addPlaceholder(store http.Handler, reference string) (string, error) {
	tag, err := name.NewTag(reference, name.StrictValidation)
	if err != nil {
		return "", err
	}
	index, err := placeholder(reference)
	if err == nil {
		err = remote.WriteIndex(tag, index, remote.WithTransport(inProcess{store}))
	}
	if err != nil {
		return "", fmt.Errorf("making a placeholder for %s: %w", reference, err)
	}
	return tag.RepositoryStr(), nil
}

// placeholder has one file, which says what it stands for.
func placeholder(reference string) (v1.ImageIndex, error) {
	var files bytes.Buffer
	text, archive := "A placeholder for "+reference+"\n", tar.NewWriter(&files)
	headerErr := archive.WriteHeader(&tar.Header{Name: "placeholder", Mode: 0o644, Size: int64(len(text))})
	_, err := io.WriteString(archive, text)
	if err := errors.Join(headerErr, err, archive.Close()); err != nil {
		return nil, err
	}
	var images []v1.Image
	for _, arch := range []string{"amd64", "arm64"} {
		img, err := mutate.ConfigFile(image.Empty(types.OCIConfigJSON), &v1.ConfigFile{OS: "linux", Architecture: arch, RootFS: v1.RootFS{Type: "layers"}})
		if err != nil {
			return nil, err
		}
		if img, err = mutate.AppendLayers(img, static.NewLayer(files.Bytes(), types.OCIUncompressedLayer)); err != nil {
			return nil, err
		}
		images = append(images, img)
	}
	return image.Index(images...)
}

// inProcess hands every request to a handler, whatever host it names.
type inProcess struct{ http.Handler }

func (p inProcess) RoundTrip(request *http.Request) (*http.Response, error) {
	served := request.Clone(request.Context())
	if served.Body == nil {
		served.Body = http.NoBody
	}
	recorder := httptest.NewRecorder()
	p.ServeHTTP(recorder, served)
	response := recorder.Result()
	response.Request = request
	return response, served.Body.Close()
}
