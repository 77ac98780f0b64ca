package openchami

import (
	"context"
	"fmt"
	"slices"
	"time"

	ctrl "sigs.k8s.io/controller-runtime"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/nodepool"
	chami "github.com/omnebula/omnebula/internal/openchami"
	"github.com/omnebula/omnebula/internal/ownership"
	"github.com/omnebula/omnebula/internal/progress"
)

// holding is a machine's stored record of its node.
type holding struct {
	xname, mark string
	macs        []string
	// holder names the machine for people.
	holder string
	// started means that the node may have been turned on for the machine.
	started bool
}

func holdingOf(m *infrav1.OpenCHAMIMachine) holding {
	return holding{
		xname: string(m.Spec.Allocation.Xname), macs: m.Spec.Allocation.MACAddresses, mark: ownership.Mark(m, m.Spec.OwnerID),
		holder: fmt.Sprintf("OpenCHAMIMachine %s/%s", m.Namespace, m.Name), started: mayRun(m.Spec.Allocation.Stage),
	}
}

// isHardwareOf allows for a replaced card, but not for a replaced blade: an xname is only a place.
func (h holding) isHardwareOf(node chami.Node) bool {
	return slices.ContainsFunc(node.MACs(), func(mac string) bool { return slices.Contains(h.macs, mac) })
}

// asRecorded is the node as far as its boot entries may name it: by the recorded MACs and the present ones.
func (h holding) asRecorded(present []string) chami.Node {
	node := chami.Node{XName: h.xname}
	for _, mac := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(h.macs, present)))) {
		node.Interfaces = append(node.Interfaces, chami.Interface{MAC: mac})
	}
	return node
}

// lease is a machine's access to its node. Every change of power or boot goes through its method change.
type lease struct {
	holding
	session *chami.Session
	memory  *memory
	// serving means that the Machine's Node is ready, so the node still runs the machine's system.
	serving bool
}

func leaseOf(m *infrav1.OpenCHAMIMachine, session *chami.Session, mem *memory) lease {
	return lease{holding: holdingOf(m), session: session, memory: mem}
}

// change makes a call only if SMD has just shown the claim to be the machine's.
func (l lease) change(ctx context.Context, call func() error) error {
	if err := l.requireClaim(ctx); err != nil {
		return err
	}
	return call()
}

// wrote explains the outcome of a write, and remembers if the write may yet take effect.
func (l lease) wrote(action string, err error) error {
	if chami.KindOf(err) == chami.Unanswered {
		l.memory.unansweredAt = time.Now()
	}
	return explain(action+" of node "+l.xname, err)
}

// readClaim returns the node's claim, whoever has it, or nil.
func (l lease) readClaim(ctx context.Context) (*chami.Group, error) {
	claim, err := l.session.Group(ctx, nodepool.Label(l.xname))
	switch {
	case chami.KindOf(err) == chami.NotFound:
		return nil, nil
	case err != nil:
		return nil, explain("cannot check the claim on node "+l.xname, err)
	}
	l.memory.sawClaim = l.owns(&claim)
	l.memory.sawStart = l.memory.sawClaim && slices.Contains(claim.Tags, nodepool.StartedTag)
	return &claim, nil
}

func (l lease) requireClaim(ctx context.Context) error {
	claim, err := l.readClaim(ctx)
	if err == nil && !l.owns(claim) {
		err = l.lost(claim)
	}
	return err
}

func (l lease) owns(claim *chami.Group) bool { return claim != nil && nodepool.HeldBy(*claim, l.mark) }

func (l lease) lost(claim *chami.Group) error {
	state := "is gone from SMD"
	if claim != nil {
		state = fmt.Sprintf("is someone else's (%q)", claim.Description)
	}
	return progress.Waitf(infrav1.ClaimLostReason, "the group %s %s, so node %s is left alone; delete the Machine to replace it", nodepool.Label(l.xname), state, l.xname)
}

func (l lease) takenByOthers() error {
	return progress.Waitf(infrav1.ClaimLostReason, "node %s is in another group with the exclusiveGroup %q, so it is left alone; take it out of that group, or delete the Machine",
		l.xname, nodepool.ExclusiveGroup)
}

// create makes the claim, or finds that an earlier call did.
func (l lease) create(ctx context.Context) error {
	claim := nodepool.Claim(l.xname, l.mark, l.holder)
	if l.started {
		claim.Tags = append(claim.Tags, nodepool.StartedTag)
	}
	refusal := l.session.CreateGroup(ctx, claim)
	switch chami.KindOf(refusal) {
	case chami.Conflict:
		return l.requireClaim(ctx)
	case chami.Refused:
		if _, err := l.readNode(ctx); err != nil {
			return err
		}
	default:
	}
	return l.wrote("cannot create the claim", refusal)
}

func (l lease) readNode(ctx context.Context) (chami.Node, error) {
	node, err := l.session.Node(ctx, l.xname)
	switch {
	case chami.KindOf(err) == chami.NotFound, err == nil && len(node.Interfaces) == 0:
		return node, progress.Waitf(infrav1.NodeNotInInventoryReason, "SMD lacks node %s or its interfaces, as during a discovery; it stays claimed and is left alone", l.xname)
	case err != nil:
		return node, explain("cannot read node "+l.xname, err)
	case !l.isHardwareOf(node):
		return node, progress.Waitf(infrav1.NodeChangedReason, "node %s has none of the MAC addresses that it was claimed with (%s), so it is left alone; correct SMD, or delete the Machine",
			l.xname, progress.List(l.macs))
	}
	return node, nil
}

// confirm returns the node as it is now, once sure that it is the same hardware and still the machine's.
// It repairs what a discovery does to a claim.
func (l lease) confirm(ctx context.Context) (chami.Node, error) {
	claim, err := l.readClaim(ctx)
	if err != nil {
		return chami.Node{}, err
	}
	if claim != nil && !l.owns(claim) {
		return chami.Node{}, l.lost(claim)
	}
	node, err := l.readNode(ctx)
	switch {
	case err != nil:
		return node, err
	case claim == nil:
		return node, l.restore(ctx, node)
	case slices.Contains(claim.Members, l.xname):
		return node, nil
	}
	ctrl.LoggerFrom(ctx).Info("Putting the node back into its emptied claim", "xname", l.xname)
	err = l.session.AddMember(ctx, claim.Label, l.xname)
	if chami.KindOf(err) == chami.Conflict {
		return node, l.takenByOthers()
	}
	return node, explain("cannot put node "+l.xname+" back into its claim", err)
}

// restore makes a deleted claim anew if the boot entries, or the Node, show that nobody has had the node meanwhile.
func (l lease) restore(ctx context.Context, node chami.Node) error {
	entries, err := l.entries(ctx, node)
	if err != nil {
		return err
	}
	// A site that has also taken the node out of service wants it back.
	stillOurs := len(chami.Owned(entries, l.mark)) > 0 || l.serving && nodepool.Unfit(node) == nodepool.None
	if !stillOurs || len(foreignEntries(entries, l.mark)) > 0 {
		return l.lost(nil)
	}
	ctrl.LoggerFrom(ctx).Info("Restoring the node's deleted claim", "xname", l.xname)
	return l.create(ctx)
}

func (l lease) entries(ctx context.Context, node chami.Node) ([]chami.BootEntry, error) {
	entries, err := l.session.Boot().Find(ctx, node)
	return entries, explain("cannot read the boot entries of node "+l.xname, err)
}

// confirmFit is confirm for a node that is about to be started or reset.
func (l lease) confirmFit(ctx context.Context) (chami.Node, error) {
	node, err := l.confirm(ctx)
	if obstacle := nodepool.Unfit(node); err == nil && obstacle != nodepool.None {
		err = progress.Waitf(infrav1.NodeUnavailableReason, "node %s is %s, and is not started until that ends", l.xname, obstacle)
	}
	return node, err
}
