package cli

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/spf13/cobra"

	"github.com/omnebula/omnebula/internal/install"
)

func loadInstallFlags(t *testing.T, args ...string) (install.Options, error) {
	t.Helper()
	cmd := &cobra.Command{}
	flags := addInstallFlags(cmd)
	NewWithT(t).Expect(cmd.ParseFlags(args)).To(Succeed())
	return flags.load(cmd)
}

func TestInstallFlagsWinOverTheirVariables(t *testing.T) {
	g, dir := NewWithT(t), t.TempDir()
	t.Chdir(dir)
	t.Setenv("OMNEBULA_REGISTRY", "variable.example.com")
	t.Setenv("OMNEBULA_REGISTRY_USERNAME", "robot")
	t.Setenv("OMNEBULA_REGISTRY_PASSWORD", "from the variable")
	t.Setenv("OMNEBULA_MIRROR", "quay.io=a.example.com,docker.io=b.example.com")
	g.Expect(loadInstallFlags(t)).To(And(HaveField("Registry", "variable.example.com"), HaveField("Password", "from the variable"), HaveField("Mirrors", HaveLen(2))))

	g.Expect(os.WriteFile("password", []byte("\ufefffrom the file\r\n"), 0o600)).To(Succeed())
	g.Expect(loadInstallFlags(t, "--registry=flag.example.com", "--registry-password-file=password", "--mirror=quay.io=c.example.com", "--bundle=b.tar")).To(And(
		HaveField("Registry", "flag.example.com"), HaveField("Password", "from the file"),
		HaveField("Mirrors", map[string]string{"quay.io": "c.example.com"}), HaveField("Bundle", filepath.Join(dir, "b.tar")),
	))

	t.Setenv("OMNEBULA_REGISTRY_PLAIN_HTTP", "maybe")
	g.Expect(loadInstallFlags(t)).Error().To(MatchError(ContainSubstring("$OMNEBULA_REGISTRY_PLAIN_HTTP")))
}

func TestAnExportedPasswordCountsOnlyWithAUser(t *testing.T) {
	g := NewWithT(t)
	t.Setenv("OMNEBULA_REGISTRY_PASSWORD", "left over")
	g.Expect(loadInstallFlags(t)).To(HaveField("Password", BeEmpty()))
	g.Expect(loadInstallFlags(t, "--registry=example.com")).To(HaveField("Password", BeEmpty()))
	g.Expect(loadInstallFlags(t, "--registry=example.com", "--registry-username=robot")).To(HaveField("Password", "left over"))
}
