package install_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/omnebula/omnebula/internal/bundle"
	"github.com/omnebula/omnebula/internal/bundle/bundletest"
	"github.com/omnebula/omnebula/internal/install"
	"github.com/omnebula/omnebula/internal/release"
)

var certManager = "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: certificates.cert-manager.io}}\n---\n" +
	string(bundletest.Manifest("cert-manager", bundletest.CertManagerImage, "--acme-http01-solver-image="+bundletest.SolverImage))

// mirrored returns options under which all but Omnebula's image comes from a server on loopback.
func mirrored(t *testing.T) (install.Options, *bundletest.Sources) {
	t.Helper()
	s := bundletest.NewSources(t, release.DefaultVersion)
	return install.Options{Dist: s.Dist, CA: s.Access.CA, Mirrors: s.Mirrors, CertManager: s.Serve("cert-manager.yaml", []byte(certManager))}, s
}

func loggedIn(o install.Options, r *bundletest.Registry) install.Options {
	o.Registry, o.Username, o.Password, o.CA = r.Host+"/team", bundletest.User, bundletest.Password, r.CA
	return o
}

func TestOurImageNeedsARegistry(t *testing.T) {
	g := NewWithT(t)
	o, _ := mirrored(t)
	g.Expect(planWith(t, o).CheckImages(t.Context(), nil, nil)).To(MatchError(And(
		HavePrefix("1 of 5 images cannot be pulled:\n  registry.invalid/omnebula/manager:"), ContainSubstring("--registry HOST/PATH"),
	)))

	registry := bundletest.NewRegistry(t)
	plan := planWith(t, loggedIn(o, registry))
	g.Expect(plan.CheckImages(t.Context(), nil, nil)).To(MatchError(ContainSubstring("the registry does not have it; run `make release`")))
	dist := plan.Options.Dist
	plan.Options.Dist = t.TempDir()
	g.Expect(plan.Push(t.Context(), nil)).To(MatchError(ContainSubstring("name its folder with --dist")))
	plan.Options.Dist = dist
	g.Expect(plan.Push(t.Context(), nil)).To(Succeed())
	g.Expect(plan.CheckImages(t.Context(), nil, nil)).To(Succeed())
	g.Expect(plan.Images(t.Context())).To(ContainElement(registry.Host + "/team/manager:" + release.DefaultVersion))

	writes := registry.Writes()
	g.Expect(plan.Push(t.Context(), nil)).To(Succeed())
	plan.Options.Dist = t.TempDir()
	g.Expect(plan.Push(t.Context(), nil)).To(Succeed(), "the registry has it")
	plan.Options.Dist = bundletest.NewSources(t, release.DefaultVersion).Dist
	g.Expect(plan.Push(t.Context(), nil)).To(MatchError(ContainSubstring("--registry-overwrite moves it")))
	g.Expect(registry.Writes()).To(Equal(writes))
	g.Expect(json.Marshal(plan)).NotTo(ContainSubstring(bundletest.Password))

	for want, spoil := range map[string]func(*install.Options){
		"5 of 5 images .* CA is not trusted; pass its certificate with --registry-ca-file": func(o *install.Options) { o.CA = "" },
		"1 of 5 images .* refuses access; .* --registry-username":                          func(o *install.Options) { o.Username, o.Password = "", "" },
		"5 of 5 images .* not built for linux/riscv64; make a release with":                func(o *install.Options) { o.Platforms = []string{"linux/arm64", "linux/riscv64"} },
	} {
		spoilt := plan
		spoil(&spoilt.Options)
		g.Expect(spoilt.CheckImages(t.Context(), nil, nil)).To(MatchError(MatchRegexp("(?s)" + want)))
	}
}

func TestImagesAreAskedForAsTheNodesWould(t *testing.T) {
	g := NewWithT(t)
	o, s := mirrored(t)
	registry := bundletest.NewRegistry(t)
	o.Mirrors = nil
	g.Expect(planWith(t, loggedIn(o, registry)).Push(t.Context(), nil)).To(Succeed())

	files := func(quay string) string {
		return fmt.Sprintf(`
apiVersion: controlplane.cluster.x-k8s.io/v1alpha1
kind: OmniControlPlane
metadata: {name: prod}
spec:
  registryMirrors:
    - {registry: registry.k8s.io, endpoints: ["%[1]s/v2/absent", "%[1]s/v2/registry.k8s.io"], overridePath: true, skipFallback: true, ca: %[2]q}
    - {registry: "*", endpoints: ["%[1]s/v2/%[3]s"], overridePath: true, skipFallback: true}
    - {registry: "%[4]s", endpoints: ["https://%[4]s"], ca: %[2]q, credentialsSecretRef: {name: login}}
---
{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {username: %[5]q, password: %[6]q}}
`, s.URL, s.Access.CA, quay, registry.Host, bundletest.User, bundletest.Password)
	}
	plan := planWith(t, install.Options{Registry: registry.Host + "/team", CertManager: o.CertManager})
	g.Expect(plan.CheckImages(t.Context(), parse(t, files("quay.io")), nil)).To(Succeed())
	g.Expect(plan.CheckImages(t.Context(), parse(t, files("elsewhere")), nil)).To(MatchError(And(
		HavePrefix("2 of 5"), ContainSubstring(bundletest.SolverImage+": at "+strings.TrimPrefix(s.URL, "https://")+": the registry does not have it"),
	)))
}

func TestABundleIsTheOnlySource(t *testing.T) {
	g, s, registry := NewWithT(t), bundletest.NewSources(t, "v0.1.3"), bundletest.NewRegistry(t)
	o := loggedIn(install.Options{Bundle: filepath.Join(t.TempDir(), "bundle.tar")}, registry)
	digest, err := bundle.Create(t.Context(), o.Bundle, s.Contents, io.Discard)
	g.Expect(err).NotTo(HaveOccurred())

	o.BundleDigest = "sha256:" + strings.Repeat("0", 64)
	g.Expect(install.Default(t.Context(), o)).Error().To(MatchError(ContainSubstring("has the digest " + digest.String())))
	o.BundleDigest = digest.String()
	plan, err := install.Default(t.Context(), o)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(plan.Providers).To(HaveExactElements(HaveField("Name", "cluster-api"), And(
		HaveField("Spec.Version", "v0.1.3"), HaveField("Spec.FetchConfig.Selector", Not(BeNil())),
		HaveField("Manifests.Data", HaveKeyWithValue("metadata", ContainSubstring("releaseSeries"))),
	)))
	g.Expect(plan.Push(t.Context(), nil)).To(Succeed())

	g.Expect(os.Remove(o.Bundle)).To(Succeed())
	g.Expect(throughJSON(t, plan).Images(t.Context())).To(And(HaveLen(5), HaveEach(HavePrefix(registry.Host+"/team/"))))
	g.Expect(plan.CheckImages(t.Context(), nil, nil)).To(Succeed())
}

func TestCertManagerIsChecked(t *testing.T) {
	g := NewWithT(t)
	o, s := mirrored(t)
	fetch := func(location, checksum string) (install.Plan, error) {
		o.CertManager, o.CertManagerSHA256 = location, checksum
		return install.Plan{Options: o}.WithCertManager(t.Context())
	}
	g.Expect(bundle.CertManagerURL).To(ContainSubstring("/v1.21.1/"), "bundle.CertManagerSHA256 must change with the version")
	s.Serve(bundle.CertManagerURL, []byte(certManager))
	g.Expect(fetch("", "")).Error().To(MatchError(ContainSubstring("not " + bundle.CertManagerSHA256)))
	clean, err := fetch("", fmt.Sprintf("%X", sha256.Sum256([]byte(certManager))))
	g.Expect(err).NotTo(HaveOccurred())

	g.Expect(fetch(writeFile(t, "\ufeff"+strings.ReplaceAll(certManager, "\n", "\r\n")), "")).To(HaveField("CertManager", clean.CertManager))
	g.Expect(fetch(s.URL+"/absent.yaml", "")).Error().To(MatchError(And(ContainSubstring("404"), ContainSubstring("--cert-manager"))))
	g.Expect(fetch(writeFile(t, "{apiVersion: v1, kind: Namespace}"), "")).Error().To(MatchError(ContainSubstring("lacks the CRD")))
}

func TestBadOptionsAreRefused(t *testing.T) {
	for want, o := range map[string]install.Options{
		"does not look like registry.example.com": {Registry: "team"},
		"only with --registry-plain-http":         {Registry: "http://example.com"},
		"go together":                             {Registry: "example.com", Username: "robot"},
		"needs --registry":                        {Username: "robot", Password: "secret"},
		"needs --bundle":                          {BundleDigest: "sha256:0"},
		"has no scheme":                           {Mirrors: map[string]string{"quay.io": "https://example.com"}},
		"does not look like linux/amd64":          {Platforms: []string{"amd64"}},
	} {
		NewWithT(t).Expect(install.Default(t.Context(), o)).Error().To(MatchError(ContainSubstring(want)))
	}
}
