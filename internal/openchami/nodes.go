package openchami

import (
	"context"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// Node is a node of SMD's inventory.
type Node struct {
	// XName is its location, such as x1000c0s0b0n0.
	XName         string
	Role, SubRole string
	// Arch is X86 or ARM. Discovery often leaves it empty.
	Arch string
	// State is what was last written to SMD, and not the live power state.
	State, Flag, SoftwareStatus string
	NID                         int
	Enabled, Locked             bool
	// Interfaces are sorted by MAC. SMD does not say which one boots.
	Interfaces []Interface
	// Groups holds the sorted labels of the node's groups.
	Groups []string
}

// Interface is a network interface of a node.
type Interface struct {
	// MAC is in lower case, with colons.
	MAC       string
	Addresses []string
}

// MACs returns the addresses of all of the node's interfaces.
func (n Node) MACs() []string {
	var macs []string
	for _, nic := range n.Interfaces {
		macs = append(macs, nic.MAC)
	}
	return macs
}

var cabinetPrefix = regexp.MustCompile(`^x\d+`)

// Cabinet returns the xname of the node's cabinet, such as x1000.
func (n Node) Cabinet() string { return cabinetPrefix.FindString(n.XName) }

type component struct {
	ID, Type, Role, SubRole, Arch, State, Flag, SoftwareStatus string
	NID                                                        int
	Enabled, Locked                                            bool
}

type ethernetInterface struct {
	MACAddress, ComponentID string
	IPAddresses             []struct{ IPAddress string }
}

func newNode(c component, nics []ethernetInterface, groups []string) Node {
	node := Node{
		XName: c.ID, Role: c.Role, SubRole: c.SubRole, Arch: c.Arch, State: c.State, Flag: c.Flag, SoftwareStatus: c.SoftwareStatus,
		NID: c.NID, Enabled: c.Enabled, Locked: c.Locked, Groups: sorted(groups),
	}
	for _, nic := range nics {
		if nic.ComponentID != c.ID || nic.MACAddress == "" {
			continue
		}
		var addresses []string
		for _, ip := range nic.IPAddresses {
			if ip.IPAddress != "" {
				addresses = append(addresses, ip.IPAddress)
			}
		}
		node.Interfaces = append(node.Interfaces, Interface{MAC: canonicalMAC(nic.MACAddress), Addresses: addresses})
	}
	slices.SortFunc(node.Interfaces, func(a, b Interface) int { return strings.Compare(a.MAC, b.MAC) })
	return node
}

func canonicalMAC(text string) string {
	if mac, err := net.ParseMAC(text); err == nil {
		return mac.String()
	}
	return strings.ToLower(text)
}

func sorted(values []string) []string { return slices.Compact(slices.Sorted(slices.Values(values))) }

// Node reads one node afresh, with its interfaces and groups.
func (s *Session) Node(ctx context.Context, xname string) (Node, error) {
	c, err := getNamed[component](ctx, s.smd, "/State/Components", xname)
	switch {
	case err != nil:
		return Node{}, err
	case c.ID == "":
		return Node{}, s.smd.strange()
	case c.Type != "Node":
		return Node{}, failure(NotFound, "SMD: %s is not a node but a %s", xname, quotable(c.Type))
	}
	nics, err := get[[]ethernetInterface](ctx, s.smd, "/Inventory/EthernetInterfaces?ComponentID="+url.QueryEscape(c.ID))
	if err != nil {
		return Node{}, err
	}
	membership, err := getNamed[struct{ GroupLabels []string }](ctx, s.smd, "/memberships", c.ID)
	if err != nil {
		return Node{}, err
	}
	return newNode(c, nics, membership.GroupLabels), nil
}
