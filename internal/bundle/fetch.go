package bundle

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
)

// Mirrors maps the start of a URL or of an image's full name to what replaces it.
type Mirrors map[string]string

// apply uses the longest key that matches whole path elements.
func (m Mirrors) apply(location string) string {
	result, longest := location, 0
	for from, to := range m {
		from = strings.TrimRight(from, "/")
		if rest, ok := strings.CutPrefix(location, from); ok && len(from) > longest && (rest == "" || rest[0] == '/') {
			result, longest = strings.TrimRight(to, "/")+rest, len(from)
		}
	}
	return result
}

// fetcher reads locations, each a path or a URL, and registries.
type fetcher struct {
	access  Access
	mirrors Mirrors
	client  *http.Client
	puller  *remote.Puller
}

func newFetcher(access Access, mirrors Mirrors) (fetcher, error) {
	t, err := access.transport()
	if err != nil {
		return fetcher{}, err
	}
	puller, err := remote.NewPuller(access.remoteOptions(t)...)
	return fetcher{access: access, mirrors: mirrors, client: &http.Client{Transport: t}, puller: puller}, err
}

func isURL(location string) bool {
	return strings.HasPrefix(location, "https://") || strings.HasPrefix(location, "http://")
}

// baseName is a location's last element. It has none of the secrets that a URL may hold.
func baseName(location string) string {
	if u, err := url.Parse(location); isURL(location) && err == nil {
		return path.Base(u.Path)
	}
	return filepath.Base(location)
}

// open returns a location's content, and its size if that is known.
func (f fetcher) open(ctx context.Context, location string) (io.ReadCloser, int64, error) {
	if isURL(location) {
		location = f.mirrors.apply(location)
	}
	if isURL(location) {
		return f.get(ctx, location)
	}
	info, err := os.Stat(location)
	if err != nil {
		return nil, 0, err
	}
	if !info.Mode().IsRegular() {
		return nil, 0, fmt.Errorf("%s is not a regular file", location)
	}
	file, err := os.Open(location)
	return interruptible{file, ctx}, info.Size(), err
}

func (f fetcher) get(ctx context.Context, location string) (io.ReadCloser, int64, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, location, nil)
	if err != nil {
		return nil, 0, err
	}
	response, err := f.client.Do(request)
	if err != nil {
		return nil, 0, err
	}
	if response.StatusCode != http.StatusOK {
		_ = response.Body.Close()
		return nil, 0, fmt.Errorf("%s answers %s for %s", request.URL.Host, response.Status, request.URL.Path)
	}
	return response.Body, response.ContentLength, nil
}

// read returns a small file whole.
func (f fetcher) read(ctx context.Context, location string) ([]byte, error) {
	content, _, err := f.open(ctx, location)
	if err != nil {
		return nil, err
	}
	defer func() { _ = content.Close() }()
	data, err := io.ReadAll(io.LimitReader(content, maxYAMLSize+1))
	if len(data) > maxYAMLSize {
		return nil, fmt.Errorf("%s is over the limit of %s", baseName(location), Size(maxYAMLSize))
	}
	return data, err
}

// resolve finds the manifest that a reference names.
func (f fetcher) resolve(ctx context.Context, r reference) (store, v1.Descriptor, error) {
	repo, err := name.NewRepository(f.mirrors.apply(r.host+"/"+r.path), f.access.nameOptions()...)
	if err != nil {
		return nil, v1.Descriptor{}, err
	}
	var wanted name.Reference = repo.Tag(r.tag)
	if r.digest != "" {
		wanted = repo.Digest(r.digest)
	}
	found, err := f.puller.Get(ctx, wanted)
	if err != nil {
		return nil, v1.Descriptor{}, err
	}
	if !isManifest(found.Descriptor) {
		return nil, v1.Descriptor{}, fmt.Errorf("its manifest has the unsupported type %q", found.MediaType)
	}
	s, d := withManifest(repository{f.puller, repo}, found.MediaType, found.Manifest)
	return s, d, nil
}

// repository is a store in a registry.
type repository struct {
	puller *remote.Puller
	name   name.Repository
}

func (r repository) open(ctx context.Context, d v1.Descriptor) (io.ReadCloser, error) {
	wanted := r.name.Digest(d.Digest.String())
	if isManifest(d) {
		found, err := r.puller.Get(ctx, wanted)
		if err != nil {
			return nil, err
		}
		return checked(ctx, io.NopCloser(bytes.NewReader(found.Manifest)), d), nil
	}
	layer, err := r.puller.Layer(ctx, wanted)
	if err != nil {
		return nil, err
	}
	content, err := layer.Compressed()
	return checked(ctx, content, d), err
}
