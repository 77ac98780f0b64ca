package omni_test

import (
	"context"
	"errors"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/cosi-project/runtime/pkg/state"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/omnebula/omnebula/internal/sandbox/omni"
	"github.com/omnebula/omnebula/internal/sandbox/omni/omnitest"
)

func TestRolesAndRevokedKeys(t *testing.T) {
	r := newRig(t, omni.Options{})
	key, err := r.server.NewServiceAccount("reader", omni.RoleReader)
	must(t, err)
	reader, cluster := omnitest.Connect(t, r.server.Endpoint(), key, r.server.CA()), omnitest.NewCluster("c")

	_, err = reader.List(t.Context(), cluster.Metadata())
	must(t, err)
	if err := reader.Create(t.Context(), cluster); !state.IsOwnerConflictError(err) || !strings.Contains(err.Error(), "insufficient role") {
		t.Errorf("a Reader's write: %v", err)
	}
	if err := r.client.Create(t.Context(), cluster, state.WithCreateOwner("OmniController")); !state.IsOwnerConflictError(err) {
		t.Errorf("a write as a controller: %v", err)
	}
	must(t, r.server.RevokeServiceAccountKey(key))
	if _, err := reader.Get(t.Context(), cluster.Metadata()); status.Code(err) != codes.Unauthenticated {
		t.Errorf("a read with a revoked key: %v", err)
	}
}

func TestOnlyCallsOverTheWireAreCounted(t *testing.T) {
	r := newRig(t, omni.Options{})
	r.boot(1)
	must(t, r.server.State().Create(t.Context(), omnitest.NewCluster("in-process")))
	r.create(omnitest.NewCluster("c"))
	_, err := r.client.List(t.Context(), omnitest.NewCluster("").Metadata())
	must(t, err)
	if calls := r.server.Calls(); !maps.Equal(calls, omni.Calls{"Create": 1, "List": 1}) || calls.Writes() != 1 || calls.Total() != 2 {
		t.Errorf("calls: %v", calls)
	}
}

func TestLostReplyStillTakesEffect(t *testing.T) {
	r := newRig(t, omni.Options{})
	r.server.LoseReplies("Create", 1)
	if err := r.client.Create(t.Context(), omnitest.NewCluster("c")); status.Code(err) != codes.Unavailable {
		t.Errorf("first call: %v", err)
	}
	if err := r.client.Create(t.Context(), omnitest.NewCluster("c")); !state.IsConflictError(err) {
		t.Errorf("second call: %v", err)
	}
}

func TestLastingFaults(t *testing.T) {
	r := newRig(t, omni.Options{})
	for faults, want := range map[omni.Faults]codes.Code{
		{Hang: true}:       codes.DeadlineExceeded,
		{Delay: time.Hour}: codes.DeadlineExceeded,
		{Down: true}:       codes.Unavailable,
	} {
		r.server.SetFaults(faults)
		timeout := time.Minute
		if want == codes.DeadlineExceeded {
			timeout = 100 * time.Millisecond
		}
		ctx, cancel := context.WithTimeout(t.Context(), timeout)
		if _, err := r.client.Get(ctx, omnitest.NewCluster("c").Metadata()); status.Code(err) != want {
			t.Errorf("with %+v: %v", faults, err)
		}
		cancel()
	}
	r.server.SetFaults(omni.Faults{})
	r.create(omnitest.NewCluster("c"))
}

func TestBrokenWatchResumesFromItsBookmark(t *testing.T) {
	r := newRig(t, omni.Options{})
	events := make(chan state.Event, 16)
	must(t, r.client.WatchKind(t.Context(), omnires.NewConfigPatch("").Metadata(), events))
	r.create(omnitest.NewPatch("c", "before", "machine: {}"))
	<-events

	r.server.BreakWatches()
	omnitest.Eventually(t, func() error {
		if r.server.Calls()["Watch"] < 2 {
			return errors.New("the client has not watched again")
		}
		return nil
	})
	r.create(omnitest.NewPatch("c", "after", "machine: {}"))
	if event := <-events; event.Type != state.Created || event.Resource.Metadata().ID() != "after" {
		t.Errorf("event: %+v", event)
	}
}
