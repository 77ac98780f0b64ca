// Package programs finds the executables that a local cluster runs, at the pinned versions, and gets those that are missing.
package programs

import (
	"debug/buildinfo"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Built names a program that `make build` writes to bin/.
type Built string

// The programs that `make build` writes.
const (
	Omnebula   Built = "omnebula"
	Manager    Built = "manager"
	Clusterctl Built = "clusterctl"
	Core       Built = "capi-core"
	Operator   Built = "capi-operator"

	// KubeadmBootstrap is for tests, and is no part of a release.
	KubeadmBootstrap Built = "capi-kubeadm-bootstrap"
)

// origin says what a built program is made from.
type origin struct{ module, pkg string }

func (o origin) importPath() string { return o.module + "/" + o.pkg }

var origins = map[Built]origin{
	Omnebula:   {omnebulaModule, "cmd/omnebula"},
	Manager:    {omnebulaModule, "cmd/manager"},
	Clusterctl: {CoreModule, "cmd/clusterctl"},
	Core:       {CoreModule, "core"},
	Operator:   {OperatorModule, "cmd"},

	KubeadmBootstrap: {CoreModule, "bootstrap/kubeadm"},
}

// MissingError says which programs were not found, where they were looked for and how to get them.
type MissingError struct {
	Names    []string
	Searched []string
	// Unfit says of each file that has the right name why it was passed over.
	Unfit  []string
	Remedy string
}

func (e *MissingError) Error() string {
	details := append([]string{"looked in " + strings.Join(e.Searched, ", ")}, e.Unfit...)
	return fmt.Sprintf("cannot find %s (%s): %s", strings.Join(e.Names, ", "), strings.Join(details, "; "), e.Remedy)
}

// Find returns the absolute path of a built program, from beside the running binary, from the checkout's bin/ or from
// where Provide put it. PATH is not searched. It installs nothing; if the program is absent the error is a *MissingError.
func Find(name Built) (string, error) {
	dirs := ownDirs()
	if dir, err := providedDir(name); err == nil {
		dirs = append(dirs, dir)
	}
	path, unfit := firstFit(dirs, string(name), name.check)
	if path == "" {
		return "", &MissingError{Names: []string{string(name)}, Searched: dirs, Unfit: unfit, Remedy: "run `make build` in the Omnebula checkout"}
	}
	return path, nil
}

// check refuses a namesake or another version, which a folder such as /usr/local/bin may well hold.
func (b Built) check(path string) error {
	info, err := buildinfo.ReadFile(path)
	if err != nil {
		return errors.New("is another program")
	}
	want := origins[b]
	switch {
	case b == Manager && info.Path == origins[Omnebula].importPath():
		return nil
	case info.Path != want.importPath():
		return errors.New("is another program")
	case want.module == omnebulaModule:
		return nil
	}
	version, err := pinnedVersion(want.module)
	if err == nil && info.Main.Version != version {
		return fmt.Errorf("is %s, not %s", info.Main.Version, version)
	}
	return err
}

// firstFit returns the first executable of this name in dirs that passes check, or "", and why it passed over others.
func firstFit(dirs []string, name string, check func(path string) error) (path string, unfit []string) {
	for _, dir := range dirs {
		if path = firstExecutable([]string{dir}, name); path == "" {
			continue
		}
		err := check(path)
		if err == nil {
			return path, unfit
		}
		unfit = append(unfit, fmt.Sprintf("%s %v", path, err))
	}
	return "", unfit
}

// ownDirs lists the folders in which Omnebula keeps programs.
func ownDirs() []string {
	var dirs []string
	if dir, err := ExecutableDir(); err == nil {
		dirs = append(dirs, dir)
	}
	if root, err := Checkout(); err == nil {
		dirs = append(dirs, filepath.Join(root, "bin"))
	}
	return slices.Compact(dirs)
}

// ExecutableDir returns the folder that holds the running program, whichever link it was started through.
func ExecutableDir() (string, error) {
	path, err := executable()
	return filepath.Dir(path), err
}

func executable() (string, error) {
	path, err := os.Executable()
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

// firstExecutable returns the absolute path of name in the first of dirs that has it, or "".
func firstExecutable(dirs []string, name string) string {
	for _, dir := range dirs {
		path, err := filepath.Abs(filepath.Join(dir, name))
		if err != nil {
			continue
		}
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0 {
			return path
		}
	}
	return ""
}
