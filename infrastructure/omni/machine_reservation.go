package omni

import (
	"context"
	"fmt"
	"time"

	"github.com/cosi-project/runtime/pkg/resource"
	"github.com/cosi-project/runtime/pkg/state"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"
	ctrl "sigs.k8s.io/controller-runtime"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/omni"
	"github.com/omnebula/omnebula/internal/omnitemplate"
	"github.com/omnebula/omnebula/internal/ownership"
	"github.com/omnebula/omnebula/internal/progress"
)

// errLostRace follows a write that was based on labels which someone else has changed since.
var errLostRace = progress.Waitf(infrav1.NoFreeHostReason, "a host's labels have just changed in Omni; looking again").RetryAfter(200 * time.Millisecond)

func markOf(m *infrav1.OmniMachine) string { return ownership.Mark(m, m.Spec.OwnerID) }

func markOn(labels resource.Resource) string {
	mark, _ := labels.Metadata().Labels().Get(omnitemplate.OwnerLabel)
	return mark
}

func markedIDs(labels []resource.Resource, mark string) (ids []string) {
	for _, res := range labels {
		if markOn(res) == mark {
			ids = append(ids, res.Metadata().ID())
		}
	}
	return ids
}

// reserve puts the machine's mark on a host, unless the host's mark has changed since it was seen.
func reserve(ctx context.Context, session *omni.Session, m *infrav1.OmniMachine, h host) error {
	labels := omnires.NewMachineLabels(h.id)
	if cached := omni.Get[*omnires.MachineLabels](session, h.id); cached != nil {
		*labels.Metadata() = cached.Metadata().Copy()
	}
	if markOn(labels) != h.mark {
		return errLostRace
	}
	labels.Metadata().Labels().Set(omnitemplate.OwnerLabel, markOf(m))
	labels.Metadata().Annotations().Set(omnitemplate.ReservedForAnnotation, m.Namespace+"/"+m.Name)
	return swap(ctx, session, "reserving", labels)
}

// release takes the machine's mark off hosts. Their other labels stay.
func release(ctx context.Context, session *omni.Session, m *infrav1.OmniMachine, ids []string) error {
	for _, id := range ids {
		cached := omni.Get[*omnires.MachineLabels](session, id)
		if cached == nil || markOn(cached) != markOf(m) || omni.TearingDown(cached) {
			continue
		}
		if err := unmark(ctx, session, cached); err != nil {
			return err
		}
	}
	return nil
}

func unmark(ctx context.Context, session *omni.Session, marked resource.Resource) error {
	labels := marked.DeepCopy()
	labels.Metadata().Labels().Delete(omnitemplate.OwnerLabel)
	labels.Metadata().Annotations().Delete(omnitemplate.ReservedForAnnotation)
	return swap(ctx, session, "releasing", labels)
}

// swap writes a host's labels if Omni still has the version that they were copied from, or none for new ones.
func swap(ctx context.Context, session *omni.Session, purpose string, labels resource.Resource) error {
	basis := labels.Metadata().Copy()
	var err error
	if basis.Version().Equal(resource.VersionUndefined) {
		err = session.State.Create(ctx, labels)
	} else {
		err = session.State.Update(ctx, labels, state.WithExpectedPhase(resource.PhaseRunning))
	}
	switch {
	case err == nil:
		ctrl.LoggerFrom(ctx).Info("Changed a reservation", "change", purpose, "omniMachine", basis.ID())
		session.CatchUp(ctx, []*resource.Metadata{&basis})
		return nil
	case omni.IsStale(err):
		return errLostRace
	default:
		return fmt.Errorf("%s host %s in Omni: %s", purpose, basis.ID(), omni.Words(err))
	}
}
