package releases_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/omnebula/omnebula/internal/sandbox/releases"
)

func TestTheChecksumIsTheArchivesEvenAfterARebuild(t *testing.T) {
	g := NewWithT(t)
	program := filepath.Join(t.TempDir(), "program")
	server := httptest.NewServer(releases.New("v1.2.3", func(context.Context) (releases.Files, error) {
		return releases.Files{"omnebula": program}, nil
	}))
	t.Cleanup(server.Close)
	get := func(name string) ([]byte, error) {
		response, err := http.Get(server.URL + "/" + name)
		if err != nil {
			return nil, err
		}
		defer func() { _ = response.Body.Close() }()
		if response.StatusCode != http.StatusOK {
			return nil, fmt.Errorf("status %d", response.StatusCode)
		}
		return io.ReadAll(response.Body)
	}
	name := "omnebula_v1.2.3_" + runtime.GOOS + "_" + runtime.GOARCH

	for _, content := range []string{"first", "the second"} {
		g.Expect(os.WriteFile(program, []byte(content), 0o700)).To(Succeed())
		data, err := get(name + ".tar.gz")
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(get("checksums.txt")).To(BeEquivalentTo(fmt.Sprintf("%x  %s.tar.gz\n", sha256.Sum256(data), name)))

		unpacked, err := gzip.NewReader(bytes.NewReader(data))
		g.Expect(err).NotTo(HaveOccurred())
		archive := tar.NewReader(unpacked)
		g.Expect(archive.Next()).To(HaveField("Name", name+"/"))
		g.Expect(archive.Next()).To(And(HaveField("Name", name+"/omnebula"), HaveField("Mode", int64(0o755))))
		g.Expect(io.ReadAll(archive)).To(BeEquivalentTo(content))
	}

	g.Expect(get("omnebula_v1.2.3_plan9_mips.tar.gz")).Error().To(MatchError("status 404"))
	g.Expect(os.Remove(program)).To(Succeed())
	g.Expect(get("checksums.txt")).Error().To(MatchError("status 500"))
	g.Expect(get(name + ".tar.gz")).Error().To(HaveOccurred())
}
