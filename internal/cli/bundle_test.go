package cli_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/omnebula/omnebula/internal/bundle/bundletest"
)

func TestBundleFromCreateToPush(t *testing.T) {
	g, s, r := NewWithT(t), bundletest.NewSources(t, "v0.1.3"), bundletest.NewRegistry(t)
	t.Chdir(t.TempDir())
	g.Expect(os.WriteFile("ca.pem", []byte("\ufeff"+strings.ReplaceAll(r.CA+s.Access.CA, "\n", "\r\n")), 0o600)).To(Succeed())
	create := "bundle create b.tar --seed-programs=false --ca-file ca.pem --platform linux/arm64 --file ca.pem --dist " + s.Dist
	for from, to := range s.Mirrors {
		create += fmt.Sprintf(" --mirror %s=%s", from, to)
	}
	out, err := run(t, create, "")
	g.Expect(err).NotTo(HaveOccurred())
	digest := strings.TrimSpace(out[strings.LastIndex(out, "sha256:"):])

	push := "bundle push b.tar " + r.Host + "/site --ca-file ca.pem -u " + bundletest.User
	for line, want := range map[string]string{
		"bundle verify":                     "usage: omnebula bundle verify BUNDLE",
		"bundle verify ca.pem":              "not a file that",
		"bundle verify b.tar --digest=":     "has the digest " + digest,
		"bundle verify b.tar --digest 1234": "has the digest " + digest,
		create + " --platform amd64":        "does not look like linux/amd64",
		push:                                "go together",
		push + " --password-stdin":          "another user name or password",
		push + " --config-secret name":      "does not look like capi-operator-system/registry",
	} {
		_, err := run(t, line, "wrong")
		g.Expect(err).To(MatchError(ContainSubstring(want)), line)
	}
	for line, want := range map[string]string{
		"bundle list b.tar":                          bundletest.SolverImage,
		"bundle list b.tar -o json":                  `"version": "v0.1.3"`,
		"bundle verify b.tar --digest " + digest:     "Intact",
		"bundle unpack b.tar out":                    "out/files/ca.pem",
		push + " --password-stdin --manifests yamls": "oci: " + r.Host + "/site/cluster-api\n",
	} {
		g.Expect(run(t, line, bundletest.Password+"\r\n")).To(ContainSubstring(want), line)
	}
	g.Expect(os.ReadFile("yamls/cert-manager.yaml")).To(ContainSubstring(r.Host + "/site/jetstack/cert-manager-acmesolver:v1"))
}
