package pods

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/omnebula/omnebula/internal/programs"
)

// hostPrograms are those that the test does not build, by where to get them.
var hostPrograms = []struct {
	source string
	names  []string
}{
	{"Debian's containerd", []string{"containerd", "containerd-shim-runc-v2", "ctr"}},
	{"Debian's runc", []string{"runc"}},
	{"Debian's containernetworking-plugins", []string{"ptp", "host-local", "loopback"}},
	{"Debian's iproute2", []string{"ip"}},
	{"conda-forge's kubernetes-server=" + programs.KubernetesVersion, []string{"kubelet", "kube-scheduler"}},
}

// findPrograms returns the paths of all that runs on the node, by name. Its error names every missing one.
func findPrograms() (map[string]string, error) {
	kubernetes, err := programs.FindKubernetes()
	if err != nil {
		return nil, err
	}
	// A package that has kube-apiserver often has the kubelet too.
	apiServer, err := filepath.EvalSymlinks(kubernetes.APIServer)
	if err != nil {
		return nil, err
	}
	dirs := slices.Concat([]string{filepath.Dir(apiServer)}, filepath.SplitList(os.Getenv("PATH")), []string{"/usr/sbin", "/usr/lib/cni", "/opt/cni/bin"})

	found := map[string]string{"kube-apiserver": apiServer, "kube-controller-manager": kubernetes.ControllerManager, "kubectl": kubernetes.Kubectl}
	var missing []error
	for _, group := range hostPrograms {
		for _, name := range group.names {
			if found[name] = lookIn(dirs, name); found[name] == "" {
				missing = append(missing, fmt.Errorf("cannot find %s on PATH: install %s", name, group.source))
			}
		}
	}
	return found, errors.Join(missing...)
}

func lookIn(dirs []string, name string) string {
	for _, dir := range dirs {
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil && filepath.IsAbs(path) {
			return path
		}
	}
	return ""
}
