package statedir_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/types"

	"github.com/omnebula/omnebula/internal/statedir"
)

func TestTheFlagThenTheVariableThenTheUsersFolder(t *testing.T) {
	for _, c := range []struct{ flag, variable, xdg, want string }{
		{"/flag", "/variable", "/xdg", "/flag"},
		{"", "/variable", "/xdg", "/variable"},
		{"", "", "/xdg", "/xdg/omnebula"},
		{"", "", "relative", "/home/u/.local/state/omnebula"},
	} {
		t.Setenv("HOME", "/home/u")
		t.Setenv(statedir.Variable, c.variable)
		t.Setenv("XDG_STATE_HOME", c.xdg)
		NewWithT(t).Expect(statedir.Find(c.flag)).To(BeEquivalentTo(c.want))
	}
}

func TestANameCannotLeadElsewhere(t *testing.T) {
	for _, c := range [][2]string{{"default", ".."}, {"default", "a/b"}, {"a_b", "c"}, {"", "prod"}, {"default", ""}} {
		NewWithT(t).Expect(statedir.Root("/state").Cluster(c[0], c[1])).Error().To(MatchError(ContainSubstring("cannot be")), "%q", c)
	}
}

func TestOneCommandAtATime(t *testing.T) {
	g, root := NewWithT(t), statedir.Root(t.TempDir())
	folder, err := root.Cluster("team", "prod.eu")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(os.MkdirAll(string(folder), 0o755)).To(Succeed())

	lock, err := folder.Lock()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(os.Stat(string(folder))).To(HaveField("Mode()", fs.ModeDir|0o700))
	g.Expect(folder.Lock()).Error().To(MatchError(statedir.ErrBusy))
	g.Expect(lock.Release()).To(Succeed())
	g.Expect(root.Clusters()).To(BeEmpty(), "an empty folder goes with its lock")

	lock, err = folder.Lock()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(statedir.WriteFile(folder.Path("file"), nil)).To(Succeed())
	g.Expect(lock.Release()).To(Succeed())
	g.Expect(root.Clusters()).To(ConsistOf(types.NamespacedName{Namespace: "team", Name: "prod.eu"}))
}

func TestAFileIsReadOnlyAsWhatItIs(t *testing.T) {
	g, path := NewWithT(t), filepath.Join(t.TempDir(), "file.json")
	format := statedir.Format[[]string]{Kind: "List", Version: 1}
	g.Expect(format.Read(path)).Error().To(MatchError(fs.ErrNotExist))

	g.Expect(format.Write(path, []string{"a"})).To(Succeed())
	g.Expect(format.Read(path)).To(ConsistOf("a"))
	g.Expect(os.Stat(path)).To(HaveField("Mode()", fs.FileMode(0o600)))

	g.Expect(statedir.Format[int]{Kind: "List", Version: 2}.Write(path, 7)).To(Succeed())
	g.Expect(format.Read(path)).Error().To(MatchError(ContainSubstring("format version 2")))
	for _, content := range []string{"", `{"kind": "List", "vers`, `{"kind": "Other", "version": 1}`} {
		g.Expect(statedir.WriteFile(path, []byte(content))).To(Succeed())
		g.Expect(format.Read(path)).Error().To(MatchError(ContainSubstring("damaged")))
	}
}
