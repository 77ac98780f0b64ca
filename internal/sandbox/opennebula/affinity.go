package opennebula

import (
	"slices"
	"strconv"
	"strings"
)

const (
	affined     = "AFFINED"
	antiAffined = "ANTI_AFFINED"
)

// permits reports whether the rules of the VM's group let it run on the host. They are strict.
func (c *cloud) permits(v *vm, h host) bool {
	g, ok := byTextID(&c.vmGroups, v.attributes.Vector("VMGROUP")["VMGROUP_ID"])
	if !ok {
		return true
	}
	id := strconv.Itoa(h.id)
	only, together := splitList(v.role.settings["HOST_AFFINED"]), c.hostsOfPeers(g, v, affined)
	return (len(only) == 0 || slices.Contains(only, id)) &&
		!slices.Contains(splitList(v.role.settings["HOST_ANTI_AFFINED"]), id) &&
		(len(together) == 0 || together[h.id]) &&
		!c.hostsOfPeers(g, v, antiAffined)[h.id]
}

// hostsOfPeers returns the hosts of the VMs that a policy ties to v, within its role or between roles.
func (c *cloud) hostsOfPeers(g *vmGroup, v *vm, policy string) map[int]bool {
	hosts := map[int]bool{}
	for _, r := range g.roles {
		if !g.ties(v.role, r, policy) {
			continue
		}
		for id := range r.vms {
			if peer := c.vms.byID[id]; peer != v && peer.state.occupiesHost() {
				hosts[peer.host.id] = true
			}
		}
	}
	return hosts
}

func (g *vmGroup) ties(a, b *role, policy string) bool {
	if a == b {
		return strings.EqualFold(a.settings["POLICY"], policy)
	}
	for _, rule := range g.attributes {
		names := splitList(rule.Value)
		if rule.Name == policy && slices.Contains(names, a.settings["NAME"]) && slices.Contains(names, b.settings["NAME"]) {
			return true
		}
	}
	return false
}
