package openchami

import (
	"context"
	"reflect"
	"slices"
	"strings"
	"time"
)

// Inventory is what one poll saw. It is shared, so nothing in it may be changed. Its lists are read one
// after the other: a decision about power or booting needs a fresh read.
type Inventory struct {
	// ReadAt is a time before the poll's first call.
	ReadAt time.Time
	// Nodes are sorted by xname, and Groups by label.
	Nodes  []Node
	Groups []Group

	nodes, groups map[string]int
	holders       map[holding]int
	entries       map[string][]BootEntry
}

type holding struct{ xname, exclusiveGroup string }

// Node finds a node by its xname.
func (i *Inventory) Node(xname string) (Node, bool) { return lookUp(i.Nodes, i.nodes, xname) }

// Group finds a group by its label.
func (i *Inventory) Group(label string) (Group, bool) { return lookUp(i.Groups, i.groups, label) }

// Holder finds the one group of an exclusive set that has the node.
func (i *Inventory) Holder(xname, exclusiveGroup string) (Group, bool) {
	return lookUp(i.Groups, i.holders, holding{xname, exclusiveGroup})
}

// BootEntries returns the entries that name the node by xname or MAC. Unlike those of BootStore.Find,
// they may name other nodes too, so they are not fit for Put or Delete.
func (i *Inventory) BootEntries(xname string) []BootEntry { return i.entries[xname] }

func lookUp[K comparable, V any](values []V, index map[K]int, key K) (V, bool) {
	at, ok := index[key]
	if !ok {
		return *new(V), false
	}
	return values[at], true
}

// readInventory costs four calls, whatever the size of the site.
func readInventory(ctx context.Context, smd service, boot bootLister) (*Inventory, error) {
	readAt := time.Now()
	// Groups come first, as the only one of SMD's lists that needs the token.
	groups, err := list[[]wireGroup](ctx, smd, "/groups")
	if err != nil {
		return nil, err
	}
	components, err := list[struct{ Components *[]component }](ctx, smd, "/State/Components?type=Node")
	if err != nil {
		return nil, err
	}
	if components.Components == nil {
		return nil, smd.strange()
	}
	nics, err := list[[]ethernetInterface](ctx, smd, "/Inventory/EthernetInterfaces")
	if err != nil {
		return nil, err
	}
	entries, err := boot.all(ctx)
	if err != nil {
		return nil, err
	}
	inventory := &Inventory{ReadAt: readAt}
	inventory.addNodes(*components.Components, nics, inventory.addGroups(groups))
	inventory.addEntries(entries)
	return inventory, nil
}

// addGroups returns the labels of each node's groups.
func (i *Inventory) addGroups(groups []wireGroup) map[string][]string {
	slices.SortFunc(groups, func(a, b wireGroup) int { return strings.Compare(a.Label, b.Label) })
	i.groups, i.holders = map[string]int{}, map[holding]int{}
	labels := map[string][]string{}
	for at, group := range groups {
		i.Groups, i.groups[group.Label] = append(i.Groups, group.group()), at
		for _, xname := range group.Members.IDs {
			labels[xname] = append(labels[xname], group.Label)
			if group.ExclusiveGroup != "" {
				i.holders[holding{xname, group.ExclusiveGroup}] = at
			}
		}
	}
	return labels
}

func (i *Inventory) addNodes(components []component, nics []ethernetInterface, labels map[string][]string) {
	nicsOf := map[string][]ethernetInterface{}
	for _, nic := range nics {
		nicsOf[nic.ComponentID] = append(nicsOf[nic.ComponentID], nic)
	}
	slices.SortFunc(components, func(a, b component) int { return strings.Compare(a.ID, b.ID) })
	i.nodes = make(map[string]int, len(components))
	for at, c := range components {
		i.Nodes, i.nodes[c.ID] = append(i.Nodes, newNode(c, nicsOf[c.ID], labels[c.ID])), at
	}
}

func (i *Inventory) addEntries(entries []BootEntry) {
	nodeOf := map[string]string{}
	for _, node := range i.Nodes {
		for _, nic := range node.Interfaces {
			nodeOf[nic.MAC] = node.XName
		}
	}
	i.entries = map[string][]BootEntry{}
	for _, entry := range entries {
		named := slices.Clone(entry.Hosts)
		for _, mac := range entry.MACs {
			if xname, ok := nodeOf[mac]; ok {
				named = append(named, xname)
			}
		}
		for _, xname := range sorted(named) {
			i.entries[xname] = append(i.entries[xname], entry)
		}
	}
}

// changedSubjects returns the xnames and group labels about which two inventories differ.
func changedSubjects(before, after *Inventory) []string {
	var subjects []string
	for _, node := range after.Nodes {
		earlier, _ := before.Node(node.XName)
		if !reflect.DeepEqual(earlier, node) || !slices.EqualFunc(before.entries[node.XName], after.entries[node.XName], sameBoot) {
			subjects = append(subjects, node.XName)
		}
	}
	for _, node := range before.Nodes {
		if _, ok := after.Node(node.XName); !ok {
			subjects = append(subjects, node.XName)
		}
	}
	for _, group := range slices.Concat(before.Groups, after.Groups) {
		earlier, _ := before.Group(group.Label)
		later, _ := after.Group(group.Label)
		if reflect.DeepEqual(earlier, later) {
			continue
		}
		subjects = append(subjects, group.Label)
		// A claim's tags say something about its node. A pool's members changed only if their labels did.
		if group.ExclusiveGroup != "" {
			subjects = append(subjects, group.Members...)
		}
	}
	return sorted(subjects)
}

// sameBoot ignores which other nodes share an entry.
func sameBoot(a, b BootEntry) bool {
	return a.Owner == b.Owner && a.Kernel == b.Kernel && a.Initrd == b.Initrd && a.Params == b.Params &&
		(a.Owner == "" || slices.Equal(a.MACs, b.MACs) && slices.Equal(a.Hosts, b.Hosts))
}
