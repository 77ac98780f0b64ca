package guest_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/cosi-project/runtime/pkg/resource"

	"github.com/omnebula/omnebula/internal/sandbox/guest"
	"github.com/omnebula/omnebula/internal/sandbox/omni"
	"github.com/omnebula/omnebula/internal/sandbox/omni/omnitest"
)

var must = omnitest.Must

type rig struct {
	*testing.T
	omni     *omni.Server
	fleet    *guest.Fleet
	userData []byte
}

func newRig(t *testing.T, workloads omni.Workloads, sources ...guest.Source) *rig {
	t.Helper()
	server, err := omni.Start(t.Context(), omni.Options{Workloads: workloads, DisconnectAfter: 50 * time.Millisecond})
	must(t, err)
	t.Cleanup(server.Close)
	const brief = 20 * time.Millisecond
	fleet, err := guest.Start(t.Context(), guest.Options{Omni: server, Sources: sources, PollInterval: brief, StepDelay: brief, RejoinAfter: 10 * brief})
	must(t, err)
	t.Cleanup(fleet.Close)
	userData, err := guest.UserData(t.Context(), server)
	must(t, err)
	return &rig{T: t, omni: server, fleet: fleet, userData: userData}
}

func (r *rig) create(resources ...resource.Resource) {
	r.Helper()
	for _, res := range resources {
		must(r, r.omni.State().Create(r.Context(), res))
	}
}

func (r *rig) teardown(res resource.Resource) {
	r.Helper()
	_, err := r.omni.State().Teardown(r.Context(), res.Metadata())
	must(r, err)
}

func (r *rig) awaitGuest(name string, holds func(guest.Status) bool) (found guest.Status) {
	r.Helper()
	omnitest.Eventually(r, func() error {
		all := r.fleet.Status()
		for _, found = range all {
			if found.Name == name && holds(found) {
				return nil
			}
		}
		return fmt.Errorf("guest %s among %+v; poll error: %w", name, all, r.fleet.Err())
	})
	return found
}

func joined(s guest.Status) bool { return s.Joined }

func (r *rig) wantRefusal(name, cause string) {
	r.Helper()
	status := r.awaitGuest(name, func(s guest.Status) bool { return s.Refusal != "" })
	if status.Joined || !strings.Contains(status.Refusal, cause) {
		r.Errorf("got %+v, want a refusal that mentions %q", status, cause)
	}
}

func (r *rig) links() []string {
	r.Helper()
	inventory, err := r.omni.Inventory(r.Context())
	must(r, err)
	return inventory.Links
}
