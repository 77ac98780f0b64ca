package pods

import (
	"archive/tar"
	"bytes"
	"embed"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
	. "github.com/onsi/gomega"
	"golang.org/x/sync/errgroup"

	"github.com/omnebula/omnebula/internal/image"
	"github.com/omnebula/omnebula/internal/programs"
	"github.com/omnebula/omnebula/internal/release"
)

const (
	pauseImage = "registry.invalid/pause:test"

	operatorManifest  = "operator.yaml"
	providersManifest = "providers.yaml"
)

//go:embed testdata
var nodeConfig embed.FS

// prepare runs outside the namespaces, where the checkout and Go's module cache can be read.
func prepare(t *testing.T, work folder, nodePrograms map[string]string) {
	g := NewWithT(t)
	built := func(program programs.Built) string {
		path, err := programs.Find(program)
		g.Expect(err).NotTo(HaveOccurred())
		return path
	}
	var group errgroup.Group
	// The upstream programs are packed as ours is: their released images would need a network.
	for reference, binary := range map[string]string{
		managerImage(): built(programs.Manager),
		release.CoreImage + ":" + release.CoreVersion:         built(programs.Core),
		release.OperatorImage + ":" + release.OperatorVersion: built(programs.Operator),
		pauseImage: filepath.Join(filepath.Dir(built(programs.Manager)), "pause"),
	} {
		group.Go(func() error { return writeImage(work, reference, binary) })
	}
	for name, path := range nodePrograms {
		group.Go(func() error { return copyProgram(path, work.path("bin", name)) })
	}
	g.Expect(group.Wait()).To(Succeed())
	writeNodeConfig(g, work)
	writeManifests(t, work)
}

func managerImage() string { return release.DefaultImage + ":" + release.DefaultVersion }

func writeImage(work folder, reference, binary string) error {
	tag, err := name.NewTag(reference)
	if err != nil {
		return err
	}
	img, err := image.Manager(binary, tag.TagStr())
	if err != nil {
		return err
	}
	if tag.Context().Name() == release.OperatorImage {
		if img, err = withHome(img); err != nil {
			return err
		}
	}
	return tarball.WriteToFile(work.path("images", filepath.Base(binary)+".tar"), tag, img)
}

// withHome adds the writable home that the operator needs, and that the base of its released image has.
func withHome(img v1.Image) (v1.Image, error) {
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	headerErr := w.WriteHeader(&tar.Header{Name: "home/", Mode: 0o700, Uid: 65532, Gid: 65532})
	config, configErr := img.ConfigFile()
	if err := errors.Join(headerErr, w.Close(), configErr); err != nil {
		return nil, err
	}
	config.Config.Env = []string{"HOME=/home"}
	img, err := mutate.Config(img, config.Config)
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(img, static.NewLayer(archive.Bytes(), types.OCIUncompressedLayer))
}

func writeNodeConfig(g Gomega, work folder) {
	variables := strings.NewReplacer("${WORK}", string(work), "${PAUSE_IMAGE}", pauseImage)
	files, err := fs.ReadDir(nodeConfig, "testdata")
	g.Expect(err).NotTo(HaveOccurred())
	for _, file := range files {
		content, err := nodeConfig.ReadFile("testdata/" + file.Name())
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(os.WriteFile(work.path("config", file.Name()), []byte(variables.Replace(string(content))), 0o644)).To(Succeed())
	}
}

// writeManifests writes what a user would apply. Nothing in it is patched for the test.
func writeManifests(t *testing.T, work folder) {
	g := NewWithT(t)
	operator, err := release.Operator(t.Context())
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(os.WriteFile(work.path("manifests", operatorManifest), operator, 0o644)).To(Succeed())

	core, err := release.Core(t.Context())
	g.Expect(err).NotTo(HaveOccurred())
	ours, err := release.Providers(release.Options{})
	g.Expect(err).NotTo(HaveOccurred())
	objects, err := release.OperatorObjects(append(ours, core), release.Fetch{Form: release.FetchSelector})
	g.Expect(err).NotTo(HaveOccurred())
	providers, err := release.Manifest(objects)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(os.WriteFile(work.path("manifests", providersManifest), providers, 0o644)).To(Succeed())
}
