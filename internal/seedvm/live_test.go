package seedvm

import (
	"context"
	"crypto/md5"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"testing"
	"time"

	"github.com/OpenNebula/one/src/oca/go/src/goca"
	. "github.com/onsi/gomega"

	"github.com/omnebula/omnebula/internal/connection"
	one "github.com/omnebula/omnebula/internal/opennebula"
	"github.com/omnebula/omnebula/internal/statedir"
)

// TestOnARealOpenNebula needs an oned on this machine, with dummy drivers, ONEGATE_ENDPOINT and a network named public. The agent runs here,
// from the VM's real context, and a relay stands in for OneGate.
func TestOnARealOpenNebula(t *testing.T) {
	settings := connection.Settings{Endpoint: os.Getenv("ONE_XMLRPC"), Credential: os.Getenv("ONE_AUTH")}
	if os.Getenv("ONE_DUMMY_DRIVERS") == "" {
		t.Skip("set ONE_XMLRPC, ONE_AUTH and ONE_DUMMY_DRIVERS=1")
	}
	g, folder, cluster, image := NewWithT(t), statedir.Folder(t.TempDir()), paperCluster(t.TempDir()), make([]byte, 1<<20)
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	session, err := one.Open(settings, one.DefaultTiming, func(...string) {})
	g.Expect(err).NotTo(HaveOccurred())
	defer session.Close()
	mux := http.NewServeMux()
	mux.HandleFunc("/linux.raw", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", strconv.Itoa(len(image)))
		_, _ = w.Write(image)
	})
	mux.Handle("/vm", relay{session, goca.NewDefaultClient(goca.OneConfig{Endpoint: settings.Endpoint, Token: settings.Credential})})
	server := httptest.NewServer(mux)
	defer server.Close()

	job := Job{Name: "contract", Documents: []json.RawMessage{[]byte(`{"kind":"Secret"}`)}, CertManager: noise(500 << 10)}
	newLauncher := func() *launcher {
		nothing := func(context.Context) error { return nil }
		return &launcher{
			folder: folder, reporter: &transcript{}, connection: settings, job: job, check: nothing, finish: nothing, poll: 5 * testPoll, grace: time.Second,
			settings: Settings{
				Image: server.URL + "/linux.raw", ImageChecksum: fmt.Sprintf("md5:%x", md5.Sum(image)), Network: "public",
				Programs: server.URL + "/$odd.tar.gz", SHA256: fmt.Sprintf("%064d", 0), Architecture: "amd64", VCPU: 1, MemoryMiB: 64, DiskMiB: 16,
			},
		}
	}
	defer func() {
		if l := newLauncher(); l.connect(t.Context()) == nil && l.record.ID != "" {
			g.Expect(l.remove(t.Context())).To(Succeed())
		}
	}()
	g.Expect(os.WriteFile(cluster.path("broken"), nil, 0o600)).To(Succeed())
	ended := make(chan error, 1)
	go func() { ended <- newLauncher().launch(ctx) }()

	var made record
	g.Eventually(ctx, func() *int {
		if len(ended) > 0 {
			t.Fatalf("the launch ended early: %v", <-ended)
		}
		made, _, _ = readRecord(folder)
		return made.VM
	}).ShouldNot(BeNil())
	details, err := session.ReadVMDetails(ctx, *made.VM)
	g.Expect(err).NotTo(HaveOccurred())
	variables := details.Template.Vector("CONTEXT").With("ONEGATE_ENDPOINT", server.URL).With("ONEGATE_TOKEN", "unchecked")
	agentEnded, dir := make(chan error, 1), t.TempDir()
	go func() {
		agentEnded <- Agent{Dir: dir, Variable: variables.Get, Workflow: cluster, Log: io.Discard, Poll: 5 * testPoll}.Run(ctx)
	}()
	defer func() { cancel(); g.Expect(<-agentEnded).To(Succeed()) }()
	g.Expect(<-ended).To(MatchError(ContainSubstring("Omni refuses the key")))

	g.Expect(os.WriteFile(cluster.path("ready"), nil, 0o600)).To(Succeed())
	g.Expect(newLauncher().launch(ctx)).To(Succeed())
	vm, attributes, err := session.ReadUserTemplate(ctx, *made.VM)
	g.Expect(vm.Phase(), err).To(Equal(one.Done))
	g.Expect(attributes.Get(stateAttribute)).To(Equal("RUNNING"))
	g.Expect(session.OwnImage(ctx, made.imageName())).To(BeNil())
}

// relay answers as OneGate does, with the calls that it makes.
type relay struct {
	session *one.Session
	rpc     *goca.Client
}

func (r relay) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	id, err := strconv.Atoi(request.Header.Get("X-ONEGATE-VMID"))
	if body, _ := io.ReadAll(request.Body); err == nil && len(body) > 0 {
		_, err = r.rpc.CallContext(request.Context(), "one.vm.update", id, string(body), 1)
	}
	var attributes one.Template
	if err == nil {
		_, attributes, err = r.session.ReadUserTemplate(request.Context(), id)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	shown := map[string]string{}
	for _, attribute := range attributes {
		shown[attribute.Name] = attribute.Value
	}
	_ = json.NewEncoder(w).Encode(map[string]map[string]map[string]string{"VM": {"USER_TEMPLATE": shown}})
}
