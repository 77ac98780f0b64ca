package dist

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/omnebula/omnebula/internal/programs"
)

// Platform is a GOOS and a GOARCH.
type Platform struct{ OS, Arch string }

func (p Platform) String() string { return p.OS + "/" + p.Arch }

var host = Platform{runtime.GOOS, runtime.GOARCH}

// Program is a main package, and what the linker writes into it.
type Program struct {
	Name    programs.Built
	Package string
	// Stamps have the form importpath.name=value.
	Stamps []string
}

// Compiler writes a program for a platform to the file output.
type Compiler func(ctx context.Context, program Program, platform Platform, output string) error

// GoBuild compiles in the checkout. It overrides the settings by which one machine's output would differ from another's.
func GoBuild(ctx context.Context, program Program, platform Platform, output string) error {
	checkout, err := programs.Checkout()
	if err != nil {
		return err
	}
	ldflags := strings.Join(append([]string{"-s -w"}, program.Stamps...), " -X ")
	cmd := exec.CommandContext(ctx, "go", "build", "-ldflags", ldflags, "-o", output, program.Package)
	cmd.Dir = checkout
	cmd.Env = append(cmd.Environ(), "GOOS="+platform.OS, "GOARCH="+platform.Arch, "CGO_ENABLED=0", "GOFLAGS=-trimpath -buildvcs=false",
		"GOAMD64=v1", "GOARM64=v8.0", "GOEXPERIMENT=", "GOFIPS140=off", "GOWORK=off")
	if printed, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", errors.Join(ctx.Err(), err), printed)
	}
	return nil
}

// CopyFrom takes the host's programs from a folder that `make build` filled. They keep the version that they have.
func CopyFrom(dir string) Compiler {
	return func(_ context.Context, program Program, platform Platform, output string) error {
		if platform != host {
			return fmt.Errorf("%s has programs for %s only", dir, host)
		}
		return copyProgram(output, filepath.Join(dir, string(program.Name)))
	}
}

func copyProgram(to, from string) error {
	file, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o755)
	if err != nil {
		return err
	}
	return errors.Join(copyFile(file, from), file.Close())
}

func copyFile(to io.Writer, name string) error {
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	_, err = io.Copy(to, file)
	return errors.Join(err, file.Close())
}
