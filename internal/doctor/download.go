package doctor

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/omnebula/omnebula/internal/imagefactory"
)

// downloadTimeout allows for a factory that builds the image before it answers.
const downloadTimeout = time.Minute

// download is how a server answers a request for a file.
type download struct {
	err    error
	status int
	// sizeMB is that of the file, which an image's disk may exceed. It is 0 if the server does not say.
	sizeMB float64
}

func (d download) served() bool {
	return d.status == http.StatusOK || d.status == http.StatusPartialContent
}

// checkDownload returns the file's size, if it is known. talos is nil unless the address is a factory's.
func (f finder) checkDownload(ctx context.Context, address string, talos *imagefactory.Image) (sizeMB float64) {
	answer, shown := f.downloads.try(ctx, address), withoutSecrets(address)
	switch {
	case answer.served():
		f.Passf(ImageCheck, "%s can be imported", shown)
	case answer.err != nil:
		// It is the front-end that downloads, and that may well reach what this machine cannot.
		f.Warnf(ImageCheck, "correct the URL, or make sure that OpenNebula's front-end reaches it", "%s does not answer this machine: %v", shown, answer.err)
	case talos != nil && answer.status == http.StatusNotFound && f.downloads.buildsOnDemand(ctx, *talos):
		f.Skipf(ImageCheck, "the factory has Talos %s, and learns of the extensions only with the import", talos.Tag())
	case talos != nil:
		f.Failf(ImageCheck, "correct factoryURL or the Talos version, or fill the mirror with `omnebula bundle`", "%s answers with HTTP status %d", shown, answer.status)
	default:
		f.Failf(ImageCheck, "correct the URL", "%s answers with HTTP status %d", shown, answer.status)
	}
	return answer.sizeMB
}

// buildsOnDemand tells a factory, which has the plain image and no checksum for it, from a mirror.
func (d downloads) buildsOnDemand(ctx context.Context, image imagefactory.Image) bool {
	image.Schematic = imagefactory.Schematic{}
	return d.try(ctx, image.DiskURL()).served() && !d.try(ctx, image.DiskURL()+imagefactory.ChecksumSuffix).served()
}

// downloads holds the answers by address, so that each is asked for once.
type downloads map[string]download

func (d downloads) try(ctx context.Context, address string) download {
	answer, tried := d[address]
	if !tried {
		answer = firstByteOf(ctx, address)
		d[address] = answer
	}
	return answer
}

// firstByteOf does not use HEAD, for which a signed URL is not valid.
func firstByteOf(ctx context.Context, address string) download {
	ctx, cancel := context.WithTimeout(ctx, downloadTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return download{err: errors.New("it is not a URL")}
	}
	request.Header.Set("Range", "bytes=0-0")
	response, err := http.DefaultClient.Do(request)
	if quoting, ok := errors.AsType[*url.Error](err); ok {
		err = quoting.Err
	}
	if err != nil {
		return download{err: err}
	}
	defer func() { _ = response.Body.Close() }()
	answer, size := download{status: response.StatusCode}, response.ContentLength
	if _, total, ranged := strings.Cut(response.Header.Get("Content-Range"), "/"); ranged {
		size, _ = strconv.ParseInt(total, 10, 64) // It is "*" if the server does not know.
	}
	if answer.served() && size > 0 {
		answer.sizeMB = float64(size >> 20)
	}
	return answer
}
