package openchami

import (
	"context"
	"slices"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/clustertalos"
	"github.com/omnebula/omnebula/internal/netboot"
	chami "github.com/omnebula/omnebula/internal/openchami"
	"github.com/omnebula/omnebula/internal/progress"
)

// networkEntry returns what the node boots in order to join.
func (r *machineReconciler) networkEntry(ctx context.Context, m *infrav1.OpenCHAMIMachine, o owners, l lease, node chami.Node, data []byte) (netboot.Entry, error) {
	input := netboot.Input{Boot: m.Spec.Boot, NodeArch: node.Arch, Data: data, BSS: l.session.Boot().Overwrites()}
	if m.Spec.Boot.Talos == nil {
		// Nothing else tells such a system which providerID its kubelet needs.
		input.Boot.KernelArgs = append(slices.Clone(input.Boot.KernelArgs), "omnebula.provider_id="+providerID(m))
		return netboot.Build(input)
	}
	version, err := clustertalos.Of(ctx, r.live, o.cluster)
	if err != nil {
		return netboot.Entry{}, err
	}
	input.ClusterVersion = version.Newest
	entry, err := netboot.Build(input)
	if err != nil {
		return netboot.Entry{}, err
	}
	return entry, netboot.Register(ctx, r.factory, input)
}

// writeEntry leaves the machine with exactly one entry, of this content.
func (r *machineReconciler) writeEntry(ctx context.Context, m *infrav1.OpenCHAMIMachine, l lease, node chami.Node, content netboot.Entry) error {
	store := l.session.Boot()
	found, err := l.entries(ctx, node)
	if err != nil {
		return err
	}
	plan := planEntries(found, l.entryFor(node, content), store.Overwrites())
	if len(plan.foreign) > 0 {
		return progress.Waitf(infrav1.ForeignBootEntryReason, "node %s has a boot entry of another machine, which may still run on it; delete that entry if it does not", l.xname)
	}
	if len(plan.duplicates) > 0 {
		return l.removeDuplicates(ctx, plan.duplicates)
	}
	if plan.put == nil {
		return nil
	}
	if err := r.rememberDisplaced(ctx, m, plan.displaced); err != nil {
		return err
	}
	return l.change(ctx, func() error { return l.wrote("cannot write the boot entry", store.Put(ctx, *plan.put)) })
}

// removeDuplicates always returns a wait, so that the entries are read again before the node depends on them.
func (l lease) removeDuplicates(ctx context.Context, duplicates []chami.BootEntry) error {
	remedy := "removed all but the first"
	for _, entry := range duplicates {
		if err := l.change(ctx, func() error { return l.session.Boot().Delete(ctx, entry) }); err != nil {
			remedy = "cannot remove one: " + err.Error()
			break
		}
	}
	return progress.Waitf(infrav1.DuplicateBootEntryReason, "node %s has %d boot entries of this machine, as after a lost reply; %s", l.xname, len(duplicates)+1, remedy)
}

// prove reads the script as the node would, since a boot service accepts entries that it then does not serve.
func (l lease) prove(ctx context.Context, node chami.Node, network string, want netboot.Entry) error {
	macs, err := bootInterfaces(node, network)
	if err != nil {
		return err
	}
	for _, mac := range macs {
		err := l.verify(ctx, mac, want)
		if progress.HasReason(err, infrav1.BootScriptHaltsReason) {
			if served := l.servedInterface(ctx, node, mac, want); served != "" {
				return progress.Waitf(infrav1.WrongBootInterfaceReason,
					"node %s may boot from %s, which gets a script that halts: the boot service knows the node only by %s, the last interface that SMD lists; "+
						"make the boot interface the last, or set spec.bootNetwork if it already is", l.xname, mac, served)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (l lease) verify(ctx context.Context, mac string, want netboot.Entry) error {
	script, err := l.session.Boot().Script(ctx, mac)
	if err != nil {
		return explain("cannot read the boot script of node "+l.xname, err)
	}
	return reworded(netboot.Verify(script, want), "node "+l.xname+", interface "+mac+": %s")
}

// servedInterface returns another interface of the node that does get the entry, or "".
func (l lease) servedInterface(ctx context.Context, node chami.Node, except string, want netboot.Entry) string {
	for _, mac := range node.MACs() {
		if mac != except && l.verify(ctx, mac, want) == nil {
			return mac
		}
	}
	return ""
}

// proveStoredEntry shows that a restart will not hand the node to another system, or halt it.
func (l lease) proveStoredEntry(ctx context.Context, node chami.Node, network string) error {
	entries, err := l.entries(ctx, node)
	if err != nil {
		return err
	}
	own := chami.Owned(entries, l.mark)
	if len(own) == 0 {
		return progress.Waitf(infrav1.BootScriptEmptyReason, "node %s has lost its boot entry", l.xname)
	}
	return l.prove(ctx, node, network, contentOf(own[0]))
}
