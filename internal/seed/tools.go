package seed

import (
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/omnebula/omnebula/internal/localcluster"
	"github.com/omnebula/omnebula/internal/programs"
	"github.com/omnebula/omnebula/internal/release"
)

// tools are the paths of the programs that a seed runs.
type tools struct {
	APIServer         string `json:"apiServer"`
	ControllerManager string `json:"controllerManager"`
	Core              string `json:"core"`
	Operator          string `json:"operator"`
	Manager           string `json:"manager"`
}

func (t tools) paths() []string {
	return []string{t.APIServer, t.ControllerManager, t.Core, t.Operator, t.Manager}
}

// findTools prefers this machine's programs, then a bundle's, which the folder keeps. Else it gets those that are missing.
func (f folder) findTools(ctx context.Context, bundle string, waiting func(string)) (tools, error) {
	if t, err := lookUpTools(); err == nil {
		return t, nil
	}
	kept := f.path("programs")
	if _, err := os.Stat(kept); err == nil {
		return toolsIn(kept), nil
	}
	if bundle != "" {
		waiting("the bundle's programs to be unpacked")
		if found, err := unpackBundle(ctx, bundle, kept); found || err != nil {
			return toolsIn(kept), err
		}
	}
	if err := programs.Provide(ctx, lineWriter(func(line string) { waiting("the seed's programs: " + line) })); err != nil {
		return tools{}, err
	}
	return lookUpTools()
}

func lookUpTools() (tools, error) {
	kubernetes, kubernetesErr := programs.FindKubernetes()
	core, coreErr := programs.Find(programs.Core)
	operator, operatorErr := programs.Find(programs.Operator)
	manager, managerErr := programs.Find(programs.Manager)
	return tools{kubernetes.APIServer, kubernetes.ControllerManager, core, operator, manager},
		errors.Join(kubernetesErr, coreErr, operatorErr, managerErr)
}

func (t tools) kubernetes() programs.Kubernetes {
	return programs.Kubernetes{APIServer: t.APIServer, ControllerManager: t.ControllerManager}
}

// images names each image by its last element, so that the copy in any registry runs too.
func (t tools) images(env []string) map[string]localcluster.Program {
	return map[string]localcluster.Program{
		path.Base(release.CoreImage):     {Path: t.Core, Env: env},
		path.Base(release.OperatorImage): {Path: t.Operator, Env: env},
		path.Base(release.DefaultImage):  {Path: t.Manager, Env: env},
	}
}

var (
	proxyVariables = []string{"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy"}
	trustVariables = []string{"SSL_CERT_FILE", "SSL_CERT_DIR"}
)

// networkVariables picks what the managers need to reach the back ends as the user does. Paths become absolute,
// since the managers run in folders of their own.
func networkVariables(environ []string, workDir string) []string {
	var picked []string
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		switch {
		case slices.Contains(proxyVariables, name):
			picked = append(picked, entry)
		case slices.Contains(trustVariables, name):
			paths := filepath.SplitList(value)
			for i, p := range paths {
				if p != "" && !filepath.IsAbs(p) {
					paths[i] = filepath.Join(workDir, p)
				}
			}
			picked = append(picked, name+"="+strings.Join(paths, string(os.PathListSeparator)))
		}
	}
	return picked
}

// lineWriter passes each line that is written to it to a function.
type lineWriter func(string)

func (w lineWriter) Write(text []byte) (int, error) {
	for line := range strings.Lines(string(text)) {
		if line = strings.TrimSpace(line); line != "" {
			w(line)
		}
	}
	return len(text), nil
}
