package programs

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

// enterCheckout makes a checkout with the working directory deep inside it, and returns its bin/.
func enterCheckout(t *testing.T) string {
	t.Helper()
	root := t.TempDir()
	writeProgram(t, root, "go.mod", "module github.com/omnebula/omnebula\r\n")
	t.Chdir(filepath.Dir(writeProgram(t, filepath.Join(root, "nested"), "go.mod", "module github.com/omnebula/omnebula/nested\n")))
	return filepath.Join(root, "bin")
}

// reporting is a program that tells a Kubernetes version.
func reporting(version string) string { return "#!/bin/sh\necho Kubernetes " + version + "\n" }

// built finds what `make build` wrote.
func built(t *testing.T, name Built) string {
	t.Helper()
	path, err := Find(name)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return path
}

func TestFindTakesOnlyOurOwnBuild(t *testing.T) {
	g, manager, clusterctl := NewWithT(t), built(t, Manager), built(t, Clusterctl)
	g.Expect(os.Symlink(manager, filepath.Join(isolate(t), "manager"))).To(Succeed())
	bin := enterCheckout(t)
	g.Expect(Find(Manager)).Error().To(MatchError(And(ContainSubstring("manager"), ContainSubstring(bin), ContainSubstring("make build"))))

	path := writeProgram(t, bin, "manager", "someone else's")
	g.Expect(Find(Manager)).Error().To(MatchError(ContainSubstring(path + " is another program")))

	g.Expect(replaceLink(clusterctl, path)).To(Succeed())
	g.Expect(Find(Manager)).Error().To(MatchError(ContainSubstring(path + " is another program")))

	g.Expect(replaceLink(manager, path)).To(Succeed())
	g.Expect(Find(Manager)).To(Equal(path))
}

func TestFindRefusesAnotherVersion(t *testing.T) {
	g := NewWithT(t)
	program, err := os.ReadFile(built(t, Clusterctl))
	g.Expect(err).NotTo(HaveOccurred())
	pinned, err := pinnedVersion(CoreModule)
	g.Expect(err).NotTo(HaveOccurred())
	other := "v0" + pinned[2:]

	isolate(t)
	writeProgram(t, enterCheckout(t), "clusterctl", strings.ReplaceAll(string(program), CoreModule+"\t"+pinned, CoreModule+"\t"+other))
	g.Expect(Find(Clusterctl)).Error().To(MatchError(ContainSubstring("is " + other + ", not " + pinned)))
}

func TestFindKubernetes(t *testing.T) {
	g, onPath, assets := NewWithT(t), isolate(t), t.TempDir()
	bin := enterCheckout(t)
	t.Setenv("KUBEBUILDER_ASSETS", assets)
	want := Kubernetes{Kubectl: writeProgram(t, onPath, kubectl, reporting("v1.34.0-eks"))}
	g.Expect(os.WriteFile(filepath.Join(assets, controllerManager), nil, 0o600)).To(Succeed()) // Not executable.
	old := writeProgram(t, onPath, apiServer, reporting("v1.3.4"))
	silent := writeProgram(t, onPath, controllerManager, reporting(""))
	g.Expect(FindKubernetes()).Error().To(MatchError(And(
		MatchRegexp("cannot find kube-apiserver, kube-controller-manager .*make tools"),
		ContainSubstring(old+" is v1.3.4, not v1.34"),
		ContainSubstring(silent+" tells no version"),
	)))

	writeProgram(t, bin, kubectl, reporting("v1.35.0"))
	writeProgram(t, bin, apiServer, reporting("v1.34.3"))
	writeProgram(t, onPath, controllerManager, reporting("v1.34.3"))
	want.ControllerManager = writeProgram(t, bin, controllerManager, reporting("v1.34.3"))
	want.APIServer = writeProgram(t, assets, apiServer, reporting("v1.35.0")) // The user's choice, whatever its version.
	g.Expect(FindKubernetes()).To(Equal(want))
}

func TestModuleDirNeedsNoCheckout(t *testing.T) {
	g := NewWithT(t)
	t.Chdir(t.TempDir())
	dir, err := ModuleDir(t.Context(), CoreModule)
	g.Expect(filepath.Join(dir, "metadata.yaml"), err).To(BeARegularFile())

	t.Setenv("GOPROXY", "off")
	g.Expect(ModuleDir(t.Context(), "example.invalid/absent")).Error().To(MatchError(ContainSubstring("not a known dependency")))

	isolate(t)
	g.Expect(ModuleDir(t.Context(), CoreModule)).Error().To(MatchError(ContainSubstring("install Go")))
}

func TestProvideWithoutGoNamesAllThatIsMissing(t *testing.T) {
	onPath := isolate(t)
	for _, name := range kubernetesNames {
		writeProgram(t, onPath, name, reporting("v"+KubernetesVersion))
	}
	NewWithT(t).Expect(Provide(t.Context(), io.Discard)).To(MatchError(
		MatchRegexp("cannot find clusterctl, capi-core, capi-operator .*release.*install Go")))
}

func TestFailedBuildLeavesNoProgram(t *testing.T) {
	g := NewWithT(t)
	writeProgram(t, isolate(t), "go", "#!/bin/sh\necho half > \"$3\"; echo 'disk full' >&2; exit 1\n")
	var progress strings.Builder
	g.Expect(provideUpstream(t.Context(), &progress)).To(MatchError(ContainSubstring("building clusterctl")))
	g.Expect(progress.String()).To(ContainSubstring("disk full"))

	dir, err := providedDir(Clusterctl)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(os.ReadDir(dir)).To(ConsistOf(HaveField("Name()", ".install.lock")))
}
