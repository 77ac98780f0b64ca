package openchami

import (
	"slices"
	"time"
)

// copies tracks what the other services have copied from SMD and the BMCs.
type copies struct {
	// stale has the nodes that have changed since syncedAt, so that a large inventory is not copied whole.
	stale    map[string]bool
	syncedAt time.Time
	// groups are each node's, as the metadata servers know them.
	groups map[string][]string
}

func newCopies() copies { return copies{stale: map[string]bool{}, groups: map[string][]string{}} }

// Sync makes the services refresh their copies now.
func (s *Server) Sync() {
	defer s.lock()()
	s.sync()
}

func (s *Server) syncIfDue() {
	if interval := s.options.SyncInterval; interval == 0 || interval > 0 && s.now().Sub(s.copies.syncedAt) >= interval {
		s.sync()
	}
}

func (s *Server) sync() {
	s.copies.syncedAt = s.now()
	if len(s.copies.stale) == 0 {
		return
	}
	for xname := range s.copies.stale {
		s.copies.groups[xname] = slices.Clone(s.smd.memberships[xname])
		s.copyNode(xname)
		if h := s.hosts[xname]; h != nil {
			h.sampledOn = h.On
		}
	}
	s.copies.stale = map[string]bool{}
}

// copyNode takes the last NIC for the one that boots, skips most roles, undoes corrections, and never deletes.
func (s *Server) copyNode(xname string) {
	c := s.smd.components[xname]
	if c == nil || c.Role != "Compute" && c.Role != "Application" {
		return
	}
	node := bootNode{Xname: xname, NID: c.NID, Role: c.Role, Groups: s.copies.groups[xname]}
	if nics := s.smd.systems[xname].Interfaces; len(nics) > 0 {
		node.BootMAC = normalMAC(nics[len(nics)-1].MAC)
	}
	if existing := s.boot.nodes.items[s.boot.nodeUIDs[xname]]; existing != nil {
		s.boot.nodes.set(existing, node)
	} else {
		s.boot.nodes.add(resourceMeta{Name: xname}, node)
	}
}
