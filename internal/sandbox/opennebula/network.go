package opennebula

import (
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/omnebula/omnebula/internal/sandbox/opennebula/template"
)

const (
	networkReady    = "1"
	networkDeleting = "3"
)

// network is a virtual network, or a reservation of addresses from one.
type network struct {
	object
	ranges []*addressRange
	// settings are the attributes, among them what guests learn through their context, such as GATEWAY.
	settings template.Vector
	// parent is nil unless the network is a reservation.
	parent *network
	// deleted is when its deletion was accepted.
	deleted time.Time
}

// lease takes the address that a NIC asks for, or any, and writes it into the NIC.
func (n *network) lease(h holder, nic template.Vector) (lease, error) {
	for _, r := range n.ranges {
		if !n.deleted.IsZero() {
			break
		}
		if l, ok := r.take(h, 1, nic); ok {
			maps.Copy(nic, r.addresses(l.index))
			nic["AR_ID"] = strconv.Itoa(r.id)
			if r.firstIPv6.IsValid() {
				nic["PREFIX_LENGTH"] = staticPrefixLength
			}
			return l, nil
		}
	}
	return lease{}, invalid("Cannot get IP/MAC lease from virtual network %d.", n.id)
}

func (n *network) used() (count int) {
	for _, r := range n.ranges {
		count += r.used()
	}
	return count
}

// holders returns the IDs of the objects of one kind that have an address.
func (n *network) holders(k kind) []int {
	var ids []int
	for _, r := range n.ranges {
		for _, h := range r.leases {
			if h.tag == k.tag && h != onHold {
				ids = append(ids, h.id)
			}
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

func (c *cloud) networkInfo(req *request) (any, error) {
	n, err := c.networks.get(req.number(1), req.caller, view)
	if err != nil {
		return nil, err
	}
	return c.networkXML(n, func(r *addressRange) string {
		var leases template.Template
		for _, index := range slices.Sorted(maps.Keys(r.leases)) {
			// Other users' leases are counted but not shown.
			if h := r.leases[index]; c.shows(h, req.caller) {
				entry := r.addresses(index)
				entry[h.tag] = strconv.Itoa(h.id)
				leases.Add("LEASE", entry)
			}
		}
		return r.definitionXML() + r.endXML() + field("USED_LEASES", r.used()) + element("LEASES", leases.XML())
	}), nil
}

func (c *cloud) shows(h holder, caller *user) bool {
	switch {
	case h == onHold:
		return true
	case h.tag == vmKind.tag:
		return c.vms.byID[h.id].allows(caller, view)
	case h.tag == routerKind.tag:
		return c.routers.byID[h.id].allows(caller, view)
	default:
		return c.networks.byID[h.id].allows(caller, view)
	}
}

func (c *cloud) networkPoolInfo(req *request) (any, error) {
	networks, err := c.networks.list(req, nil)
	return poolXML("VNET_POOL", networks, func(n *network) string {
		return c.networkXML(n, func(r *addressRange) string { return element("ALLOCATED") + r.definitionXML() })
	}), err
}

func (c *cloud) networkXML(n *network, rangeXML func(*addressRange) string) string {
	attributes := template.Vector{
		"BRIDGE": "br0", "BRIDGE_TYPE": "linux", "OUTER_VLAN_ID": "", "PHYDEV": "", "SECURITY_GROUPS": "0",
		"VLAN_ID": "", "VN_MAD": "dummy",
	}
	maps.Copy(attributes, n.settings)
	state, parent := networkReady, ""
	if !n.deleted.IsZero() {
		state = networkDeleting
	}
	if n.parent != nil {
		parent = strconv.Itoa(n.parent.id)
	}
	return element("VNET", n.identityXML(), n.lockXML(), n.permissionsXML(), idList("CLUSTERS", c.clusterIDs()),
		attributes.XML("BRIDGE", "BRIDGE_TYPE"), cdata("STATE", state), cdata("PREV_STATE", state),
		field("PARENT_NETWORK_ID", parent), element("TEMPLATE_ID"), attributes.XML("VN_MAD", "PHYDEV", "VLAN_ID", "OUTER_VLAN_ID"),
		field("VLAN_ID_AUTOMATIC", 0), field("OUTER_VLAN_ID_AUTOMATIC", 0), field("USED_LEASES", n.used()),
		idList("VROUTERS", n.holders(routerKind)), idList("UPDATED_VMS", n.holders(vmKind)),
		element("OUTDATED_VMS"), element("UPDATING_VMS"), element("ERROR_VMS"),
		element("TEMPLATE", attributes.XML(attributes.Keys()...)),
		poolXML("AR_POOL", n.ranges, func(r *addressRange) string { return element("AR", rangeXML(r)) }))
}
