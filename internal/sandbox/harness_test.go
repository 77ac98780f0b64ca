package sandbox_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/omnebula/omnebula/internal/programs"
	"github.com/omnebula/omnebula/internal/sandbox"
)

// user runs the built CLI on one folder, as a person would.
type user struct {
	*WithT
	program string
	dir     string
	environ []string
}

// newUser picks a folder whose name a shell or a URL could trip over.
func newUser(t *testing.T) *user {
	t.Helper()
	u := &user{WithT: NewWithT(t), dir: filepath.Join(t.TempDir(), "it's $my #1 box")}
	var err error
	u.program, err = programs.Find(programs.Omnebula)
	u.Expect(err).NotTo(HaveOccurred())
	u.environ = append(os.Environ(), sandbox.FolderVariable+"="+u.dir, "ONE_AUTH=")
	t.Cleanup(func() { _, _ = sandbox.Down(context.Background(), sandbox.Folder(u.dir)) })
	return u
}

func (u *user) exec(program string, args ...string) (string, error) {
	var stdout, stderr bytes.Buffer
	cmd := exec.Command(program, args...)
	cmd.Env, cmd.Stdout, cmd.Stderr = u.environ, &stdout, &stderr
	if err := cmd.Run(); err != nil {
		return "", fmt.Errorf("%w: %s", err, stderr.String())
	}
	return stdout.String() + stderr.String(), nil
}

// sandbox runs `omnebula sandbox`.
func (u *user) sandbox(args ...string) (string, error) {
	return u.exec(u.program, append([]string{"sandbox"}, args...)...)
}

// shell runs a script after the sandbox's exports.
func (u *user) shell(script string) (string, error) {
	return u.exec("sh", "-ec", `eval "$("$0" sandbox env)"; `+script, u.program)
}

func (u *user) refused(want string, args ...string) {
	_, err := u.sandbox(args...)
	u.ExpectWithOffset(1, err).To(MatchError(ContainSubstring(want)), "%q", args)
}

func (u *user) status() sandbox.Status {
	out, err := u.sandbox("status", "-o", "json")
	u.Expect(err).NotTo(HaveOccurred())
	u.Expect(out).NotTo(ContainSubstring("null"))
	var status sandbox.Status
	u.Expect(json.Unmarshal([]byte(out), &status)).To(Succeed())
	return status
}

func (u *user) client() *sandbox.Client {
	client, err := sandbox.Connect(sandbox.Folder(u.dir))
	u.Expect(err).NotTo(HaveOccurred())
	return client
}

// processes lists those whose command line names the folder, as that of the daemon and of each server does.
func (u *user) processes() []string {
	out, err := u.exec("ps", "-A", "-ww", "-o", "pid=", "-o", "args=")
	u.Expect(err).NotTo(HaveOccurred())
	var lines []string
	for line := range strings.Lines(out) {
		if strings.Contains(line, u.dir) {
			lines = append(lines, strings.TrimSpace(line))
		}
	}
	return lines
}

func (u *user) write(name, content string) {
	path := filepath.Join(u.dir, name)
	u.Expect(os.MkdirAll(filepath.Dir(path), 0o700)).To(Succeed())
	u.Expect(os.WriteFile(path, []byte(content), 0o600)).To(Succeed())
}
