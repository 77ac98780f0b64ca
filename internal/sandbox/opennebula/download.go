package opennebula

import (
	"bufio"
	"context"
	"crypto/md5"  //nolint:gosec // The server knows no better checksum.
	"crypto/sha1" //nolint:gosec // The same.
	"crypto/tls"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"time"

	"github.com/omnebula/omnebula/internal/sandbox/opennebula/template"
)

// download is what was found at an image's URL.
type download struct {
	sizeMB int
	format string
	// failure is why the copy will end in ERROR, if it will.
	failure string
}

// localImage is what every path on the front end holds.
var localImage = download{sizeMB: 1024, format: "qcow2"}

var errNotLoopback = errors.New("the simulator downloads only over HTTP from loopback")

// downloader follows redirects and checks no certificate, as the server's does. It uses no proxy.
var downloader = &http.Client{
	Timeout: time.Minute,
	Transport: &http.Transport{
		DialContext:        dialLoopback,
		DisableKeepAlives:  true,
		DisableCompression: true,
		TLSClientConfig:    &tls.Config{InsecureSkipVerify: true}, //nolint:gosec // See above.
	},
}

func dialLoopback(ctx context.Context, network, address string) (net.Conn, error) {
	target, ok := loopbackAddress(address)
	if !ok {
		return nil, errNotLoopback
	}
	return (&net.Dialer{}).DialContext(ctx, network, target.String())
}

// loopbackAddress reads host:port without asking a name server.
func loopbackAddress(address string) (netip.AddrPort, bool) {
	if port, ok := strings.CutPrefix(address, "localhost:"); ok {
		address = "127.0.0.1:" + port
	}
	target, err := netip.ParseAddrPort(address)
	return target, err == nil && target.Addr().IsLoopback()
}

// fetchImage reads the source of a new image. The server sizes it before it answers, so a URL that
// cannot be read fails the call, while a wrong checksum shows only later.
func fetchImage(ctx context.Context, attributes template.Template) (download, error) {
	source, assumed := attributes.Get("PATH"), localImage
	scheme, _, isURL := strings.Cut(source, "://")
	if !isURL {
		return assumed, nil
	}
	found, err := download{}, errNotLoopback
	if scheme == "http" || scheme == "https" {
		found, err = fetch(ctx, source, attributes)
	}
	switch {
	case errors.Is(err, errNotLoopback):
		assumed.failure = errNotLoopback.Error()
		return assumed, nil
	case err != nil:
		return found, invalid("Cannot parse image SIZE: Failed to get image head")
	default:
		return found, nil
	}
}

func fetch(ctx context.Context, url string, attributes template.Template) (download, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return download{}, err
	}
	response, err := downloader.Do(req)
	if err != nil {
		return download{}, err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return download{}, fmt.Errorf("status %s", response.Status)
	}
	return measure(response.Body, attributes)
}

// measure sizes an image and verifies its SHA1 or else its MD5. Other checksums are ignored.
func measure(content io.Reader, attributes template.Template) (download, error) {
	const qcow2Magic, sizeOffset, headerLength, megabyte = "QFI\xfb", 24, 32, 1 << 20
	sum, wanted := sha1.New(), attributes.Get("SHA1") //nolint:gosec // See the imports.
	if wanted == "" {
		sum, wanted = md5.New(), attributes.Get("MD5") //nolint:gosec // See the imports.
	}
	body := bufio.NewReader(content)
	found, virtualSize := download{format: "raw"}, int64(0)
	if header, err := body.Peek(headerLength); err == nil && strings.HasPrefix(string(header), qcow2Magic) {
		found.format, virtualSize = "qcow2", int64(binary.BigEndian.Uint64(header[sizeOffset:]))
	}
	length, err := io.Copy(sum, body)
	found.sizeMB = int((max(length, virtualSize, 1)-1)/megabyte + 1)
	if wanted != "" && wanted != hex.EncodeToString(sum.Sum(nil)) {
		// Only the server's log says that the checksum is to blame.
		found.failure = "Error copying " + attributes.Get("PATH") + " to dummy_path"
	}
	return found, err
}
