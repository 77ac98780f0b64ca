package seedvm

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/omnebula/omnebula/internal/connection"
	"github.com/omnebula/omnebula/internal/release"
	"github.com/omnebula/omnebula/internal/sandbox/linux"
	sim "github.com/omnebula/omnebula/internal/sandbox/opennebula"
	"github.com/omnebula/omnebula/internal/sandbox/opennebula/tap"
	"github.com/omnebula/omnebula/internal/statedir"
	"github.com/omnebula/omnebula/internal/up"
)

const (
	testPoll = 50 * time.Millisecond
	// The secrets are plain letters, so that no quoting can hide them from a search.
	testPassword = "correcthorsebattery"
	testKey      = "omniserviceaccountkey"
)

// TestMain lets the start script run this program as the agent.
func TestMain(m *testing.M) {
	if cluster := os.Getenv("SEEDVM_TEST_CLUSTER"); cluster != "" {
		agent := Agent{Dir: os.Args[len(os.Args)-1], Variable: os.Getenv, Workflow: paperCluster(cluster), Log: os.Stderr, Poll: testPoll}
		fmt.Fprintln(os.Stderr, agent.Run(context.Background()))
		os.Exit(1)
	}
	os.Exit(m.Run())
}

// paperCluster is a Workflow whose cluster is the file "made" in this folder, and that other files there steer.
type paperCluster string

func (p paperCluster) path(name string) string { return filepath.Join(string(p), name) }

func (p paperCluster) has(name string) bool {
	_, err := os.Stat(p.path(name))
	return err == nil
}

func (p paperCluster) Up(ctx context.Context, job Job, reporter up.Reporter) ([]byte, error) {
	reporter.Begin(up.PhaseProvision)
	if err := statedir.WriteFile(p.path("made"), job.Documents[0]); err != nil {
		return nil, err
	}
	for !p.has("ready") {
		reporter.Waiting("machines that sign in with " + testPassword)
		if p.has("broken") {
			return nil, fmt.Errorf("Omni refuses the key %s, as [a=b]", testKey)
		}
		if p.has("crash") {
			panic(testPassword)
		}
		if err := pause(ctx, testPoll); err != nil {
			return nil, err
		}
	}
	reporter.Begin(up.PhaseMove)
	return []byte("token: " + testKey), nil
}

func (p paperCluster) Abort(context.Context, Job, up.Reporter) error {
	if p.has("stuck") {
		return errors.New("a machine will not go")
	}
	return os.RemoveAll(p.path("made"))
}

// rig is a simulated OpenNebula whose Linux guests run the real start script and the real agent.
type rig struct {
	*WithT
	t        *testing.T
	cloud    *sim.Simulator
	tap      *tap.Tap
	url      string
	folder   statedir.Folder
	cluster  paperCluster
	settings Settings
	job      Job
	bundle   string
	archive  []byte
	shown    transcript
	finished int
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	return newSerialRig(t)
}

func newSerialRig(t *testing.T) *rig {
	if runtime.GOOS != "linux" {
		t.Skip("the simulated guests run on Linux only")
	}
	r := &rig{WithT: NewWithT(t), t: t, folder: statedir.Folder(t.TempDir()), cluster: paperCluster(t.TempDir())}
	r.SetDefaultEventuallyTimeout(2 * time.Minute)
	r.SetDefaultEventuallyPollingInterval(testPoll)
	mux := http.NewServeMux()
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	r.url, r.cloud = server.URL, sim.New(sim.Options{OneGateEndpoint: server.URL})
	var err error
	r.tap, err = tap.New(r.url + "/direct")
	r.Expect(err).NotTo(HaveOccurred())
	self, err := os.Executable()
	r.Expect(err).NotTo(HaveOccurred())
	r.archive = archiveOf(fmt.Sprintf("#!/bin/sh\nSEEDVM_TEST_CLUSTER='%s' exec '%s' \"$@\"\n", r.cluster, self))

	name := release.ArchiveName(release.DefaultVersion, "linux", "amd64")
	mux.Handle("/direct", r.cloud)
	mux.Handle("/RPC2", r.tap)
	mux.Handle("/vm", r.cloud.OneGate())
	mux.HandleFunc("/linux.qcow2", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("an image")) })
	mux.HandleFunc("/bundle.tar", func(w http.ResponseWriter, request *http.Request) { http.ServeFile(w, request, r.bundle) })
	mux.HandleFunc("/release/"+name, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(r.archive) })
	mux.HandleFunc("/release/checksums.txt", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintf(w, "%x  other.tar.gz\r\n%x  %s\r\n", sha256.Sum256(nil), sha256.Sum256(r.archive), name)
	})
	r.Expect(r.cloud.AddImage(linux.Image)).Error().NotTo(HaveOccurred())
	r.Expect(r.cloud.SetPassword(sim.TenantUser, testPassword)).To(Succeed())
	guests := linux.Start(linux.Options{Simulator: r.cloud, Endpoint: r.url + "/direct", ImageURL: r.url + "/linux.qcow2", Dir: filepath.Join(t.TempDir(), "it's $my box")})
	t.Cleanup(func() { r.Expect(guests.Close()).To(Succeed()) })

	r.settings = Settings{Image: linux.Image, Network: sim.PublicNetwork, Programs: r.url + "/release", Architecture: "amd64", VCPU: 1, MemoryMiB: 512, DiskMiB: 2048}
	r.job = Job{Namespace: "default", Name: "prod", Documents: []json.RawMessage{
		fmt.Appendf(nil, `{"kind":"Secret","stringData":{"auth":"tenant:%s","key":"%s"}}`, testPassword, testKey),
	}}
	return r
}

// archiveOf packs a release whose only program is a script.
func archiveOf(script string) []byte {
	var archive bytes.Buffer
	packer := gzip.NewWriter(&archive)
	files := tar.NewWriter(packer)
	_ = files.WriteHeader(&tar.Header{Name: "omnebula_linux/omnebula", Mode: 0o755, Size: int64(len(script))}) // A buffer takes everything.
	_, _ = files.Write([]byte(script))
	_, _ = files.Close(), packer.Close()
	return archive.Bytes()
}

// launcher is a new process, which knows only what is in the folder.
func (r *rig) launcher() *launcher {
	return &launcher{
		folder: r.folder, reporter: &r.shown, settings: r.settings, job: r.job, bundlePath: r.bundle, poll: testPoll, grace: 5 * testPoll,
		connection: connection.Settings{Endpoint: r.url + "/RPC2", Credential: sim.TenantUser + ":" + testPassword},
		check:      func(context.Context) error { return nil },
		finish:     func(context.Context) error { r.finished++; return nil },
	}
}

func (r *rig) launch() error { return r.run(r.launcher().launch) }

// abort has no manifests.
func (r *rig) abort() error {
	l := r.launcher()
	l.connection, l.job = connection.Settings{}, Job{}
	return r.run(l.abort)
}

func (r *rig) run(step func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(r.t.Context(), 2*time.Minute)
	defer cancel()
	return step(ctx)
}

// interrupt launches until a condition holds, and then ends the run as Ctrl-C or a time-out does.
func (r *rig) interrupt(how error, condition func() bool) error {
	ctx := &ending{Context: context.Background(), how: how, done: make(chan struct{})}
	ended := make(chan error, 1)
	go func() { ended <- r.launcher().launch(ctx) }()
	r.EventuallyWithOffset(1, func() bool { return len(ended) > 0 || condition() }).Should(BeTrue())
	close(ctx.done)
	err := <-ended
	r.ExpectWithOffset(1, condition()).To(BeTrue(), "the run ended early: %v", err)
	return err
}

// ending is a context whose deadline, too, passes when a test says so.
type ending struct {
	context.Context
	how  error
	done chan struct{}
}

func (e *ending) Done() <-chan struct{} { return e.done }

func (e *ending) Err() error {
	select {
	case <-e.done:
		return e.how
	default:
		return nil
	}
}

func (r *rig) set(name string) {
	r.Expect(os.WriteFile(r.cluster.path(name), nil, 0o600)).To(Succeed())
}

func (r *rig) unset(name string) { r.Expect(os.Remove(r.cluster.path(name))).To(Succeed()) }

func (r *rig) provisioning() bool { return r.shown.has("machines that sign in with REDACTED") }

func (r *rig) cutOff() bool { return r.tap.RepliesToLose() == 0 && r.shown.has("OpenNebula: ") }

// attribute is one of the first VM's.
func (r *rig) attribute(name string) string {
	vm, _ := r.cloud.VM(0)
	return vm.UserTemplate.Get(name)
}

func (r *rig) expectNothingLeft() {
	r.ExpectWithOffset(1, r.cloud.VMs()).To(BeEmpty())
	r.ExpectWithOffset(1, r.cloud.Images()).To(BeEmpty())
	r.Expect(Exists(r.folder)).To(BeFalse())
}

// transcript is what the user was shown.
type transcript struct {
	mu    sync.Mutex
	lines []string
}

func (t *transcript) Begin(phase up.Phase) { t.Note(string(phase)) }
func (t *transcript) Waiting(what string)  { t.Note(what) }
func (t *transcript) End(error)            {}

func (t *transcript) Note(text string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.lines = append(t.lines, text)
}

func (t *transcript) has(start string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.ContainsFunc(t.lines, func(line string) bool { return strings.HasPrefix(line, start) })
}
