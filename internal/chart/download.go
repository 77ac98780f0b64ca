package chart

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/omnebula/omnebula/internal/connection"
)

const (
	ociScheme     = "oci"
	maxRedirects  = 10
	answerTimeout = time.Minute
	userAgent     = "omnebula"
)

// downloader gets one chart.
type downloader struct {
	ref        Ref
	repository *url.URL
	transport  *http.Transport
}

func download(ctx context.Context, ref Ref) (*Archive, error) {
	repository, err := url.Parse(ref.Repository)
	if err != nil {
		return nil, refusef("the repository is not a URL")
	}
	d := downloader{ref: ref, repository: repository, transport: &http.Transport{
		Proxy:                 http.ProxyFromEnvironment,
		DialContext:           (&net.Dialer{Timeout: answerTimeout}).DialContext,
		TLSHandshakeTimeout:   answerTimeout,
		ResponseHeaderTimeout: answerTimeout,
		TLSClientConfig:       connection.Settings{CA: ref.CA}.TLSConfig(),
	}}
	defer d.transport.CloseIdleConnections()

	var data []byte
	if repository.Scheme == ociScheme {
		// A tag cannot hold a plus sign, so Helm pushes with an underscore.
		data, err = d.pull(ctx, repository.JoinPath(ref.Name+":"+strings.ReplaceAll(ref.Version, "+", "_")), ref.Credentials)
	} else {
		data, err = d.fromIndex(ctx)
	}
	if err != nil {
		return nil, err
	}
	return Open(data)
}

func (d downloader) fromIndex(ctx context.Context) ([]byte, error) {
	indexURL := d.repository.JoinPath(indexFile)
	index, err := d.get(ctx, indexURL, indexFile, maxIndexBytes)
	if err != nil {
		return nil, err
	}
	entry, err := findInIndex(index, d.ref.Name, d.ref.Version)
	if err != nil {
		return nil, err
	}
	location, err := indexURL.Parse(entry.URLs[0])
	switch {
	case err != nil:
		return nil, refusef("its address in %s is not a URL", indexFile)
	case location.Scheme == ociScheme:
		var credentials Credentials
		if strings.EqualFold(location.Host, d.repository.Host) {
			credentials = d.ref.Credentials
		}
		return d.pull(ctx, location, credentials)
	case location.Scheme != "http" && location.Scheme != "https":
		return nil, refusef("its address in %s has the scheme %q; only http, https and oci are followed", indexFile, location.Scheme)
	}
	data, err := d.get(ctx, location, "the archive", maxArchiveBytes)
	if err != nil {
		return nil, err
	}
	sum := sha256.Sum256(data)
	if want := strings.TrimPrefix(entry.Digest, "sha256:"); want != "" && !strings.EqualFold(want, hex.EncodeToString(sum[:])) {
		return nil, refusef("the archive does not have the digest that %s gives", indexFile)
	}
	return data, nil
}

func (d downloader) get(ctx context.Context, location *url.URL, what string, limit int64) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, location.String(), nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("User-Agent", userAgent)
	response, err := newClient(d.signIn).Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return nil, statusError(response.Request.URL, response.StatusCode, sameOrigin(response.Request.URL, d.repository))
	}
	if response.ContentLength > limit {
		return nil, tooLarge(what, limit)
	}
	return readAtMost(response.Body, what, limit)
}

// signIn decides for each request, so that neither an index nor a redirect can lead the credentials elsewhere.
func (d downloader) signIn(request *http.Request) (*http.Response, error) {
	if credentials := d.ref.Credentials; credentials != (Credentials{}) && sameOrigin(request.URL, d.repository) {
		request = request.Clone(request.Context())
		request.SetBasicAuth(credentials.Username, credentials.Password)
	}
	return d.transport.RoundTrip(request)
}

func statusError(location *url.URL, status int, ownHost bool) error {
	var advice string
	if status == http.StatusUnauthorized || status == http.StatusForbidden {
		if advice = "; check chart.credentialsSecretRef"; !ownHost {
			advice = "; credentials go to the repository's own host only"
		}
	}
	return fmt.Errorf("%s%s answers %d %s%s", location.Host, location.EscapedPath(), status, http.StatusText(status), advice)
}

func sameOrigin(a, b *url.URL) bool {
	host := func(u *url.URL) string {
		return strings.TrimSuffix(strings.ToLower(u.Host), map[string]string{"http": ":80", "https": ":443"}[u.Scheme])
	}
	return a.Scheme == b.Scheme && host(a) == host(b)
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

func newClient(send roundTripper) *http.Client {
	return &http.Client{Transport: send, CheckRedirect: func(next *http.Request, via []*http.Request) error {
		switch {
		case len(via) >= maxRedirects:
			return fmt.Errorf("there are more redirects than the limit of %d", maxRedirects)
		case via[len(via)-1].URL.Scheme == "https" && next.URL.Scheme != "https":
			return errors.New("a redirect from https to http is not followed")
		}
		return nil
	}}
}
