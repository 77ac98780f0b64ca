package seedvm

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"path"
	"regexp"
	"strings"
	"time"

	"github.com/omnebula/omnebula/internal/bundle"
	"github.com/omnebula/omnebula/internal/connection"
	"github.com/omnebula/omnebula/internal/release"
)

const (
	checksumsTimeout = 30 * time.Second
	maxChecksumsSize = 1 << 20
)

var sha256Pattern = regexp.MustCompile(`^[0-9a-f]{64}$`)

// download is where the VM finds its programs.
type download struct {
	url string
	// sha256 is that of the release's archive, which inBundle is a blob of what url serves.
	sha256   string
	inBundle bool
}

// locatePrograms settles the checksum here, so that the VM need not trust its own network.
func locatePrograms(ctx context.Context, s Settings, bundlePath string) (download, error) {
	if s.Programs == "" {
		if bundlePath != "" {
			return download{}, errors.New("the seed VM has to download the bundle: serve it, and give its URL with --seed-vm-programs")
		}
		s.Programs = release.DefaultReleasesURL + "/download/" + release.DefaultVersion
	}
	address, err := parseURL("--seed-vm-programs", s.Programs)
	if err != nil {
		return download{}, err
	}
	given := strings.ToLower(strings.TrimPrefix(connection.CleanText(s.SHA256), "sha256:"))
	if given != "" && !sha256Pattern.MatchString(given) {
		return download{}, errors.New("--seed-vm-sha256 takes 64 hexadecimal digits")
	}
	if bundlePath != "" {
		if given != "" {
			return download{}, errors.New("a bundle has its own checksums: leave --seed-vm-sha256 out, and pin it with --bundle-digest")
		}
		sum, err := sumInBundle(bundlePath, s.Architecture)
		return download{url: address.String(), sha256: sum, inBundle: true}, err
	}
	if !strings.HasSuffix(address.Path, ".tar.gz") {
		address = address.JoinPath(release.ArchiveName(release.DefaultVersion, "linux", s.Architecture))
	}
	if given == "" {
		if given, err = publishedSum(ctx, address, s.CA); err != nil {
			return download{}, fmt.Errorf("%w; correct --seed-vm-programs, or give the archive's checksum with --seed-vm-sha256", err)
		}
	}
	return download{url: address.String(), sha256: given}, nil
}

// parseURL never quotes the text, which may hold a secret.
func parseURL(flag, text string) (*url.URL, error) {
	address, err := url.Parse(connection.CleanText(text))
	switch {
	case err != nil || (address.Scheme != "http" && address.Scheme != "https") || address.Host == "":
		return nil, fmt.Errorf("%s must be an http or https URL", flag)
	case address.User != nil:
		return nil, fmt.Errorf("%s must hold no login, since OpenNebula keeps the URL for good; use a signed URL that expires", flag)
	}
	return address, nil
}

func sumInBundle(bundlePath, architecture string) (string, error) {
	b, err := bundle.Open(bundlePath)
	if err != nil {
		return "", err
	}
	defer func() { _ = b.Close() }()
	name := release.ArchiveName(b.Version, "linux", architecture)
	for _, item := range b.Items {
		if item.Kind == bundle.File && path.Base(item.Name) == name {
			return item.Digest.Hex, nil
		}
	}
	return "", fmt.Errorf("%s does not hold %s, which the seed VM runs: create it from a release for linux/%s", bundlePath, name, architecture)
}

func publishedSum(ctx context.Context, archive *url.URL, ca string) (string, error) {
	list := archive.ResolveReference(&url.URL{Path: release.ChecksumsFile})
	trusted := func(request *http.Request) error {
		host := request.URL.Hostname()
		if ip, _ := netip.ParseAddr(host); request.URL.Scheme == "https" || host == "localhost" || ip.IsLoopback() {
			return nil
		}
		return errors.New("a checksum that comes over plain HTTP proves nothing, and these programs get your credentials")
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, list.String(), nil)
	if err != nil {
		return "", err
	}
	if err := trusted(request); err != nil {
		return "", err
	}
	client := &http.Client{
		Timeout:       checksumsTimeout,
		Transport:     &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: connection.Settings{CA: ca}.TLSConfig(), DisableKeepAlives: true},
		CheckRedirect: func(next *http.Request, _ []*http.Request) error { return trusted(next) },
	}
	response, err := client.Do(request)
	if err != nil {
		return "", err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("%s answers %s", list, response.Status)
	}
	text, err := io.ReadAll(io.LimitReader(response.Body, maxChecksumsSize))
	if err != nil {
		return "", fmt.Errorf("reading %s: %w", list, err)
	}
	name := path.Base(archive.Path)
	for line := range strings.Lines(connection.CleanText(string(text))) {
		if fields := strings.Fields(line); len(fields) == 2 && strings.TrimPrefix(fields[1], "*") == name && sha256Pattern.MatchString(strings.ToLower(fields[0])) {
			return strings.ToLower(fields[0]), nil
		}
	}
	return "", fmt.Errorf("%s does not list %s", list, name)
}
