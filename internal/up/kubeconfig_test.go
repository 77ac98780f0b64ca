package up

import (
	"net/url"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	. "github.com/onsi/gomega"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/omnebula/omnebula/internal/omni"
	"github.com/omnebula/omnebula/internal/statedir"
)

func kubeconfigFor(g Gomega, uuid string, issued time.Time) []byte {
	token, err := jwt.NewWithClaims(jwt.SigningMethodHS256, jwt.MapClaims{
		"cluster_uuid": uuid, "iat": issued.Unix(), "exp": issued.Add(time.Hour).Unix(),
	}).SignedString([]byte("key"))
	g.Expect(err).NotTo(HaveOccurred())
	text, err := omni.Kubeconfig{Server: &url.URL{Scheme: "https", Host: "omni.invalid"}, Token: token}.Marshal("prod")
	g.Expect(err).NotTo(HaveOccurred())
	return text
}

func TestWriteKubeconfigReplacesOnlyItsOwn(t *testing.T) {
	g, now := NewWithT(t), time.Now()
	current, expired := kubeconfigFor(g, "ours", now), kubeconfigFor(g, "ours", now.Add(-48*time.Hour))
	config, err := clientcmd.Load(expired)
	g.Expect(err).NotTo(HaveOccurred())
	config.AuthInfos["someone"] = config.AuthInfos["prod"]
	merged, err := clientcmd.Write(*config)
	g.Expect(err).NotTo(HaveOccurred())

	for name, c := range map[string]struct {
		there []byte
		kept  bool
	}{
		"nothing": {}, "an empty file": {there: []byte{}}, "an expired token": {there: expired},
		"another cluster's": {kubeconfigFor(g, "theirs", now), true}, "ours among others": {merged, true}, "notes": {[]byte("milk"), true},
	} {
		t.Run(name, func(t *testing.T) {
			g, path := NewWithT(t), filepath.Join(t.TempDir(), "config")
			if c.there != nil {
				g.Expect(os.WriteFile(path, c.there, 0o644)).To(Succeed())
			}
			w := &workflow{Options: Options{Input: &Input{}, Folder: statedir.Folder(t.TempDir()), KubeconfigPath: path}}
			g.Expect(w.saveKubeconfig(current)).To(Succeed())
			err := w.writeKubeconfig(t.Context())
			if c.kept {
				g.Expect(err).To(MatchError(ContainSubstring("choose another path")))
				g.Expect(os.ReadFile(path)).To(Equal(c.there))
				return
			}
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(os.ReadFile(path)).To(Equal(current))
			g.Expect(os.Stat(path)).To(HaveField("Mode()", os.FileMode(0o600)))
			g.Expect(w.result.Expires.Unix()).To(Equal(now.Add(time.Hour).Unix()))
		})
	}
}
