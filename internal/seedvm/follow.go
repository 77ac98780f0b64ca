package seedvm

import (
	"cmp"
	"context"
	"fmt"

	"github.com/OpenNebula/one/src/oca/go/src/goca/schemas/vm"

	one "github.com/omnebula/omnebula/internal/opennebula"
	"github.com/omnebula/omnebula/internal/up"
)

// look reads the record's VM, and checks its mark.
func (l *launcher) look(ctx context.Context) (seen sighting, err error) {
	id := *l.record.VM
	seen.vm, seen.attributes, err = l.session.ReadUserTemplate(ctx, id)
	if one.KindOf(err) == one.NotFound { // An administrator can purge VMs that are DONE.
		_, err = l.marked(ctx)
		return sighting{vm: one.VM{ID: id, State: one.State{Main: vm.Done}}}, err
	}
	if err == nil && seen.vm.Phase() != one.Done && !seen.vm.HasLabel(l.record.mark()) {
		err = fmt.Errorf("VM %d does not have the label %s, and is left alone: if it is this cluster's seed, put the label back", id, l.record.mark())
	}
	return seen, err
}

// follow gives the agent its key and the order, and shows its progress until the order has an outcome.
// sealedOrder is empty if the context is sure to hold it.
func (l *launcher) follow(ctx context.Context, sealedOrder string) (outcome, error) {
	noted := 0
	err := l.until(ctx, func() (string, error) {
		seen, err := l.look(ctx)
		if err != nil {
			return "", err
		}
		l.last, l.vmGone = judge(l.record, seen), seen.vm.Phase() == one.Done
		if l.last.Phase != "" && l.last.Outcome != moved {
			l.begin(up.Phase(fmt.Sprintf("%s: %s", l.last.State.working(), l.last.Phase)))
		}
		for ; noted < len(l.last.Notes); noted++ {
			l.reporter.Note(printable(l.last.Notes[noted]))
		}
		if l.last.Outcome != "" {
			return "", nil
		}
		waiting, err := l.instruct(ctx, seen, sealedOrder)
		return cmp.Or(waiting, l.last.Reason, "the agent's next report"), err
	})
	if err == nil && l.last.Outcome == failed {
		err = &Failure{State: l.last.State, Reason: l.last.Reason, Log: l.last.Log}
	}
	return l.last.Outcome, err
}

// instruct writes what the user template lacks. The key and the order go in one step, so that an agent never starts
// on an order that has been replaced.
func (l *launcher) instruct(ctx context.Context, seen sighting, sealedOrder string) (waiting string, err error) {
	offered := cmp.Or(l.record.Offer, seen.attributes.Get(offerAttribute))
	if offered == "" {
		return "", nil
	}
	if l.handover == "" {
		handover, refusal := handOver(l.record.Key, offered, l.record.PairingCode)
		if refusal != nil {
			return fmt.Sprintf("the agent's key; the one that the VM shows is refused, as %v", refusal), nil
		}
		if err := l.save(func(r *record) { r.Offer = offered }); err != nil {
			return "", err
		}
		l.handover = handover
	}
	wanted := one.Template{}.With(handoverAttribute, l.handover)
	if sealedOrder != "" {
		wanted = wanted.With(orderAttribute, sealedOrder)
	}
	for _, attribute := range wanted {
		if seen.attributes.Get(attribute.Name) != attribute.Value {
			return "", l.session.MergeIntoVM(ctx, seen.vm.ID, wanted)
		}
	}
	return "", nil
}
