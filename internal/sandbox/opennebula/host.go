package opennebula

import (
	"maps"
	"strconv"

	"github.com/omnebula/omnebula/internal/sandbox/opennebula/template"
)

// Host is a hypervisor.
type Host struct {
	Name      string
	ClusterID int
	// Attributes can be named in SCHED_REQUIREMENTS, as can ID, NAME, CLUSTER_ID and HYPERVISOR.
	Attributes map[string]string
}

type host struct {
	Host
	id int
}

// SetHosts replaces the hosts, and numbers them from 0. Networks and datastores are in all their clusters.
// VMs stay where they are.
func (s *Simulator) SetHosts(hosts ...Host) {
	c := s.lock()
	defer s.mu.Unlock()
	c.setHosts(hosts...)
}

func (c *cloud) setHosts(hosts ...Host) {
	c.hosts = nil
	for id, h := range hosts {
		h.Attributes = maps.Clone(h.Attributes)
		c.hosts = append(c.hosts, host{h, id})
	}
}

func (c *cloud) clusterIDs() []int {
	ids := map[int]bool{0: true}
	for _, h := range c.hosts {
		ids[h.ClusterID] = true
	}
	return sortedIDs(ids)
}

func (h host) facts() facts {
	known := facts{"ID": strconv.Itoa(h.id), "NAME": h.Name, "CLUSTER_ID": strconv.Itoa(h.ClusterID), "HYPERVISOR": "dummy"}
	maps.Copy(known, h.Attributes)
	return known
}

// hostPoolInfo shows ordinary users an empty list, and no error.
func (c *cloud) hostPoolInfo(req *request) (any, error) {
	const monitored = 2
	var visible []host
	if req.caller.admin() {
		visible = c.hosts
	}
	return poolXML("HOST_POOL", visible, func(h host) string {
		attributes := template.Vector(h.Attributes)
		return element("HOST", field("ID", h.id), cdata("NAME", h.Name), field("STATE", monitored), field("CLUSTER_ID", h.ClusterID),
			element("TEMPLATE", attributes.XML(attributes.Keys()...)))
	}), nil
}
