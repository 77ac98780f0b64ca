package sandbox_test

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/omnebula/omnebula/internal/sandbox"
)

func TestLifeCycle(t *testing.T) {
	u := newUser(t)
	u.write("notes.txt", "mine")

	t.Log("Of two simultaneous ups, one starts the sandbox and the other finds it.")
	var (
		ups     sync.WaitGroup
		outputs [2]string
		errs    [2]error
	)
	for i := range outputs {
		ups.Go(func() { outputs[i], errs[i] = u.sandbox("up", "--empty") })
	}
	ups.Wait()
	u.Expect(errs).To(HaveEach(Succeed()))
	u.Expect(outputs).To(ConsistOf(ContainSubstring("Ready after"), ContainSubstring("already up")))
	u.refused("was started with --empty", "up")

	t.Log("The exports lead a shell to the cluster, and are all that the template needs.")
	u.Expect(u.shell(`printf %s "$OMNEBULA_SANDBOX"`)).To(Equal(u.dir))
	u.Expect(u.shell("kubectl get namespaces")).To(And(ContainSubstring("default"), Not(ContainSubstring("capi-system"))))
	u.Expect(u.shell("clusterctl generate cluster c --infrastructure omnebula:v0.1.0 -n default")).To(ContainSubstring("auth: tenant:sandbox"))
	expectPrivate(u)

	t.Log("After a kill, the sandbox is reported gone, and up starts afresh.")
	first := u.processes()
	u.Expect(syscall.Kill(u.client().PID(), syscall.SIGKILL)).To(Succeed())
	u.Eventually(func() error { _, err := u.sandbox("status"); return err }, time.Minute).Should(MatchError(ContainSubstring("no sandbox is running")))
	u.Expect(u.sandbox("up", "--empty")).To(ContainSubstring("Ready after"))
	u.Expect(u.processes()).To(And(HaveLen(len(first)), Not(ContainElement(BeElementOf(first)))))
	u.Expect(first).To(ContainElements(ContainSubstring("sandbox daemon"), ContainSubstring("kube-apiserver")))

	t.Log("Down leaves no process, and only the user's files.")
	u.Expect(u.sandbox("down")).To(ContainSubstring("is down"))
	u.Expect(u.processes()).To(BeEmpty())
	u.Expect(os.ReadDir(u.dir)).To(ConsistOf(HaveField("Name()", "notes.txt")))
	u.Expect(u.sandbox("down")).To(ContainSubstring("no sandbox"))
}

func expectPrivate(u *user) {
	folder := sandbox.Folder(u.dir)
	u.Expect(os.Stat(folder.StateFile())).To(HaveField("Mode()", os.FileMode(0o600)))
	u.Expect(os.Stat(folder.Data())).To(HaveField("Mode()", os.ModeDir|0o700))
	data, err := os.ReadFile(folder.StateFile())
	u.Expect(err).NotTo(HaveOccurred())
	var state struct{ Address string }
	u.Expect(json.Unmarshal(data, &state)).To(Succeed())
	response, err := http.Post("http://"+state.Address+"/v1/env", "application/json", nil)
	u.Expect(err).NotTo(HaveOccurred())
	defer func() { _ = response.Body.Close() }()
	u.Expect(response).To(HaveHTTPStatus(http.StatusUnauthorized))
}

func TestWithoutASandbox(t *testing.T) {
	u := newUser(t)
	u.refused("omnebula sandbox up", "env")
	u.refused("omnebula sandbox up", "status")
	u.refused("omnebula sandbox up", "fault", "clear")
	u.refused("omnebula sandbox up", "daemon")
	u.refused("must look like http://", "up", "--opennebula-url", "localhost:2633")
	u.Expect(u.sandbox("down")).To(ContainSubstring("no sandbox"))
	u.Expect(u.dir).NotTo(BeAnExistingFile())
}

func TestFilesOfOthersAreLeftAlone(t *testing.T) {
	for name, c := range map[string]struct{ file, content, want string }{
		"another tool's state": {"sandbox.json", `{"kind": "Other"}`, "is not a sandbox's"},
		"a damaged state":      {"sandbox.json", `{"kind": "Omneb`, "is damaged"},
		"a later format":       {"sandbox.json", `{"kind": "OmnebulaSandbox", "version": 2, "pid": "7"}`, "format version 2"},
		"data without a state": {"sandbox.data/thesis.txt", "mine", "no sandbox.json says"},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			u.write(c.file, c.content)
			u.refused(c.want, "up", "--empty")
			_, _ = u.sandbox("down") // Whether it complains or finds nothing, it must remove nothing.
			u.Expect(os.ReadFile(filepath.Join(u.dir, c.file))).To(BeEquivalentTo(c.content))
		})
	}
}
