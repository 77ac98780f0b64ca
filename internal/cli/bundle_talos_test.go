package cli_test

import (
	"crypto/sha1"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/omnebula/omnebula/internal/bundle/bundletest"
	"github.com/omnebula/omnebula/internal/imagefactory"
	"github.com/omnebula/omnebula/internal/sandbox/factory"
)

func TestBundleFillsAMirrorOfTheImageFactory(t *testing.T) {
	g, s := NewWithT(t), bundletest.NewSources(t, "v0.1.3")
	origin := httptest.NewServer(factory.New())
	t.Cleanup(origin.Close)
	t.Chdir(t.TempDir())
	g.Expect(os.WriteFile("ca.pem", []byte(s.Access.CA), 0o600)).To(Succeed())
	create := "bundle create b.tar --seed-programs=false --plain-http --ca-file ca.pem --image-factory " + origin.URL + " --dist " + s.Dist
	for from, to := range s.Mirrors {
		create += fmt.Sprintf(" --mirror %s=%s", from, to)
	}
	for flags, want := range map[string]string{
		"":              "need --talos VERSION",
		" --talos 1.12": "does not look like v1.12.6",
		" --talos v1.12.6 --talos-architecture x86": "neither amd64 nor arm64",
		" --talos v1.12.6 --talos-extensions iscsi": "does not look like siderolabs/",
		" --talos v1.12.6 --talos-assets iso":       "disk, netboot or both",
		" --talos v9.0.0":                           "404",
	} {
		_, err := run(t, create+flags, "")
		g.Expect(err).To(MatchError(ContainSubstring(want)), flags)
	}
	g.Expect(run(t, create+" --talos v1.12.6 --talos-assets netboot", "")).To(And(ContainSubstring("kernel-amd64"), Not(ContainSubstring("qcow2"))))
	g.Expect(os.Remove("b.tar")).To(Succeed())
	g.Expect(run(t, create+" --talos v1.12.6,1.13.0 --talos-architecture amd64,arm64 --talos-extensions siderolabs/b,siderolabs/a", "")).
		To(ContainSubstring("opennebula-arm64.qcow2"))
	g.Expect(run(t, "bundle unpack b.tar out", "")).To(ContainSubstring("out/files/factory/image/"))
	origin.Close()

	mirror := httptest.NewServer(http.FileServer(http.Dir("out/files/factory")))
	t.Cleanup(mirror.Close)
	for version, architecture := range map[string]string{"v1.12.6": "amd64", "v1.13.0": "arm64"} {
		image := imagefactory.Image{
			Factory: mirror.URL, Version: version, Architecture: architecture,
			Schematic: imagefactory.Schematic{Extensions: []string{"siderolabs/a", "siderolabs/b"}},
		}
		for _, url := range []string{image.DiskURL(), image.KernelURL(), image.InitramfsURL()} {
			want := factory.Content(strings.TrimPrefix(url, mirror.URL))
			request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
			g.Expect(err).NotTo(HaveOccurred())
			response, err := mirror.Client().Do(request)
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(io.ReadAll(response.Body)).To(Equal(want))
			g.Expect(response.Body.Close()).To(Succeed())
			g.Expect(imagefactory.Checksum(t.Context(), mirror.Client(), url)).To(Equal(fmt.Sprintf("%x", sha1.Sum(want))))
		}
	}
}
