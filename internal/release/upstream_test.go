package release_test

import (
	"os/exec"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/omnebula/omnebula/internal/programs"
	"github.com/omnebula/omnebula/internal/release"
)

func TestOperatorNamesThePinnedReleasedImage(t *testing.T) {
	g := NewWithT(t)
	pinned, err := exec.CommandContext(t.Context(), "go", "list", "-m", "-f", "{{.Version}}", programs.OperatorModule).Output()
	g.Expect(strings.TrimSpace(string(pinned)), err).To(Equal(release.OperatorVersion))

	manifest, err := release.Operator(t.Context())
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(strings.Split(string(manifest), "\n")).To(ContainElements(
		HaveSuffix(" image: "+release.OperatorImage+":"+release.OperatorVersion),
		HaveSuffix(" imagePullPolicy: IfNotPresent"),
	))
}
