package omni_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cosi-project/runtime/pkg/resource"
	"github.com/google/uuid"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"

	"github.com/omnebula/omnebula/internal/sandbox/guest"
	"github.com/omnebula/omnebula/internal/sandbox/omni"
	"github.com/omnebula/omnebula/internal/sandbox/omni/omnitest"
)

var must = omnitest.Must

// rig is a simulator with guests, and a client that reaches it over the wire.
type rig struct {
	testing.TB
	server *omni.Server
	fleet  *guest.Fleet
	client *omnitest.Client
}

func newRig(t testing.TB, options omni.Options) *rig {
	t.Helper()
	server, err := omni.Start(t.Context(), options)
	must(t, err)
	t.Cleanup(server.Close)
	fleet, err := guest.Start(t.Context(), guest.Options{Omni: server, PollInterval: 10 * time.Millisecond, StepDelay: 20 * time.Millisecond, RejoinAfter: time.Hour})
	must(t, err)
	t.Cleanup(fleet.Close)
	return &rig{TB: t, server: server, fleet: fleet, client: omnitest.Connect(t, server.Endpoint(), server.ServiceAccountKey(), server.CA())}
}

func (r *rig) create(resources ...resource.Resource) {
	r.Helper()
	for _, res := range resources {
		must(r, r.client.Create(r.Context(), res))
	}
}

func (r *rig) teardown(res resource.Resource) {
	r.Helper()
	_, err := r.client.Teardown(r.Context(), res.Metadata())
	must(r, err)
}

// boot returns the sorted IDs of n new machines, once Omni knows them.
func (r *rig) boot(n int) (ids []string) {
	r.Helper()
	userData, err := guest.UserData(r.Context(), r.server)
	must(r, err)
	for range n {
		id := uuid.NewString()
		r.fleet.Boot(id, "host-"+id[:8], userData)
		ids = append(ids, id)
	}
	for _, id := range ids {
		omnitest.Await[*omnires.MachineStatus](r, r.server.State(), id)
	}
	slices.Sort(ids)
	return ids
}

// startCluster makes the cluster "c" without waiting for it.
func (r *rig) startCluster(controlPlanes, workers int, patches ...resource.Resource) (controlPlaneIDs, workerIDs []string) {
	r.Helper()
	r.create(omnitest.NewCluster("c"), omnitest.NewControlPlane("c"), omnitest.NewWorkers("c"))
	r.create(append(patches, omnitest.NewPatch("c", "trust", guest.TrustDocument(r.server.CA())))...)
	controlPlaneIDs, workerIDs = r.boot(controlPlanes), r.boot(workers)
	for _, id := range controlPlaneIDs {
		r.create(controlPlaneNode(id))
	}
	for _, id := range workerIDs {
		r.create(workerNode(id))
	}
	return controlPlaneIDs, workerIDs
}

func (r *rig) readyCluster(controlPlanes, workers int) (controlPlaneIDs, workerIDs []string) {
	r.Helper()
	controlPlaneIDs, workerIDs = r.startCluster(controlPlanes, workers)
	r.awaitReady(controlPlanes + workers)
	return controlPlaneIDs, workerIDs
}

func (r *rig) awaitReady(machines int) {
	r.Helper()
	omnitest.Await(r, r.client, "c", func(s *omnires.ClusterStatus) bool {
		return s.TypedSpec().Value.Ready && int(s.TypedSpec().Value.Machines.Total) == machines
	})
}

func controlPlaneNode(id string) *omnires.MachineSetNode {
	return omnires.NewMachineSetNode(id, omnitest.NewControlPlane("c"))
}

func workerNode(id string) *omnires.MachineSetNode {
	return omnires.NewMachineSetNode(id, omnitest.NewWorkers("c"))
}

func (r *rig) inventory() omni.Inventory {
	r.Helper()
	inventory, err := r.server.Inventory(r.Context())
	must(r, err)
	return inventory
}

// settle waits for several controller passes, so that what Omni was about to begin has begun.
func (r *rig) settle() {
	r.Helper()
	for range 3 {
		patch := omnitest.NewPatch("unrelated", uuid.NewString(), "machine: {}")
		r.create(patch)
		r.teardown(patch)
		omnitest.AwaitGone[*omnires.ConfigPatch](r, r.client, patch.Metadata().ID())
	}
}

func (r *rig) leaving() (ids []string) {
	for _, machine := range r.inventory().Machines {
		if machine.Leaving {
			ids = append(ids, machine.ID)
		}
	}
	return ids
}

func wantRefusal(t testing.TB, err error, cause string) {
	t.Helper()
	if text := fmt.Sprint(err); !strings.Contains(text, "code = InvalidArgument desc = failed to validate: ") || !strings.Contains(text, cause) {
		t.Errorf("got %v, want a validation refusal that mentions %q", err, cause)
	}
}
