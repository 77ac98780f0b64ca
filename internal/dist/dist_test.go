package dist_test

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/omnebula/omnebula/internal/dist"
	"github.com/omnebula/omnebula/internal/programs"
	"github.com/omnebula/omnebula/internal/release"
)

const (
	version  = "v0.1.7-rc.1"
	registry = "registry.example.com:5000/team"
)

// compileTiny builds a small program that prints the name and the stamps of the one that it stands in for.
func compileTiny(ctx context.Context, program dist.Program, platform dist.Platform, output string) error {
	return dist.GoBuild(ctx, dist.Program{
		Package: "./internal/dist/testdata/tiny",
		Stamps:  []string{"main.name=" + string(program.Name), "main.stamps=" + strings.Join(program.Stamps, ",")},
	}, platform, output)
}

// tinyKubernetes gives files that hold their own name and architecture.
func tinyKubernetes(_ context.Context, arch, scratch string) (programs.Kubernetes, error) {
	var errs []error
	write := func(name string) string {
		errs = append(errs, os.WriteFile(filepath.Join(scratch, name), []byte(name+" "+arch), 0o600))
		return filepath.Join(scratch, name)
	}
	found := programs.Kubernetes{APIServer: write("kube-apiserver"), ControllerManager: write("kube-controller-manager"), Kubectl: write("kubectl")}
	return found, errors.Join(errs...)
}

// sums returns the SHA-256 of each file under dir.
func sums(g Gomega, dir string) map[string]string {
	found := map[string]string{}
	g.Expect(fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			found[name] = fmt.Sprintf("%x", sha256.Sum256(read(g, dir, name)))
		}
		return err
	})).To(Succeed())
	return found
}

func read(g Gomega, path ...string) []byte {
	data, err := os.ReadFile(filepath.Join(path...))
	g.Expect(err).NotTo(HaveOccurred())
	return data
}

func names(g Gomega, path ...string) (found []string) {
	entries, err := os.ReadDir(filepath.Join(path...))
	g.Expect(err).NotTo(HaveOccurred())
	for _, entry := range entries {
		found = append(found, entry.Name())
	}
	return found
}

func TestRelease(t *testing.T) {
	g := NewWithT(t)
	o := dist.Options{
		Dir: filepath.Join(t.TempDir(), "a folder #1", "dist"), Version: version, Registry: registry + "/",
		Arches: []string{"amd64", "arm64"}, OSes: []string{"linux"}, Compile: compileTiny, Kubernetes: tinyKubernetes,
	}
	g.Expect(dist.Write(t.Context(), o)).To(Succeed())
	first := sums(g, o.Dir)

	for name, check := range map[string]func(*testing.T, Gomega, string){
		"clusterctl reads it":             checkRepository,
		"the operator's objects":          checkOperatorObjects,
		"the operator can pull artifacts": checkArtifacts,
		"the image":                       checkImage,
		"the CLI":                         checkCLI,
		"the assets":                      checkAssets,
		"the SBOM":                        checkSBOM,
		"the checksums":                   checkChecksums,
	} {
		t.Run(name, func(t *testing.T) { check(t, NewWithT(t), o.Dir) })
	}

	t.Run("a failure keeps the earlier release", func(t *testing.T) {
		g, broken := NewWithT(t), o
		broken.Version = "v0.1.8"
		broken.Compile = func(context.Context, dist.Program, dist.Platform, string) error { return errors.New("disk full") }
		g.Expect(dist.Write(t.Context(), broken)).To(MatchError(ContainSubstring("disk full")))
		g.Expect(sums(g, o.Dir)).To(Equal(first))
		g.Expect(names(g, o.Dir, "..")).To(ConsistOf("dist"))
	})

	t.Run("another folder gets the same bytes and keeps nothing old", func(t *testing.T) {
		g, again := NewWithT(t), o
		again.Dir, again.Arches = filepath.Join(t.TempDir(), "other"), []string{"arm64", "amd64", "arm64"}
		g.Expect(os.CopyFS(again.Dir, os.DirFS(o.Dir))).To(Succeed())
		g.Expect(os.WriteFile(filepath.Join(again.Dir, "stale"), nil, 0o644)).To(Succeed())
		t.Setenv("GOAMD64", "v3")
		t.Setenv("CGO_ENABLED", "1")
		g.Expect(dist.Write(t.Context(), again)).To(Succeed())

		second := sums(g, again.Dir)
		g.Expect(second[release.ConfigFile]).NotTo(Equal(first[release.ConfigFile]))
		second[release.ConfigFile] = first[release.ConfigFile]
		g.Expect(second).To(Equal(first))
		g.Expect(names(g, again.Dir, "..")).To(ConsistOf("other"))
	})
}

func checkChecksums(_ *testing.T, g Gomega, dir string) {
	for _, folder := range []string{dir, filepath.Join(dir, dist.AssetsDir)} {
		files := sums(g, folder)
		delete(files, "checksums.txt")
		delete(files, release.ConfigFile)
		var want []string
		for _, name := range slices.Sorted(maps.Keys(files)) {
			want = append(want, files[name]+"  "+name)
		}
		g.Expect(strings.Split(strings.TrimSuffix(string(read(g, folder, "checksums.txt")), "\n"), "\n")).To(ConsistOf(want))
	}
}

func TestBadOptionsAreRefusedBeforeAnythingIsWritten(t *testing.T) {
	for _, c := range []struct {
		options dist.Options
		want    string
	}{
		{dist.Options{}, `version "" does not look like v1.2.3`},
		{dist.Options{Version: "0.1.0"}, "does not look like v1.2.3"},
		{dist.Options{Version: "v0.1.0 -X a=b"}, "does not look like v1.2.3"},
		{dist.Options{Version: "v9.9.0"}, "no release series 9.9"},
		{dist.Options{Version: version, Registry: "https://example.com"}, "without scheme or tag"},
		{dist.Options{Version: version, Registry: "example.com/a:v1"}, "without scheme or tag"},
		{dist.Options{Version: version, Registry: "example.com/a b"}, "without scheme or tag"},
		{dist.Options{Version: version, Registry: "team"}, "with a host"},
		{dist.Options{Version: version, ReleasesURL: "github.com/a/b/releases"}, "does not look like https://"},
		{dist.Options{Version: version, Arches: []string{"x86_64"}}, `"x86_64" is not supported: choose from amd64, arm64`},
		{dist.Options{Version: version, OSes: []string{"windows"}}, `"windows" is not supported`},
	} {
		g, parent := NewWithT(t), t.TempDir()
		c.options.Dir, c.options.Compile = filepath.Join(parent, "dist"), compileTiny
		g.Expect(dist.Write(t.Context(), c.options)).To(MatchError(ContainSubstring(c.want)))
		g.Expect(names(g, parent)).To(BeEmpty())
	}
}

func TestOnlyAReleaseIsReplaced(t *testing.T) {
	g, dir := NewWithT(t), t.TempDir()
	g.Expect(os.WriteFile(filepath.Join(dir, "notes"), nil, 0o644)).To(Succeed())
	g.Expect(dist.Write(t.Context(), dist.Options{Dir: dir, Version: version, Compile: compileTiny})).To(MatchError(ContainSubstring("is not a release")))
	g.Expect(names(g, dir)).To(ConsistOf("notes"))
}

func TestAnInterruptedReleaseLeavesNothing(t *testing.T) {
	g, parent := NewWithT(t), t.TempDir()
	ctx, interrupt := context.WithCancel(t.Context())
	interrupt()
	g.Expect(dist.Write(ctx, dist.Options{Dir: filepath.Join(parent, "dist"), Version: version, Compile: compileTiny})).To(MatchError(context.Canceled))
	g.Expect(names(g, parent)).To(BeEmpty())
}
