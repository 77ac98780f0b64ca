package linux

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
)

const (
	// initName is the name under which this program starts itself to be a guest's first process.
	initName   = "omnebula-linux-guest"
	systemPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
)

// contextService takes the names of context disks, one a line, and runs the start script of each in turn: in the disk's
// folder, with the context exported. The disk goes when the script returns, and what it left running stays.
const contextService = `
while read -r disk; do
	export MOUNT_DIR="$RUNTIME_DIR/$disk"
	(set -a && . "$MOUNT_DIR/context.sh" && cd "$MOUNT_DIR" && "$MOUNT_DIR.script") </dev/null
	status=$?
	rm -rf "$MOUNT_DIR" "$MOUNT_DIR.script"
	echo "The start script ended with status $status"
done`

// guest is the system in one VM.
type guest struct {
	dir  string
	boot int
	// applied is the context that this boot has last acted on.
	applied variables
	// init is nil until a script has been run in this boot. It ends, with all its descendants, when input is closed.
	init  *exec.Cmd
	input io.WriteCloser
}

func newGuest(o Options, id int) *guest {
	return &guest{dir: filepath.Join(o.Dir, strconv.Itoa(id))}
}

func (g *guest) path(name string) string { return filepath.Join(g.dir, name) }

// contextualize runs the start script once in each boot, and again whenever the context has changed.
func (g *guest) contextualize(v variables, token string) error {
	if maps.Equal(v, g.applied) {
		return nil
	}
	g.applied = v
	script, err := v.startScript()
	if len(script) == 0 {
		return err
	}
	if g.init == nil {
		if err := g.start(); err != nil {
			return err
		}
	}
	disk, err := os.MkdirTemp(g.path("run"), "mount.")
	if err != nil {
		return err
	}
	// A process that is forked while the script is open for writing would keep it from being run.
	syscall.ForkLock.RLock()
	err = os.WriteFile(disk+".script", script, 0o700)
	syscall.ForkLock.RUnlock()
	if err := errors.Join(err, v.writeDisk(disk, token)); err != nil {
		return err
	}
	_, err = fmt.Fprintln(g.input, filepath.Base(disk))
	return err
}

func (g *guest) start() error {
	if err := g.prepare(); err != nil {
		return err
	}
	log, err := os.OpenFile(g.dir+".log", os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer func() { _ = log.Close() }()
	cmd := &exec.Cmd{
		Path: "/proc/self/exe", Args: []string{initName, g.dir}, Dir: g.dir, Stdout: log, Stderr: log,
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
		Env: []string{
			"HOME=" + g.path("home"), "TMPDIR=" + g.path("tmp"), "RUNTIME_DIR=" + g.path("run"),
			"PATH=" + systemPath, "LC_ALL=C",
		},
	}
	input, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	g.init, g.input = cmd, input
	return nil
}

// prepare keeps the home folder of an earlier boot.
func (g *guest) prepare() error {
	errs := []error{os.RemoveAll(g.path("run")), os.RemoveAll(g.path("tmp"))}
	for _, name := range []string{"home", "tmp", "run"} {
		errs = append(errs, os.MkdirAll(g.path(name), 0o700))
	}
	return errors.Join(errs...)
}

// halt is a cut of the power: no process is asked first.
func (g *guest) halt() error {
	cmd := g.init
	g.init, g.applied = nil, nil
	if cmd == nil {
		return nil
	}
	return errors.Join(g.input.Close(), cmd.Wait())
}
