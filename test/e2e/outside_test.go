package e2e_test

import (
	"context"
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/omnebula/omnebula/internal/dist"
	"github.com/omnebula/omnebula/internal/programs"
	"github.com/omnebula/omnebula/internal/release"
	"github.com/omnebula/omnebula/test/e2e/framework"
)

var _ = Describe("The CLI of a release, outside the checkout and without Go", func() {
	var bin, home string
	run := func(ctx context.Context, args ...string) (string, error) {
		return framework.Command{
			Program: filepath.Join(bin, string(programs.Omnebula)), Args: args, Dir: home,
			Environ: []string{"HOME=" + home, "PATH=" + filepath.Join(home, "bin")},
		}.Run(ctx)
	}

	BeforeEach(func(ctx SpecContext) {
		bin, home = filepath.Join(writeDist(ctx, dist.Options{Version: release.DefaultVersion}), dist.BinDir), GinkgoT().TempDir()
		kubernetes, err := programs.FindKubernetes()
		Expect(err).NotTo(HaveOccurred())
		Expect(os.Mkdir(filepath.Join(home, "bin"), 0o700)).To(Succeed())
		for _, program := range []string{kubernetes.APIServer, kubernetes.ControllerManager, kubernetes.Kubectl} {
			Expect(os.Symlink(program, filepath.Join(home, "bin", filepath.Base(program)))).To(Succeed())
		}
		DeferCleanup(func(ctx context.Context) { Expect(run(ctx, "sandbox", "down")).Error().NotTo(HaveOccurred()) })
	})

	It("runs the demo, even as its own manager", func(ctx SpecContext) {
		Expect(os.Remove(filepath.Join(bin, string(programs.Manager)))).To(Succeed())
		Expect(run(ctx, "sandbox", "demo")).To(MatchRegexp(`(?m)^demo-\S+ +Ready `))
	})

	It("names what is missing", func(ctx SpecContext) {
		up := func() error {
			_, err := run(ctx, "sandbox", "up")
			return err
		}
		Expect(os.RemoveAll(filepath.Join(bin, "manifests"))).To(Succeed())
		Expect(up()).To(MatchError(MatchRegexp(`manifests are not in \S+/bin/manifests/.*install Go`)))

		Expect(os.Rename(filepath.Join(bin, string(programs.Core)), filepath.Join(bin, string(programs.Clusterctl)))).To(Succeed())
		Expect(up()).To(MatchError(MatchRegexp(`cannot find clusterctl, capi-core .*clusterctl is another program.*install Go`)))
	})
})
