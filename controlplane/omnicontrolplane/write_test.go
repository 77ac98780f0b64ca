package omnicontrolplane

import (
	"errors"
	"testing"

	"github.com/cosi-project/runtime/pkg/state"
	"github.com/cosi-project/runtime/pkg/state/impl/inmem"
	"github.com/cosi-project/runtime/pkg/state/impl/namespaced"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"

	"github.com/omnebula/omnebula/internal/omni"
	"github.com/omnebula/omnebula/internal/omnitemplate"
)

func TestTeardownSparesWhatHasChangedHands(t *testing.T) {
	for mark, want := range map[string]error{"ours": nil, "theirs": errNoLongerOurs, "": errNoLongerOurs} {
		remote := state.WrapCore(namespaced.NewState(inmem.Build))
		node := omnires.NewMachineSetNode("id", omnires.NewMachineSet("set"))
		node.Metadata().Labels().Set(omnitemplate.OwnerLabel, mark)
		if err := remote.Create(t.Context(), node); err != nil {
			t.Fatal(err)
		}
		outcome := teardown(t.Context(), remote, omnitemplate.Owner{Mark: "ours"}, node.Metadata())
		after, err := remote.Get(t.Context(), node.Metadata())
		if err != nil {
			t.Fatal(err)
		}
		if !errors.Is(outcome, want) || omni.TearingDown(after) != (want == nil) {
			t.Errorf("mark %q: got %v, and phase %s", mark, outcome, after.Metadata().Phase())
		}
	}
}
