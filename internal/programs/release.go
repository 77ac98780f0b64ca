package programs

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"
)

const (
	officialURL = "https://dl.k8s.io/release"

	downloadTimeout = 20 * time.Minute
	maxChecksumSize = 1 << 10
	maxProgramSize  = 1 << 30
)

// release is the official Kubernetes release for one platform.
type release struct{ url, os, arch string }

// KubernetesForLinux returns the Kubernetes programs of an architecture: this machine's if they are such,
// or else the official ones, which it downloads into dir.
func KubernetesForLinux(ctx context.Context, arch, dir string) (Kubernetes, error) {
	if runtime.GOOS == "linux" && runtime.GOARCH == arch {
		if found, err := FindKubernetes(); err == nil {
			return found, nil
		}
	}
	for _, name := range kubernetesNames {
		if err := (release{url: officialURL, os: "linux", arch: arch}).download(ctx, name, dir); err != nil {
			return Kubernetes{}, err
		}
	}
	return kubernetesIn(dir), nil
}

// download writes a program into dir, but only if it matches the checksum published beside it.
func (r release) download(ctx context.Context, name, dir string) error {
	if r.os != "linux" && name != kubectl {
		return fmt.Errorf("the Kubernetes project publishes its servers for Linux only, not for %s: "+
			"install micromamba (`brew install micromamba`) so that conda-forge is tried, "+
			"or set KUBEBUILDER_ASSETS to a folder with %s and %s", r.os, apiServer, controllerManager)
	}
	ctx, cancel := context.WithTimeout(ctx, downloadTimeout)
	defer cancel()

	url := fmt.Sprintf("%s/v%s/bin/%s/%s/%s", r.url, KubernetesVersion, r.os, r.arch, name)
	want, err := fetchChecksum(ctx, url+".sha256")
	if err != nil {
		return err
	}
	partial, err := os.CreateTemp(dir, "."+name+"-*")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(partial.Name()) }()

	hash := sha256.New()
	if err := errors.Join(fetch(ctx, url, io.MultiWriter(partial, hash), maxProgramSize), partial.Chmod(0o755), partial.Close()); err != nil {
		return err
	}
	if got := hash.Sum(nil); !bytes.Equal(got, want) {
		return fmt.Errorf("%s has SHA-256 %x, but the published checksum is %x", url, got, want)
	}
	return os.Rename(partial.Name(), filepath.Join(dir, name))
}

func fetchChecksum(ctx context.Context, url string) ([]byte, error) {
	var text strings.Builder
	if err := fetch(ctx, url, &text, maxChecksumSize); err != nil {
		return nil, err
	}
	digits, _, _ := strings.Cut(strings.TrimSpace(text.String()), " ")
	sum, err := hex.DecodeString(digits)
	if err != nil || len(sum) != sha256.Size {
		return nil, fmt.Errorf("%s does not hold a SHA-256 checksum", url)
	}
	return sum, nil
}

func fetch(ctx context.Context, url string, to io.Writer, limit int64) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, http.NoBody)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("downloading %s: %s", url, response.Status)
	}
	if _, err := io.Copy(to, http.MaxBytesReader(nil, response.Body, limit)); err != nil {
		return fmt.Errorf("downloading %s: %w", url, err)
	}
	return nil
}
