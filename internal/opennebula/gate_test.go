package opennebula

import (
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/omnebula/omnebula/internal/connection"
	sim "github.com/omnebula/omnebula/internal/sandbox/opennebula"
	"github.com/omnebula/omnebula/internal/sandbox/opennebula/tap"
)

func TestCallsUnderWayAreLimited(t *testing.T) {
	for name, c := range map[string]struct{ sessions, maxConcurrentCalls, want int }{
		"the least":              {1, 2, 1},
		"more than the default":  {1, 8, 7},
		"many to one OpenNebula": {6, 0, maxCallsPerRoute},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g := NewWithT(t)
			wire, err := tap.New(serve(t, sim.New(sim.Options{})))
			g.Expect(err).NotTo(HaveOccurred())
			endpoint := serve(t, wire)
			open := func(endpoint string) *Session {
				settings := connection.Settings{Endpoint: endpoint, Credential: sim.TenantAuth, MaxConcurrentCalls: c.maxConcurrentCalls}
				session, err := Open(settings, Timing{CallTimeout: time.Hour, BusyPoll: time.Hour, IdlePoll: time.Hour}, func(...string) {})
				g.Expect(err).NotTo(HaveOccurred())
				t.Cleanup(session.Close)
				g.Eventually(session.Inventory, time.Minute).ShouldNot(BeNil())
				return session
			}
			var sessions []*Session
			for range c.sessions {
				sessions = append(sessions, open(endpoint))
			}

			wire.Hang()
			defer wire.Clear()
			const callsEach = 12
			var callers sync.WaitGroup
			outcomes := make(chan error, c.sessions*callsEach)
			for _, session := range sessions {
				for range callsEach {
					callers.Go(func() {
						_, err := session.ReadVersion(t.Context())
						outcomes <- err
					})
				}
			}
			for range cap(outcomes) - c.want {
				g.Eventually(outcomes, time.Minute).Should(Receive(Equal(errBusy)))
			}
			g.Eventually(wire.Counts, time.Minute).Should(HaveKeyWithValue("one.system.version", c.want))
			g.Expect(open(serve(t, sim.New(sim.Options{}))).ReadVersion(t.Context())).To(Equal(sim.Version), "another OpenNebula is not held up")

			wire.Clear()
			callers.Wait()
			g.Expect(sessions[0].ReadVersion(t.Context())).To(Equal(sim.Version))
		})
	}
}
