package sandbox

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/omnebula/omnebula/internal/shellword"
)

// Env is what a shell needs to work with a sandbox.
type Env struct {
	// Variables has KUBECONFIG, CLUSTERCTL_CONFIG and all that the cluster templates need.
	Variables map[string]string `json:"variables"`
	// Bin is a folder with kubectl, omnebula, and a clusterctl that reads CLUSTERCTL_CONFIG.
	Bin string `json:"bin"`
}

// Program is the path of kubectl, clusterctl or omnebula.
func (e Env) Program(name string) string { return filepath.Join(e.Bin, name) }

// Environ is this process's environment with the sandbox's on top, for exec.Cmd.
func (e Env) Environ() []string {
	environ := os.Environ()
	for _, name := range slices.Sorted(maps.Keys(e.Variables)) {
		environ = append(environ, name+"="+e.Variables[name])
	}
	return append(environ, "PATH="+e.Bin+string(os.PathListSeparator)+os.Getenv("PATH"))
}

// Exports is the environment as commands for a POSIX shell.
func (e Env) Exports() string {
	var b strings.Builder
	for _, name := range slices.Sorted(maps.Keys(e.Variables)) {
		b.WriteString("export " + name + "=" + shellword.Quote(e.Variables[name]) + "\n")
	}
	b.WriteString("export PATH=" + shellword.Quote(e.Bin) + ":\"$PATH\"\n")
	return b.String()
}
