package openchami

import (
	"net/netip"
	"slices"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/netboot"
	"github.com/omnebula/omnebula/internal/nodepool"
	chami "github.com/omnebula/omnebula/internal/openchami"
	"github.com/omnebula/omnebula/internal/progress"
)

// diskKernel can never be loaded. boot-service has no entry that means "boot from disk", and a node without an
// entry gets the site's. With this one iPXE gives up, and the firmware goes on to its next device.
const diskKernel = "http://boot-from-disk.invalid/"

// entryPlan is what makes a node's entries right.
type entryPlan struct {
	// foreign are other machines' entries. With any, nothing is to be changed.
	foreign []chami.BootEntry
	// duplicates are the machine's own entries beyond the first.
	duplicates []chami.BootEntry
	// put is to be written, unless it is nil.
	put *chami.BootEntry
	// displaced are the site's entries that put destroys.
	displaced []chami.BootEntry
}

// planEntries compares the entries that name a node, oldest first, with the wanted one.
func planEntries(found []chami.BootEntry, want chami.BootEntry, overwrites bool) entryPlan {
	if foreign := foreignEntries(found, want.Owner); len(foreign) > 0 {
		return entryPlan{foreign: foreign}
	}
	var plan entryPlan
	if own := chami.Owned(found, want.Owner); len(own) > 0 {
		want.ID, plan.duplicates = own[0].ID, own[1:]
		if contentOf(own[0]) == contentOf(want) && slices.Equal(slices.Sorted(slices.Values(own[0].MACs)), want.MACs) {
			return plan
		}
	}
	plan.put = &want
	if overwrites {
		plan.displaced = siteEntries(found)
	}
	return plan
}

func contentOf(entry chami.BootEntry) netboot.Entry {
	return netboot.Entry{Kernel: entry.Kernel, Initrd: entry.Initrd, Params: entry.Params}
}

func (h holding) entryFor(node chami.Node, content netboot.Entry) chami.BootEntry {
	return chami.BootEntry{
		Name: nodepool.Label(h.xname), Owner: h.mark, Hosts: []string{h.xname}, MACs: node.MACs(),
		Kernel: content.Kernel, Initrd: content.Initrd, Params: content.Params,
	}
}

func foreignEntries(entries []chami.BootEntry, mark string) []chami.BootEntry {
	return slices.DeleteFunc(slices.Clone(entries), func(entry chami.BootEntry) bool { return entry.Owner == "" || entry.Owner == mark })
}

func siteEntries(entries []chami.BootEntry) []chami.BootEntry {
	return slices.DeleteFunc(slices.Clone(entries), func(entry chami.BootEntry) bool { return entry.Owner != "" })
}

// bootInterfaces returns the MACs that the node may boot from. SMD marks none, but OpenCHAMI's DHCP server gives
// a lasting lease only to an interface with an address. The network may be empty.
func bootInterfaces(node chami.Node, network string) ([]string, error) {
	prefix, err := netip.ParsePrefix(network)
	anyNetwork := err != nil
	inNetwork := func(text string) bool {
		address, err := netip.ParseAddr(text)
		return err == nil && (anyNetwork || prefix.Contains(address))
	}
	var macs []string
	for _, nic := range node.Interfaces {
		if slices.ContainsFunc(nic.Addresses, inNetwork) {
			macs = append(macs, nic.MAC)
		}
	}
	switch {
	case len(macs) > 0:
		return macs, nil
	case anyNetwork:
		return node.MACs(), nil
	}
	return nil, progress.Waitf(infrav1.WrongBootInterfaceReason, "SMD gives node %s no address in spec.bootNetwork, %s", node.XName, network)
}
