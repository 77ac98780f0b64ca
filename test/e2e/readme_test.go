package e2e_test

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/omnebula/omnebula/internal/programs"
	"github.com/omnebula/omnebula/internal/shellword"
	"github.com/omnebula/omnebula/test/e2e/framework"
)

var (
	shellBlock = regexp.MustCompile("(?ms)^```sh\r?\n(.*?)^```")
	exportLine = regexp.MustCompile(`(?m)^export (\w+)=.*$`)
)

var _ = Describe("The README's steps for real servers", func() {
	It("give a cluster, with only the variables that they name", func(ctx SpecContext) {
		section := readmeSection("Use it with your OpenNebula and Omni")
		shell := newCleanShell()
		const removal = "kubectl delete -f prod.yaml"
		Expect(section).To(ContainSubstring("`" + removal + "`"))
		DeferCleanup(func(ctx context.Context) error {
			_, err := shell(ctx, removal+" --ignore-not-found")
			return err
		})

		output, err := shell(ctx, withSandboxValues(scriptOf(section)))
		Expect(err).NotTo(HaveOccurred(), output)
		Expect(output).To(MatchRegexp(`(?m)^prod-\S+ +Ready `))
		box.Cluster(corev1.NamespaceDefault, "prod").WaitAvailable(ctx, framework.Size{ControlPlane: 3, Workers: 2})

		Expect(shell(ctx, removal)).Error().NotTo(HaveOccurred())
		box.ExpectNothingLeft(ctx)
	})
})

func readmeSection(title string) string {
	GinkgoHelper()
	root, err := programs.Checkout()
	Expect(err).NotTo(HaveOccurred())
	readme, err := os.ReadFile(filepath.Join(root, "README.md"))
	Expect(err).NotTo(HaveOccurred())
	_, rest, found := strings.Cut(string(readme), "\n## "+title)
	Expect(found).To(BeTrue(), "the README has no section %q", title)
	section, _, _ := strings.Cut(rest, "\n## ")
	return section
}

func scriptOf(section string) string {
	GinkgoHelper()
	var script strings.Builder
	for _, block := range shellBlock.FindAllStringSubmatch(section, -1) {
		script.WriteString(block[1])
	}
	Expect(script.String()).NotTo(BeEmpty(), "the section has no sh block")
	return script.String()
}

// withSandboxValues replaces every example value, so that the script reaches the sandbox's servers and no others.
func withSandboxValues(script string) string {
	GinkgoHelper()
	script = exportLine.ReplaceAllStringFunc(script, func(line string) string {
		name := exportLine.FindStringSubmatch(line)[1]
		value, known := box.Env.Variables[name]
		Expect(known).To(BeTrue(), "the sandbox has no value for %s", name)
		return "export " + name + "=" + shellword.Quote(value)
	})
	Expect(script).NotTo(ContainSubstring("example.com"))
	return script
}

// newCleanShell runs scripts in an empty folder, knowing the management cluster and none of the template's required variables.
func newCleanShell() func(ctx context.Context, script string) (string, error) {
	home := GinkgoT().TempDir()
	environ := []string{"HOME=" + home, "PATH=" + box.Env.Bin + string(os.PathListSeparator) + os.Getenv("PATH")}
	// The last two keep clusterctl from asking GitHub for its latest release, and the cluster from the public Image Factory.
	for _, name := range []string{"KUBECONFIG", "CLUSTERCTL_CONFIG", "CLUSTERCTL_DISABLE_VERSIONCHECK", "IMAGE_FACTORY_URL"} {
		environ = append(environ, name+"="+box.Env.Variables[name])
	}
	return func(ctx context.Context, script string) (string, error) {
		ctx, cancel := context.WithTimeout(ctx, framework.Patience)
		defer cancel()
		return framework.Command{Program: "sh", Args: []string{"-eus"}, Stdin: script, Environ: environ, Dir: home}.Run(ctx)
	}
}
