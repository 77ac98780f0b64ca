package openchami

import (
	"context"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	sim "github.com/omnebula/omnebula/internal/sandbox/openchami"
	"github.com/omnebula/omnebula/internal/sandbox/openchami/openchamitest"
)

const first = "x1000c0s0b0n0"

var (
	brisk = Timing{CallTimeout: time.Minute, BusyPoll: 5 * time.Millisecond, IdlePoll: 20 * time.Millisecond}
	// onRequest polls only when a test asks.
	onRequest = Timing{CallTimeout: time.Minute, BusyPoll: time.Millisecond, IdlePoll: time.Hour}
)

func parallel(t *testing.T) *WithT {
	t.Parallel()
	g := NewWithT(t)
	g.SetDefaultEventuallyTimeout(time.Minute)
	return g
}

func simulated(t *testing.T, nodes int) (*sim.Server, Settings) {
	site := openchamitest.Start(t, sim.Options{Nodes: sim.Inventory(nodes)})
	return site, Settings{
		SMD: site.URL(), CA: string(site.CA()), Token: site.Token(),
		Boot: infrav1.OpenCHAMIBootEndpoint{Service: infrav1.OpenCHAMIBootService, URL: infrav1.OpenCHAMIURL(site.URL() + sim.BootServicePath)},
	}
}

// served returns settings in which the handler is every service.
func served(t *testing.T, handler http.HandlerFunc) Settings {
	server := httptest.NewTLSServer(handler)
	t.Cleanup(server.Close)
	return Settings{
		SMD: server.URL, Token: "the-token",
		CA:   string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})),
		Boot: infrav1.OpenCHAMIBootEndpoint{Service: infrav1.OpenCHAMIBootService, URL: infrav1.OpenCHAMIURL(server.URL)},
	}
}

func answer(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = w.Write([]byte(body))
	}
}

// unpolled returns a session that makes only the test's calls.
func unpolled(t *testing.T, settings Settings) *Session {
	s, err := newSession(settings, onRequest)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return s
}

// notices collects a session's subjects.
type notices struct {
	mu       sync.Mutex
	subjects []string
}

func (n *notices) all() []string {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Clone(n.subjects)
}

func polled(t *testing.T, settings Settings, timing Timing) (*Session, *notices) {
	n := &notices{}
	s, err := Open(settings, timing, func(subjects ...string) {
		n.mu.Lock()
		defer n.mu.Unlock()
		n.subjects = append(n.subjects, subjects...)
	})
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	t.Cleanup(s.Close)
	return s, n
}

func failWith(kind ErrorKind, text string) types.GomegaMatcher {
	return And(MatchError(ContainSubstring(text)), WithTransform(KindOf, Equal(kind)))
}

// readOnce returns the inventory without a poller.
func readOnce(ctx context.Context, settings Settings) (*Inventory, error) {
	s, err := newSession(settings, DefaultTiming)
	if err != nil {
		return nil, err
	}
	defer s.smd.transport.CloseIdleConnections()
	inventory, err := readInventory(ctx, s.smd, s.bootStore(s.boot))
	return inventory, s.advised(err)
}
