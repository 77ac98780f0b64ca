package programs

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"golang.org/x/mod/semver"
)

// KubernetesVersion is the version that InstallKubernetes fetches.
const KubernetesVersion = "1.34.3"

const (
	apiServer         = "kube-apiserver"
	controllerManager = "kube-controller-manager"
	kubectl           = "kubectl"
)

var kubernetesNames = []string{apiServer, controllerManager, kubectl}

// Kubernetes holds the absolute paths of the Kubernetes programs.
type Kubernetes struct {
	APIServer         string
	ControllerManager string
	Kubectl           string
}

func kubernetesIn(dir string) Kubernetes {
	return Kubernetes{APIServer: filepath.Join(dir, apiServer), ControllerManager: filepath.Join(dir, controllerManager), Kubectl: filepath.Join(dir, kubectl)}
}

// FindKubernetes looks for each program in KUBEBUILDER_ASSETS, beside the running binary, in the checkout's bin/,
// where Provide put it and on PATH, in that order. It installs nothing; if any is absent the error is a *MissingError.
func FindKubernetes() (Kubernetes, error) {
	named := append(assetDirs(), ownDirs()...)
	if dir, err := providedKubernetesDir(); err == nil {
		named = append(named, dir)
	}
	missing := &MissingError{
		Searched: slices.Concat(named, []string{"PATH"}),
		Remedy:   "run `make tools` in the Omnebula checkout, or set KUBEBUILDER_ASSETS to a folder with Kubernetes " + KubernetesVersion,
	}
	find := func(name string) string {
		path, unfit := firstFit(slices.Concat(named, pathDirs()), name, checkKubernetes)
		if path == "" {
			missing.Names, missing.Unfit = append(missing.Names, name), append(missing.Unfit, unfit...)
		}
		return path
	}
	found := Kubernetes{APIServer: find(apiServer), ControllerManager: find(controllerManager), Kubectl: find(kubectl)}
	if len(missing.Names) > 0 {
		return Kubernetes{}, missing
	}
	return found, nil
}

var reportedVersion = regexp.MustCompile(`v\d+\.\d+\.\d+`)

// checkKubernetes refuses a program of another minor version, unless the user chose it with KUBEBUILDER_ASSETS.
func checkKubernetes(path string) error {
	name := filepath.Base(path)
	if sameFile(path, firstExecutable(assetDirs(), name)) {
		return nil
	}
	args := []string{"--version"}
	if name == kubectl {
		args = []string{"version", "--client"}
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	out, err := exec.CommandContext(ctx, path, args...).Output()
	version, want := string(reportedVersion.Find(out)), semver.MajorMinor("v"+KubernetesVersion)
	switch {
	case err != nil:
		return fmt.Errorf("does not run: %w", err)
	case version == "":
		return errors.New("tells no version")
	case semver.MajorMinor(version) != want:
		return fmt.Errorf("is %s, not %s", version, want)
	}
	return nil
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

func assetDirs() []string {
	if dir := os.Getenv("KUBEBUILDER_ASSETS"); dir != "" {
		return []string{dir}
	}
	return nil
}

// pathDirs leaves out relative entries, as os/exec does.
func pathDirs() []string {
	var dirs []string
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if filepath.IsAbs(dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}
