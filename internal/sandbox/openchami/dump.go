package openchami

import (
	"maps"
	"slices"
)

// Dump is all that clients can change in the services, without times, for comparing before and after. No list is nil.
type Dump struct {
	Components  []Component `json:"components"`
	Groups      []Group     `json:"groups"`
	BootEntries []BootEntry `json:"bootEntries"`
	// Metadata has a line for each group and instance of the metadata servers: service, kind, name and content.
	Metadata []string `json:"metadata"`
}

// BootEntry is a configuration of boot-service, or a set of parameters in BSS.
type BootEntry struct {
	Stack Stack  `json:"stack"`
	Name  string `json:"name"`
	// UID, Labels, Groups and Priority exist only in boot-service.
	UID      string            `json:"uid,omitempty"`
	Labels   map[string]string `json:"labels,omitempty"`
	Groups   []string          `json:"groups,omitempty"`
	Priority int               `json:"priority,omitempty"`
	Hosts    []string          `json:"hosts,omitempty"`
	MACs     []string          `json:"macs,omitempty"`
	Kernel   string            `json:"kernel"`
	Initrd   string            `json:"initrd,omitempty"`
	Params   string            `json:"params,omitempty"`
}

// Dump returns the state of the services.
func (s *Server) Dump() Dump {
	defer s.lock()()
	components := each(keysOrAll(s.smd.components, nil), func(id string) Component {
		c := *s.smd.components[id]
		c.Enabled = new(*c.Enabled)
		return c
	})
	return Dump{Components: components, Groups: s.groups(), BootEntries: s.bootEntries(), Metadata: s.metadata.describe()}
}

// Groups returns SMD's groups. They and their members are sorted.
func (s *Server) Groups() []Group {
	defer s.lock()()
	return s.groups()
}

// BootEntries returns those of boot-service, then those of BSS. The site's own are among them.
func (s *Server) BootEntries() []BootEntry {
	defer s.lock()()
	return s.bootEntries()
}

func (s *Server) groups() []Group {
	return each(keysOrAll(s.smd.groups, nil), func(label string) Group {
		g := s.smd.groups[label].clone()
		slices.Sort(g.Members.IDs)
		return g
	})
}

func (s *Server) bootEntries() []BootEntry {
	entries := each(s.boot.configurations.list(), func(c *resource[bootSpec]) BootEntry {
		return BootEntry{
			Stack: BootService, Name: c.Metadata.Name, UID: c.Metadata.UID, Labels: maps.Clone(c.Metadata.Labels), Groups: slices.Clone(c.Spec.Groups),
			Priority: c.Spec.Priority, Hosts: slices.Clone(c.Spec.Hosts), MACs: slices.Clone(c.Spec.MACs), Kernel: c.Spec.Kernel, Initrd: c.Spec.Initrd, Params: c.Spec.Params,
		}
	})
	for _, name := range keysOrAll(s.bss, nil) {
		e := s.bss[name]
		entries = append(entries, BootEntry{Stack: BSS, Name: name, Hosts: slices.Clone(e.Hosts), MACs: slices.Clone(e.MACs), Kernel: e.Kernel, Initrd: e.Initrd, Params: e.Params})
	}
	return entries
}

func (m metadata) describe() []string {
	described := []string{}
	add := func(service Service, kind, name string, content []byte) {
		described = append(described, string(service)+" "+kind+" "+name+" "+string(content))
	}
	for _, g := range m.groups.items {
		add(Metadata, "group", g.Metadata.Name, encode(g.Spec))
	}
	for _, i := range m.instances.items {
		add(Metadata, "instance", i.Metadata.Name, encode(i.Spec))
	}
	for name, g := range m.cloudInitGroups {
		add(CloudInit, "group", name, encode(g))
	}
	for name, i := range m.cloudInitInstances {
		add(CloudInit, "instance", name, encode(i))
	}
	slices.Sort(described)
	return described
}
