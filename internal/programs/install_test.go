package programs

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

// isolate hides this machine's programs, and returns the only folder on PATH.
func isolate(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	t.Setenv("PATH", dir)
	t.Setenv("KUBEBUILDER_ASSETS", "")
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CACHE_HOME", "")
	t.Chdir(t.TempDir())
	return dir
}

func writeProgram(t *testing.T, dir, name, content string) string {
	t.Helper()
	g := NewWithT(t)
	g.Expect(os.MkdirAll(dir, 0o700)).To(Succeed())
	g.Expect(os.WriteFile(filepath.Join(dir, name), []byte(content), 0o700)).To(Succeed())
	return filepath.Join(dir, name)
}

// serveRelease serves programs whose content is their URL's path, with checksums.
func serveRelease(w http.ResponseWriter, request *http.Request) {
	if program, ok := strings.CutSuffix(request.URL.Path, ".sha256"); ok {
		_, _ = fmt.Fprintf(w, "%x  %s\r\n", sha256.Sum256([]byte(program)), path.Base(program))
		return
	}
	_, _ = io.WriteString(w, request.URL.Path)
}

func newInstaller(t *testing.T, goos string, handler http.HandlerFunc) installer {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return installer{
		dir: filepath.Join(t.TempDir(), "bin"), release: release{url: server.URL, os: goos, arch: "arm64"}, progress: io.Discard,
		check: func(path string) error {
			if content, _ := os.ReadFile(path); string(content) == "outdated" {
				return errors.New("is outdated")
			}
			return nil
		},
	}
}

func TestInstallLinksWhatIsThereAndDownloadsTheRest(t *testing.T) {
	g, onPath, assets := NewWithT(t), isolate(t), t.TempDir()
	t.Setenv("KUBEBUILDER_ASSETS", assets)
	writeProgram(t, onPath, kubectl, "from PATH")
	writeProgram(t, onPath, apiServer, "from PATH")
	writeProgram(t, onPath, controllerManager, "outdated")
	writeProgram(t, assets, apiServer, "from assets")
	i := newInstaller(t, "linux", serveRelease)
	writeProgram(t, i.dir, kubectl, "outdated")

	installed, err := i.install(t.Context())
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(installed.APIServer).To(Equal(filepath.Join(i.dir, apiServer)))
	g.Expect(os.ReadFile(installed.APIServer)).To(BeEquivalentTo("from assets"))
	g.Expect(os.ReadFile(installed.Kubectl)).To(BeEquivalentTo("from PATH"))
	g.Expect(os.ReadFile(installed.ControllerManager)).To(BeEquivalentTo("/v1.34.3/bin/linux/arm64/kube-controller-manager"))

	g.Expect(os.Remove(filepath.Join(onPath, kubectl))).To(Succeed())
	g.Expect(i.install(t.Context())).To(Equal(installed))
	g.Expect(os.ReadFile(installed.Kubectl)).To(BeEquivalentTo("/v1.34.3/bin/linux/arm64/kubectl"), "a dead link is replaced")

	i.release = newInstaller(t, "linux", http.NotFound).release
	g.Expect(i.install(t.Context())).To(Equal(installed), "a complete folder needs no download")
}

func TestBadDownloadInstallsNothing(t *testing.T) {
	programAnswers := func(answer http.HandlerFunc) http.HandlerFunc {
		return func(w http.ResponseWriter, request *http.Request) {
			if strings.HasSuffix(request.URL.Path, ".sha256") {
				serveRelease(w, request)
			} else {
				answer(w, request)
			}
		}
	}
	text := func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "<html>") }
	for want, handler := range map[string]http.HandlerFunc{
		"404 Not Found":           programAnswers(http.NotFound),
		"published checksum":      programAnswers(text),
		"does not hold a SHA-256": text,
		"too large":               func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(make([]byte, 2*maxChecksumSize)) },
		"unexpected EOF":          programAnswers(func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Length", "100") }),
	} {
		t.Run(want, func(t *testing.T) {
			isolate(t)
			g, i := NewWithT(t), newInstaller(t, "linux", handler)
			g.Expect(i.install(t.Context())).Error().To(MatchError(ContainSubstring(want)))
			g.Expect(os.ReadDir(i.dir)).To(ConsistOf(HaveField("Name()", ".install.lock")))
		})
	}
}

func TestMacOSIsToldWhereToGetTheServers(t *testing.T) {
	isolate(t)
	NewWithT(t).Expect(newInstaller(t, "darwin", serveRelease).install(t.Context())).Error().To(
		MatchError(MatchRegexp("Linux only.*micromamba.*KUBEBUILDER_ASSETS")))
}

func TestMicromambaGoesBeforeTheRelease(t *testing.T) {
	g, onPath := NewWithT(t), isolate(t)
	i := newInstaller(t, "darwin", http.NotFound)

	writeProgram(t, onPath, "micromamba", "#!/bin/sh\necho 'nothing provides it'; exit 1\n")
	g.Expect(i.install(t.Context())).Error().To(MatchError(ContainSubstring("nothing provides it")))

	writeProgram(t, onPath, "micromamba", `#!/bin/sh
PATH=/usr/bin:/bin
while [ "$1" != --prefix ]; do shift; done
mkdir -p "$2/bin" && cd "$2/bin" || exit
for name in kube-apiserver kube-controller-manager kubectl; do echo "$@" > $name; chmod +x $name; done
`)
	installed, err := i.install(t.Context())
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(os.ReadFile(installed.APIServer)).To(ContainSubstring("kubernetes-server=1.34.3"))
}
