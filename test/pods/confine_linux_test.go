package pods

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

const (
	// workVariable gives the confined test its folder.
	workVariable = "OMNEBULA_PODS_WORK"
	// firstHostID is the namespace's root as the host sees it: above the ranges of accounts, /etc/subuid and systemd-nspawn.
	firstHostID = 0x7000_0000
	// idCount covers the user 65532, as whom the pods run.
	idCount = 1 << 16
)

// folder holds all that the confined test reads and writes.
type folder string

func (f folder) path(elements ...string) string {
	return filepath.Join(string(f), filepath.Join(elements...))
}

func checkPrivilege() error {
	if os.Geteuid() != 0 {
		return fmt.Errorf("mapping %d user IDs into a namespace takes root: run `make test-pods AS_ROOT='sudo -E'`", idCount)
	}
	return nil
}

// newFolder keeps the logs of a failed test, and nothing else.
func newFolder(t *testing.T) folder {
	g := NewWithT(t)
	dir, err := os.MkdirTemp("", "omnebula-pods-")
	g.Expect(err).NotTo(HaveOccurred())
	work := folder(dir)
	t.Cleanup(func() {
		if t.Failed() {
			logs := dir + "-logs"
			g.Expect(os.Rename(work.path("logs"), logs)).To(Succeed())
			t.Logf("The logs are in %s", logs)
		}
		g.Expect(os.RemoveAll(dir)).To(Succeed())
	})
	for _, name := range []string{"bin", "config", "control-plane", "images", "logs", "manifests"} {
		g.Expect(os.Mkdir(work.path(name), 0o755)).To(Succeed())
	}
	return work
}

// copyProgram is needed as the namespace's root may not enter the folders that programs are in, such as a home.
func copyProgram(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer func() { _ = source.Close() }()
	target, err := os.OpenFile(to, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o755)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}

// runConfined hands the folder over, and runs the calling test again in namespaces of its own.
func runConfined(t *testing.T, work folder) {
	g := NewWithT(t)
	g.Expect(copyProgram("/proc/self/exe", work.path("bin", "pods.test"))).To(Succeed())
	g.Expect(filepath.WalkDir(string(work), func(path string, _ fs.DirEntry, err error) error {
		return errors.Join(err, os.Lchown(path, firstHostID, firstHostID))
	})).To(Succeed(), "this system does not offer the user IDs from %d on", firstHostID)

	cmd := exec.Command(work.path("bin", "pods.test"), "-test.v", "-test.run=^"+t.Name()+"$")
	if deadline, limited := t.Deadline(); limited {
		// It gives up first, which leaves time to tidy up.
		cmd.Args = append(cmd.Args, "-test.timeout="+(time.Until(deadline)*9/10).String())
	}
	cmd.Env = []string{workVariable + "=" + string(work), "PATH=" + work.path("bin") + ":/usr/bin:/bin", "TMPDIR=/run"}
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = string(work), os.Stdout, os.Stderr, confinement()

	// Linux sends the parent-death signal when the forking thread ends.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	g.Expect(cmd.Start()).To(Succeed(),
		"the test needs user, mount, PID and network namespaces (see the sysctl user.max_user_namespaces), and a TMPDIR open to all users")
	defer killOnInterrupt(cmd.Process)()
	if err := cmd.Wait(); err != nil {
		t.Fatalf("The confined test failed: %v", err)
	}
}

// killOnInterrupt lets an interrupted test still remove its folder.
func killOnInterrupt(process *os.Process) (stop func()) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, func() { _ = process.Kill() }) // The only error is that it has ended.
	return stop
}

func confinement() *syscall.SysProcAttr {
	ids := []syscall.SysProcIDMap{{ContainerID: 0, HostID: firstHostID, Size: idCount}}
	return &syscall.SysProcAttr{
		Cloneflags: syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS | syscall.CLONE_NEWPID |
			syscall.CLONE_NEWNET | syscall.CLONE_NEWIPC | syscall.CLONE_NEWUTS,
		UidMappings:                ids,
		GidMappings:                ids,
		GidMappingsEnableSetgroups: true,
		Credential:                 &syscall.Credential{Uid: 0, Gid: 0},
		Setpgid:                    true,
		Pdeathsig:                  syscall.SIGKILL,
	}
}

// requireConfinement comes before anything that would change a host.
func requireConfinement(g Gomega) {
	const why = workVariable + " is for the test's own use"
	g.Expect(os.Getpid()).To(Equal(1), why)
	g.Expect(os.ReadFile("/proc/self/uid_map")).To(MatchRegexp(`^\s*0\s+%d\s+%d\s*$`, firstHostID, idCount), why)
}

// mountOwnFolders covers the fixed places that containerd, CNI and the kubelet write to.
func mountOwnFolders(g Gomega) {
	const restricted = syscall.MS_NOSUID | syscall.MS_NODEV
	g.Expect(syscall.Mount("", "/", "", syscall.MS_REC|syscall.MS_PRIVATE, "")).To(Succeed(), "making the mounts private")
	g.Expect(syscall.Mount("proc", "/proc", "proc", restricted|syscall.MS_NOEXEC, "")).To(Succeed(), "mounting /proc")
	for _, dir := range []string{"/run", "/var/lib", "/var/log"} {
		g.Expect(syscall.Mount("tmpfs", dir, "tmpfs", 0, "mode=755")).To(Succeed(), "mounting %s", dir)
	}
}
