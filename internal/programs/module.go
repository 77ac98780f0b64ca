package programs

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/semver"

	"github.com/omnebula/omnebula"
)

// The Go modules that hold the upstream programs and their manifests.
const (
	CoreModule     = "sigs.k8s.io/cluster-api"
	OperatorModule = "sigs.k8s.io/cluster-api-operator"
)

const omnebulaModule = "github.com/omnebula/omnebula"

var errNoGo = errors.New("the go command is not on PATH: install Go from https://go.dev/dl/")

// ModuleDir returns the read-only source folder of a module at its pinned version, downloading the module if needed.
func ModuleDir(ctx context.Context, module string) (string, error) {
	var stdout, stderr bytes.Buffer
	err := runGo(ctx, &stdout, &stderr, "mod", "download", "-json", module)

	var result struct{ Dir, Error string }
	if decodeErr := json.Unmarshal(stdout.Bytes(), &result); err == nil {
		err = decodeErr
	}
	if err != nil {
		return "", fmt.Errorf("locating module %s: %w", module, errors.Join(err, complaint(result.Error+stderr.String())))
	}
	return result.Dir, nil
}

func complaint(text string) error {
	if text = strings.TrimSpace(text); text != "" {
		return errors.New(text)
	}
	return nil
}

// pinnedVersion returns a module's version in the go.mod that this program was built from.
func pinnedVersion(module string) (string, error) {
	data, err := omnebula.Module.ReadFile("go.mod")
	if err != nil {
		return "", err
	}
	file, err := modfile.ParseLax("go.mod", data, nil)
	if err != nil {
		return "", err
	}
	for _, required := range file.Require {
		if required.Mod.Path == module {
			return required.Mod.Version, nil
		}
	}
	return "", fmt.Errorf("go.mod does not require %s", module)
}

// runGo runs the go command with the Makefile's flags, in a copy of the go.mod and go.sum that this program was built
// from. `go install module@version` would not do: it refuses upstream's modules for their replace lines.
func runGo(ctx context.Context, stdout, stderr io.Writer, args ...string) error {
	if !haveGo() {
		return errNoGo
	}
	dir, err := os.MkdirTemp("", "omnebula-module-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	if err := os.CopyFS(dir, omnebula.Module); err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, stdout, stderr
	cmd.Env = append(cmd.Environ(), "GOWORK=off", "CGO_ENABLED=0", "GOFLAGS=-trimpath -buildvcs=false", "GOOS="+runtime.GOOS, "GOARCH="+runtime.GOARCH)
	return cmd.Run()
}

func haveGo() bool {
	_, err := exec.LookPath("go")
	return err == nil
}

// linkerFlags strip a program, and make one of Cluster API's report its version.
func linkerFlags(module, version string) string {
	if module != CoreModule {
		return "-s -w"
	}
	major, minor, _ := strings.Cut(strings.TrimPrefix(semver.MajorMinor(version), "v"), ".")
	return fmt.Sprintf("-s -w -X %[1]s.gitVersion=%[2]s -X %[1]s.gitMajor=%[3]s -X %[1]s.gitMinor=%[4]s", module+"/version", version, major, minor)
}
