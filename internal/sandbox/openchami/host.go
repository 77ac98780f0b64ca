package openchami

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
)

// Host is a node as it is now.
type Host struct {
	Node
	// Override is "None", "Pxe" or "Hdd", and OverrideEnabled "Disabled", "Once" or "Continuous".
	Override, OverrideEnabled string
	Boot                      Boot
}

// Boot is what the firmware found when a node last started.
type Boot struct {
	// Count is how often the node has started, its own reboots included.
	Count int
	// NetworkFirst is false if the node tries the network only for want of a system on its disk.
	NetworkFirst bool
	// Script is what the node's boot NIC was served. It is empty if the request failed.
	Script string
}

// EventKind says what was done to a node.
type EventKind string

// The values of EventKind.
const (
	PoweredOn    EventKind = "PoweredOn"
	PoweredOff   EventKind = "PoweredOff"
	Restarted    EventKind = "Restarted"
	OverrideSet  EventKind = "OverrideSet"
	BootOrderSet EventKind = "BootOrderSet"
	EntryWritten EventKind = "EntryWritten"
	EntryDeleted EventKind = "EntryDeleted"
)

// Event is a change of a node's power or boot settings from outside.
type Event struct {
	Kind EventKind `json:"kind"`
	// Detail is the request for a change of power, such as "redfish ForceOff"; the new setting; or the entry's name.
	Detail string `json:"detail"`
}

type host struct {
	Host
	events         []Event
	bmcUnreachable bool
	// sampledOn is the power state as power-control last saw it.
	sampledOn bool
}

func (h *host) log(kind EventKind, detail string) { h.events = append(h.events, Event{kind, detail}) }

func (s *Server) host(xname string) *host {
	h := s.hosts[xname]
	if h == nil {
		panic(fmt.Sprintf("the simulated site has no node %q", xname))
	}
	return h
}

// startUp plays the firmware, which uses up an override that was set for once.
func (s *Server) startUp(h *host) {
	h.On, h.Boot = true, Boot{Count: h.Boot.Count + 1, NetworkFirst: !h.DiskFirst, Script: s.script(h)}
	if h.OverrideEnabled != "Disabled" && h.Override != "None" {
		h.Boot.NetworkFirst = h.Override == "Pxe"
	}
	if h.OverrideEnabled == "Once" {
		h.Override, h.OverrideEnabled = "None", "Disabled"
	}
	s.copies.stale[h.Xname] = true
}

func (s *Server) script(h *host) string {
	if s.traffic.down[s.options.Stack] || h.BootNIC >= len(h.NICs) {
		return ""
	}
	mac := h.NICs[h.BootNIC].MAC
	if s.options.Stack == BootService {
		return s.bootScript(mac)
	}
	if reply := s.bssScript(mac, s.smd.owners[normalMAC(mac)]); reply.status == http.StatusOK {
		return string(reply.body)
	}
	return ""
}

func (s *Server) setPower(h *host, on bool, by string) {
	switch {
	case on && !h.On:
		h.log(PoweredOn, by)
		s.startUp(h)
	case !on && h.On:
		h.log(PoweredOff, by)
		h.On, s.copies.stale[h.Xname] = false, true
	}
}

func (s *Server) restart(h *host, by string) {
	h.log(Restarted, by)
	s.startUp(h)
}

// logEntry records a change of a boot entry with each node that the entry names.
func (s *Server) logEntry(kind EventKind, name string, xnames, macs []string) {
	named := slices.Clone(xnames)
	for _, mac := range macs {
		named = append(named, s.smd.owners[normalMAC(mac)])
	}
	slices.Sort(named)
	for _, xname := range slices.Compact(named) {
		if h := s.hosts[xname]; h != nil {
			h.log(kind, name)
		}
	}
}

// Host returns a node.
func (s *Server) Host(xname string) Host {
	defer s.lock()()
	return s.host(xname).Host
}

// Hosts returns all nodes, sorted by xname.
func (s *Server) Hosts() []Host {
	defer s.lock()()
	hosts := make([]Host, 0, len(s.hosts))
	for _, xname := range slices.Sorted(maps.Keys(s.hosts)) {
		hosts = append(hosts, s.hosts[xname].Host)
	}
	return hosts
}

// Events returns what was done to a node, oldest first.
func (s *Server) Events(xname string) []Event {
	defer s.lock()()
	return slices.Clone(s.host(xname).events)
}

// Script is what a node would be served if it started now.
func (s *Server) Script(xname string) string {
	defer s.lock()()
	return s.script(s.host(xname))
}

// SetPower presses a node's power button.
func (s *Server) SetPower(xname string, on bool) {
	defer s.lock()()
	s.setPower(s.host(xname), on, "by hand")
}

// Reboot is for a node's own system, which names the boot that it runs in. It is no Event.
func (s *Server) Reboot(xname string, bootCount int) {
	defer s.lock()()
	if h := s.host(xname); h.On && h.Boot.Count == bootCount {
		s.startUp(h)
	}
}

// SetBootNIC chooses the NIC that asks for the boot script. It swaps addresses with the former one, in SMD too,
// because the site's DHCP server answers only an interface that has an address there.
func (s *Server) SetBootNIC(xname string, index int) {
	defer s.lock()()
	h := s.host(xname)
	nics := slices.Clone(h.NICs)
	nics[index].IP, nics[h.BootNIC].IP = nics[h.BootNIC].IP, nics[index].IP
	h.NICs, h.BootNIC = nics, index
	s.discoverSystem(h.Node, s.smd.systems[xname].UUID)
}

// SetBMCUnreachable drops all requests about a node at its BMC, those of power-control too.
func (s *Server) SetBMCUnreachable(xname string, unreachable bool) {
	defer s.lock()()
	s.host(xname).bmcUnreachable = unreachable
}
