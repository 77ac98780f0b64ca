package chart

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"path"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"golang.org/x/net/publicsuffix"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/errcode"
)

const (
	chartLayerType       = "application/vnd.cncf.helm.chart.content.v1.tar+gzip"
	legacyChartLayerType = "application/tar+gzip"
)

// pull does without Helm's registry client, which reads Docker's configuration and has no limit on a layer's size.
func (d downloader) pull(ctx context.Context, location *url.URL, credentials Credentials) ([]byte, error) {
	repository, err := remote.NewRepository(path.Join(registryHost(location.Host), location.Path))
	if err != nil {
		return nil, refusal{err}
	}
	registry := &url.URL{Scheme: "https", Host: repository.Reference.Host()}
	if repository.PlainHTTP = d.ref.PlainHTTP; repository.PlainHTTP {
		registry.Scheme = "http"
	}
	repository.MaxMetadataBytes = maxManifestBytes
	repository.Client = &auth.Client{
		Header:     http.Header{"User-Agent": {userAgent}},
		Cache:      auth.NewCache(),
		Credential: auth.StaticCredential(registry.Host, auth.Credential{Username: credentials.Username, Password: credentials.Password}),
		Client: newClient(func(request *http.Request) (*http.Response, error) {
			if request.Header.Get("Authorization") != "" && !speaksFor(request.URL, registry) {
				return nil, fmt.Errorf("the registry wants the credentials sent to %s, which is not in its domain", request.URL.Host)
			}
			return d.transport.RoundTrip(request)
		}),
	}
	data, err := pullChartLayer(ctx, repository)
	if response, ok := errors.AsType[*errcode.ErrorResponse](err); ok {
		return nil, statusError(response.URL, response.StatusCode, speaksFor(response.URL, registry))
	}
	switch {
	case errors.Is(err, auth.ErrBasicCredentialNotFound):
		return nil, statusError(registry, http.StatusUnauthorized, true)
	case errors.Is(err, errdef.ErrNotFound):
		return nil, errors.New("the registry does not have it; check the name and the version")
	case errors.Is(err, errdef.ErrSizeExceedsLimit):
		return nil, tooLarge("the OCI manifest", maxManifestBytes)
	}
	return data, err
}

func pullChartLayer(ctx context.Context, repository *remote.Repository) ([]byte, error) {
	_, body, err := repository.FetchReference(ctx, repository.Reference.Reference)
	if err != nil {
		return nil, err
	}
	defer func() { _ = body.Close() }()
	data, err := readAtMost(body, "the OCI manifest", maxManifestBytes)
	if err != nil {
		return nil, err
	}
	var manifest ocispec.Manifest
	if json.Unmarshal(data, &manifest) != nil {
		return nil, refusef("the OCI manifest is malformed")
	}
	for _, layer := range manifest.Layers {
		if layer.MediaType != chartLayerType && layer.MediaType != legacyChartLayerType {
			continue
		}
		if layer.Size > maxArchiveBytes {
			return nil, tooLarge("the archive", maxArchiveBytes)
		}
		return content.FetchAll(ctx, repository.Blobs(), layer)
	}
	return nil, refusef("it is not a Helm chart: it has no layer of the type %s", chartLayerType)
}

// speaksFor reports whether a server may see a registry's credentials. Some registries have their token service
// on a host beside them: auth.docker.io for registry-1.docker.io, gitlab.com for registry.gitlab.com.
func speaksFor(server, registry *url.URL) bool {
	if sameOrigin(server, registry) {
		return true
	}
	if server.Scheme != "https" || net.ParseIP(server.Hostname()) != nil || net.ParseIP(registry.Hostname()) != nil {
		return false
	}
	serverDomain, err := publicsuffix.EffectiveTLDPlusOne(server.Hostname())
	registryDomain, _ := publicsuffix.EffectiveTLDPlusOne(registry.Hostname())
	return err == nil && serverDomain == registryDomain
}
