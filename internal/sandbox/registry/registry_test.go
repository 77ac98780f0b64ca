package registry_test

import (
	"crypto/tls"
	"crypto/x509"
	"io"
	"net/http"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	. "github.com/onsi/gomega"

	"github.com/omnebula/omnebula/internal/sandbox/registry"
)

func TestPlaceholdersCanBePulledUntilAFault(t *testing.T) {
	g := NewWithT(t)
	r, err := registry.Start("one.invalid/team/first:v1", "two.invalid/second:v2")
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { g.Expect(r.Close()).To(Succeed()) })
	g.Expect(r.Repositories()).To(Equal([]string{"second", "team/first"}))

	roots := x509.NewCertPool()
	pull := func(path string) (string, error) {
		tag, err := name.NewTag(r.Address() + "/" + path)
		g.Expect(err).NotTo(HaveOccurred())
		img, err := remote.Image(tag, remote.WithPlatform(v1.Platform{OS: "linux", Architecture: "arm64"}), remote.WithRetryStatusCodes(),
			remote.WithTransport(&http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}}))
		if err != nil {
			return "", err
		}
		files, err := io.ReadAll(mutate.Extract(img))
		return string(files), err
	}
	g.Expect(pull("second:v2")).Error().To(MatchError(ContainSubstring("unknown authority")))
	g.Expect(roots.AppendCertsFromPEM(r.CA())).To(BeTrue())
	g.Expect(pull("team/first:v1")).To(ContainSubstring("one.invalid/team/first:v1"))
	g.Expect(pull("team/first:v2")).Error().To(MatchError(ContainSubstring("MANIFEST_UNKNOWN")))

	r.SetLost("team/first", true)
	g.Expect(pull("team/first:v1")).Error().To(MatchError(ContainSubstring("MANIFEST_UNKNOWN")))
	g.Expect(pull("second:v2")).To(ContainSubstring("two.invalid/second:v2"))
	r.SetLost("team/first", false)

	r.SetDown(true)
	g.Expect(pull("team/first:v1")).Error().To(MatchError(ContainSubstring("UNAVAILABLE")))
	r.SetDown(false)
	g.Expect(pull("team/first:v1")).Error().NotTo(HaveOccurred())
}
