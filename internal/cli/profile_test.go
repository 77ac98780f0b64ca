package cli_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func profileRefusal(t *testing.T, line, input string) error {
	_, err := run(t, line, input)
	return err
}

func TestAShippedProfileBuildsTheSameFromItsSource(t *testing.T) {
	g := NewWithT(t)
	built, err := run(t, "profile build general -n team", "")
	g.Expect(built, err).To(And(ContainSubstring("kind: ClusterClass"), ContainSubstring("namespace: team")))
	source, err := run(t, "profile show general --source", "")
	g.Expect(err).NotTo(HaveOccurred())
	dir := t.TempDir()
	g.Expect(os.WriteFile(filepath.Join(dir, "mine.yml"), []byte(strings.ReplaceAll(source, "\n", "\r\n")), 0o600)).To(Succeed())
	g.Expect(run(t, "profile build -n team -f "+dir, "")).To(Equal(built))
	g.Expect(run(t, "profile build -n team -f -", source)).To(Equal(built))

	g.Expect(profileRefusal(t, "profile build general -f -", source)).To(MatchError(ContainSubstring("general is given twice")))
	g.Expect(run(t, "profile list -f -", strings.Replace(source, "family: general", "family: mine", 1))).To(MatchRegexp(`mine +v1.34.3,v1.35.0 +standalone,ha`))
	g.Expect(profileRefusal(t, "profile build -f -", strings.Replace(source, "family: general", "famly: general", 1))).
		To(MatchError(HavePrefix("<stdin>:3: famly: unknown field; valid: ")))
}

func TestProfileCommandsWithoutACluster(t *testing.T) {
	g := NewWithT(t)
	for line, want := range map[string]string{
		"profile build general registered --set datastore=fast": "name: fast",
		"profile list --shipped":                                "small,medium,large",
		"profile list --shipped -o json":                        `"controlPlaneFlavours"`,
		"profile list --shipped -o yaml":                        "items:\n- ",
		"profile show general --shipped":                        "cpu=8 vcpu=8 memory=16Gi diskSize=64Gi",
		"profile show registered --shipped -o yaml":             "name: machineClass",
		"__complete profile show --source o":                    "openchami",
	} {
		g.Expect(run(t, line, "")).To(ContainSubstring(want), line)
	}
	for line, want := range map[string]string{
		"profile build":                                "name a shipped family (general, openchami or registered)",
		"profile build genral":                         "valid: general, openchami, registered",
		"profile build -f -":                           "there is no profile in -",
		"profile build general --set datastore":        "--set takes NAME=VALUE",
		"profile build registered --set datastore=x":   `no site setting "datastore"; valid: omniConnection`,
		"profile build general --set architecture=x86": `supported values: "amd64", "arm64"`,
		"profile show genral --shipped":                "valid: general, openchami, registered",
		"profile show ../go.mod --source":              "valid: general, openchami, registered",
	} {
		g.Expect(profileRefusal(t, line, "")).To(MatchError(ContainSubstring(want)), line)
	}
}
