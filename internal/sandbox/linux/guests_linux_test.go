package linux_test

import (
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/OpenNebula/one/src/oca/go/src/goca"
	. "github.com/onsi/gomega"

	"github.com/omnebula/omnebula/internal/sandbox/linux"
	"github.com/omnebula/omnebula/internal/sandbox/opennebula"
)

// daemonScript leaves a process behind whose parent has gone, in a session of its own and without environment.
const daemonScript = `#!/bin/sh
setsid env -i sh -c 'sleep 600 & echo $! >>"$0"' "$HOME/daemons" &
`

type rig struct {
	*WithT
	simulator *opennebula.Simulator
	one       *goca.Controller
	guests    *linux.Guests
	dir, url  string
}

func newRig(t *testing.T) *rig {
	r := &rig{WithT: NewWithT(t), dir: filepath.Join(t.TempDir(), "it's $my box")}
	r.SetDefaultEventuallyTimeout(time.Minute)
	mux := http.NewServeMux()
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	r.url, r.simulator = server.URL, opennebula.New(opennebula.Options{OneGateEndpoint: server.URL})
	mux.Handle("/RPC2", r.simulator)
	mux.Handle("/vm", r.simulator.OneGate())
	mux.HandleFunc("/files/", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "an image") })
	r.Expect(r.simulator.AddImage(linux.Image)).Error().NotTo(HaveOccurred())
	r.one = goca.NewController(goca.NewDefaultClient(goca.OneConfig{Endpoint: r.url + "/RPC2", Token: opennebula.TenantAuth}))
	r.guests = linux.Start(linux.Options{Simulator: r.simulator, Endpoint: r.url + "/RPC2", ImageURL: r.url + "/files/linux", Dir: r.dir})
	t.Cleanup(func() { r.Expect(r.guests.Close()).To(Succeed()) })
	return r
}

const sharedLinux = `IMAGE="linux", IMAGE_UNAME="oneadmin"`

func (r *rig) create(disk, context string) int {
	id, err := r.one.VMs().Create(fmt.Sprintf("CPU=1\nMEMORY=64\nDISK=[%s]\nCONTEXT=[%s]", disk, context), false)
	r.ExpectWithOffset(1, err).NotTo(HaveOccurred())
	return id
}

func startScript(text string) string {
	return fmt.Sprintf("START_SCRIPT_BASE64=%q", base64.StdEncoding.EncodeToString([]byte(text)))
}

func (r *rig) file(format string, id int) func() (string, error) {
	return func() (string, error) {
		data, err := os.ReadFile(filepath.Join(r.dir, fmt.Sprintf(format, id)))
		return string(data), err
	}
}

// daemon waits for the script's nth run, and returns the folder in /proc of what that left running.
func (r *rig) daemon(id, n int) string {
	var pids []string
	r.EventuallyWithOffset(1, func() []string {
		text, _ := r.file("%d/home/daemons", id)()
		pids = strings.Fields(text)
		return pids
	}).Should(HaveLen(n))
	r.ExpectWithOffset(1, "/proc/"+pids[n-1]).To(BeADirectory())
	return "/proc/" + pids[n-1]
}

func TestAScriptGetsItsContextAndNothingElse(t *testing.T) {
	t.Setenv("USERS_SECRET", "leaked")
	r := newRig(t)
	id := r.create(sharedLinux, `TOKEN="YES", TEXT="it's
`+"`two`"+` lines", `+startScript(`#!/bin/sh
echo "[$TEXT] [$USERS_SECRET] [$ONEGATE_ENDPOINT]" *
cp token.txt "$HOME"
exit 3`))
	r.Eventually(r.file("%d.log", id)).Should(Equal(
		"[it's\n`two` lines] [] [" + r.url + "] context.sh token.txt\nThe start script ended with status 3\n"))
	r.Expect(os.ReadDir(filepath.Join(r.dir, strconv.Itoa(id), "run"))).To(BeEmpty(), "the context disk goes")
	r.Expect(r.file("%d/home/token.txt", id)()).To(Equal(r.simulator.Domains()[0].Token + "\n"))
}

func TestAGuestsProcessesFollowItsVM(t *testing.T) {
	r := newRig(t)
	id, other := r.create(sharedLinux, startScript(daemonScript)), r.create(sharedLinux, startScript(daemonScript))
	vm, first, bystander := r.one.VM(id), r.daemon(id, 1), r.daemon(other, 1)

	r.Expect(vm.Reboot()).To(Succeed())
	second := r.daemon(id, 2)
	r.Expect(first).NotTo(BeADirectory())

	r.Expect(r.one.Client.CallContext(t.Context(), "one.vm.updateconf", id, `CONTEXT=[NEW="value"]`, 1)).Error().NotTo(HaveOccurred())
	third := r.daemon(id, 3)
	r.Expect(second).To(BeADirectory(), "a new context is no reboot")

	r.Expect(vm.Poweroff()).To(Succeed())
	r.Eventually(second).ShouldNot(BeADirectory())
	r.Eventually(third).ShouldNot(BeADirectory())

	r.Expect(vm.Resume()).To(Succeed())
	fourth := r.daemon(id, 4)
	r.Expect(vm.TerminateHard()).To(Succeed())
	r.Eventually(filepath.Join).WithArguments(r.dir, strconv.Itoa(id)).ShouldNot(BeADirectory())
	r.Expect(fourth).NotTo(BeADirectory())

	r.Expect(bystander).To(BeADirectory())
	r.Expect(r.guests.Close()).To(Succeed())
	r.Expect(bystander).NotTo(BeADirectory())
}

func TestOnlyLinuxImagesRunScripts(t *testing.T) {
	r := newRig(t)
	imported := func(name string) string {
		id, err := r.one.Images().Create(fmt.Sprintf("NAME=my-%s\nPATH=\"%s/files/%[1]s\"", name, r.url), 1)
		r.Expect(err).NotTo(HaveOccurred())
		return fmt.Sprintf("IMAGE_ID=%d", id)
	}
	r.create(`IMAGE_ID=0`, `START_SCRIPT="echo talos"`)
	r.create(imported("router"), `START_SCRIPT="echo router"`)
	r.create(sharedLinux, `USER_DATA="bm8gc2NyaXB0"`)
	last := r.create(imported("linux"), `START_SCRIPT="echo linux"`)

	r.Eventually(r.file("%d.log", last)).Should(HavePrefix("linux\n"))
	r.Expect(os.ReadDir(r.dir)).To(HaveEach(HaveField("Name()", HavePrefix(strconv.Itoa(last)))))
}
