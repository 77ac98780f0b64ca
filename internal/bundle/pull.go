package bundle

import (
	"bytes"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	v1 "github.com/google/go-containerregistry/pkg/v1"
)

// The causes that CheckPull tells apart.
var (
	ErrNoImage   = errors.New("the registry does not have it")
	ErrDenied    = errors.New("the registry refuses access")
	ErrUntrusted = errors.New("the registry's CA is not trusted")
	ErrPlatform  = errors.New("it is not built for")
)

// CheckPull reads what a node reads of an image before its layers. A node has none of this machine's credentials,
// so without a login it asks anonymously.
func CheckPull(ctx context.Context, image string, platforms []v1.Platform, access Access) error {
	if access.Login == nil {
		access.Login = &authn.Basic{}
	}
	f, err := newFetcher(access, nil)
	if err != nil {
		return err
	}
	defer f.client.CloseIdleConnections()
	switch err := f.checkPull(ctx, image, platforms); {
	case hasStatus(err, http.StatusNotFound):
		return ErrNoImage
	case hasStatus(err, http.StatusUnauthorized), hasStatus(err, http.StatusForbidden):
		return ErrDenied
	case errors.As(err, new(x509.UnknownAuthorityError)):
		return ErrUntrusted
	case err != nil && !errors.Is(err, ErrPlatform):
		// The registry client says one thing for each scheme that it tried.
		return errors.New(strings.Replace(err.Error(), errPlainHTTP.Error(), "plain HTTP was not asked for", 1))
	default:
		return err
	}
}

func (f fetcher) checkPull(ctx context.Context, image string, platforms []v1.Platform) error {
	r, err := parseReference(image)
	if err != nil {
		return err
	}
	s, root, err := f.resolve(ctx, r)
	if err != nil {
		return err
	}
	for _, platform := range platforms {
		if err := checkPlatform(ctx, s, root, platform); err != nil {
			return err
		}
	}
	return nil
}

func checkPlatform(ctx context.Context, s store, d v1.Descriptor, platform v1.Platform) error {
	data, err := readAll(ctx, s, d, maxOCIManifestSize)
	if err != nil {
		return err
	}
	lacking := fmt.Errorf("%w %s", ErrPlatform, platform)
	if d.MediaType.IsIndex() {
		index, err := v1.ParseIndexManifest(bytes.NewReader(data))
		if err != nil {
			return err
		}
		for _, child := range index.Manifests {
			if child.MediaType.IsImage() && (child.Platform == nil || child.Platform.Satisfies(platform)) {
				return checkPlatform(ctx, s, child, platform)
			}
		}
		return lacking
	}
	manifest, err := v1.ParseManifest(bytes.NewReader(data))
	if err != nil {
		return err
	}
	if data, err = readAll(ctx, s, manifest.Config, maxOCIManifestSize); err != nil {
		return err
	}
	config, err := v1.ParseConfigFile(bytes.NewReader(data))
	if err != nil {
		return err
	}
	// A runtime takes an image that names no platform for its own.
	if config.OS != "" && (config.OS != platform.OS || config.Architecture != platform.Architecture) {
		return lacking
	}
	return nil
}
