package daemon

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"

	"github.com/omnebula/omnebula/internal/localcluster"
	"github.com/omnebula/omnebula/internal/programs"
	"github.com/omnebula/omnebula/internal/release"
	"github.com/omnebula/omnebula/internal/sandbox"
	"github.com/omnebula/omnebula/internal/sandbox/factory"
	"github.com/omnebula/omnebula/internal/sandbox/guest"
	"github.com/omnebula/omnebula/internal/sandbox/linux"
	"github.com/omnebula/omnebula/internal/sandbox/opennebula"
	"github.com/omnebula/omnebula/internal/shellword"
	"github.com/omnebula/omnebula/internal/statedir"
)

func (d *daemon) env(context.Context, sandbox.None) (sandbox.Env, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	env := sandbox.Env{
		Bin: d.folder.Data("bin"),
		Variables: map[string]string{
			sandbox.FolderVariable:            string(d.folder),
			"KUBECONFIG":                      d.cluster.KubeconfigPath(),
			"CLUSTERCTL_CONFIG":               d.clusterctlConfig(),
			"CLUSTERCTL_DISABLE_VERSIONCHECK": "true",

			"ONE_XMLRPC":         d.openNebula.tapURL,
			"ONE_AUTH":           d.openNebula.auth,
			"OPENNEBULA_IMAGE":   d.openNebula.image,
			"OPENNEBULA_NETWORK": d.openNebula.network,

			"OPENNEBULA_PRIVATE_NETWORK": d.openNebula.network,
			"OPENNEBULA_PUBLIC_NETWORK":  d.openNebula.realOr("OPENNEBULA_PUBLIC_NETWORK", opennebula.PublicNetwork),
			"OPENNEBULA_DATASTORE":       d.openNebula.realOr("OPENNEBULA_DATASTORE", "default"),

			"IMAGE_FACTORY_URL":           d.factoryURL,
			"OPENNEBULA_ROUTER_IMAGE_URL": d.factoryURL + factory.RouterImagePath,
			"OPENNEBULA_LINUX_IMAGE_URL":  d.factoryURL + factory.LinuxImagePath,

			"OMNI_ENDPOINT":            d.omni.Endpoint(),
			"OMNI_SERVICE_ACCOUNT_KEY": d.omniKey,
			"OMNI_CA_BASE64":           base64.StdEncoding.EncodeToString(d.omni.CA()),

			"CONTROL_PLANE_MACHINE_IDS":   defaultHostIDs(sandbox.ControlPlaneRole),
			"WORKER_MACHINE_IDS":          defaultHostIDs(sandbox.WorkerRole),
			"CONTROL_PLANE_MACHINE_CLASS": sandbox.ControlPlaneRole,
			"WORKER_MACHINE_CLASS":        sandbox.WorkerRole,

			"KUBERNETES_VERSION": "v" + programs.KubernetesVersion,
			"TALOS_VERSION":      "v" + guest.DefaultTalosVersion,

			statedir.Variable:           d.folder.State(),
			"OMNEBULA_SEED_VM_IMAGE":    d.openNebula.realOr("OMNEBULA_SEED_VM_IMAGE", linux.Image),
			"OMNEBULA_SEED_VM_PROGRAMS": d.programsURL,
		},
	}
	maps.Copy(env.Variables, d.installVariables())
	maps.Copy(env.Variables, d.openCHAMIVariables())
	return env, nil
}

// realOr lets a variable name what a real server has in place of the simulator's.
func (o *openNebula) realOr(variable, simulated string) string {
	if o.simulator != nil {
		return simulated
	}
	return cmp.Or(os.Getenv(variable), simulated)
}

func (d *daemon) clusterctlConfig() string { return d.folder.Data("repository", release.ConfigFile) }

// imagePrograms also names each image without its registry, so that the copy in a mirror runs too.
var imagePrograms = map[string]programs.Built{
	path.Base(release.CoreImage):     programs.Core,
	path.Base(release.OperatorImage): programs.Operator,
	release.Name + "/manager":        programs.Manager,
	release.DefaultImage:             programs.Manager,
}

// tools are the programs that a sandbox runs or offers.
type tools struct {
	kubernetes       programs.Kubernetes
	clusterctl, self string
	images           map[string]localcluster.Program
}

// findTools names all that is missing. An empty sandbox runs the managers only if the user installs them,
// so it does without.
func findTools(o sandbox.Options) (tools, error) {
	t := tools{images: map[string]localcluster.Program{}}
	var kubernetesErr, clusterctlErr, selfErr error
	t.kubernetes, kubernetesErr = programs.FindKubernetes()
	t.clusterctl, clusterctlErr = programs.Find(programs.Clusterctl)
	t.self, selfErr = os.Executable()
	errs := []error{kubernetesErr, clusterctlErr, selfErr}

	for image, name := range imagePrograms {
		if found, err := programs.Find(name); err == nil {
			t.images[image] = localcluster.Program{Path: found}
		} else if !o.Empty {
			errs = append(errs, err)
		}
	}
	addOptionalImages(t.images)
	return t, errors.Join(errs...)
}

// link fills the folder that goes on PATH. clusterctl itself reads no variable for its configuration, hence the script.
func (t tools) link(dir, clusterctlConfig string) error {
	if err := os.Mkdir(dir, 0o700); err != nil {
		return err
	}
	script := fmt.Sprintf("#!/bin/sh\nconfig=%s\nexec %s \"$@\"\n", shellword.Quote(clusterctlConfig),
		shellword.Quote(t.clusterctl)+` --config="${CLUSTERCTL_CONFIG:-$config}"`)
	return errors.Join(
		os.WriteFile(filepath.Join(dir, "clusterctl"), []byte(script), 0o700),
		os.Symlink(t.kubernetes.Kubectl, filepath.Join(dir, "kubectl")),
		os.Symlink(t.self, filepath.Join(dir, "omnebula")),
	)
}
