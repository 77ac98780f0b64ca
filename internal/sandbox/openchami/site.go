package openchami

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/google/uuid"
)

// What the site has set up for itself.
const (
	// ComputeGroup holds the nodes of Inventory.
	ComputeGroup = "compute"
	// SiteEntry names the boot entry of ComputeGroup. In BSS, which knows no groups, it is that of the role Compute.
	SiteEntry = "site-compute"
	// SiteKernel and SiteInitrd are what SiteEntry boots. They are not Talos, and nobody fetches them.
	SiteKernel = "http://images.site.invalid/compute/vmlinuz"
	SiteInitrd = "http://images.site.invalid/compute/initramfs.img"

	BMCUser     = "bmc-admin"
	BMCPassword = "sandbox-bmc-password"
)

// Node describes a node, and how discovery enters it in SMD.
type Node struct {
	Xname string
	NID   int
	Role  string
	// Arch is "X86", "ARM" or empty.
	Arch     string
	Disabled bool
	Groups   []string
	NICs     []NIC
	// BootNIC is the index of the NIC that asks for the boot script. boot-service assumes the last.
	BootNIC int
	// UUID is what SMBIOS and Redfish report. SMD has another, as after static discovery.
	UUID string
	// DiskFirst puts the disk ahead of the network in the boot order.
	DiskFirst bool
	On        bool
}

// NIC is a network interface.
type NIC struct{ MAC, IP string }

// Inventory returns n nodes that are off, in two cabinets by turns. Each boots from the second of its
// two NICs, and only that has an address.
func Inventory(n int) []Node {
	const slotsPerChassis, chassisPerCabinet = 64, 8
	nodes := make([]Node, n)
	for i := range nodes {
		place, nid := i/2, i+1
		chassis := place / slotsPerChassis
		nodes[i] = Node{
			Xname: fmt.Sprintf("x%dc%ds%db%dn0", 1000+i%2, chassis%chassisPerCabinet, place%slotsPerChassis, chassis/chassisPerCabinet),
			NID:   nid, Role: "Compute", Arch: "X86", Groups: []string{ComputeGroup}, BootNIC: 1,
			UUID: fmt.Sprintf("4c4c4544-0000-4000-8000-%012x", nid),
		}
		mac := fmt.Sprintf("02:c4:00:%02x:%02x:", nid>>8, nid&0xff)
		nodes[i].NICs = []NIC{{MAC: mac + "01"}, {MAC: mac + "02", IP: fmt.Sprintf("10.101.%d.%d", nid/250, nid%250+1)}}
	}
	return nodes
}

// AddNodes racks nodes, and discovers them.
func (s *Server) AddNodes(nodes ...Node) {
	defer s.lock()()
	for _, node := range nodes {
		if node.UUID == "" {
			node.UUID = uuid.NewString()
		}
		h := &host{Host: Host{Node: node, Override: "None", OverrideEnabled: "Disabled"}}
		s.hosts[node.Xname] = h
		s.discover(node)
		s.smd.components[node.Xname].Arch, s.smd.components[node.Xname].Flag = node.Arch, "OK"
		for _, label := range node.Groups {
			if s.smd.groups[label] == nil {
				s.smd.groups[label] = &Group{Label: label}
			}
			s.join(s.smd.groups[label], node.Xname)
		}
		if node.On {
			s.startUp(h)
		}
	}
}

func (s *Server) discover(node Node) {
	s.putComponent(Component{ID: node.Xname, Type: "Node", State: "On", Enabled: new(!node.Disabled), Role: cmp.Or(node.Role, "Compute"), NID: node.NID})
	s.discoverSystem(node, uuid.NewString())
}

func (s *Server) discoverSystem(node Node, inventedUUID string) {
	system := registeredSystem{URI: systemsPath + "/" + node.Xname, UUID: inventedUUID, Name: node.Xname, Actions: resetTypes}
	for i, nic := range node.NICs {
		system.Interfaces = append(system.Interfaces, registeredNIC{MAC: nic.MAC, IP: nic.IP, Description: fmt.Sprintf("nic%d", i+1)})
	}
	bmc := bmcOf(node.Xname)
	s.registerBMC(registration{ID: bmc, Type: "NodeBMC", FQDN: s.bmcAddress, User: BMCUser, Password: BMCPassword})
	s.registerSystem(bmc, node.Xname, system)
}

// Rediscover deletes and enters all nodes again, as a site's playbook does. The site refills its ordinary
// groups, and exclusive groups stay empty. Each node gets a new UUID in SMD, and loses its architecture.
func (s *Server) Rediscover() {
	defer s.lock()()
	for _, g := range s.smd.groups {
		if g.ExclusiveGroup != "" {
			s.setMembers(g, nil)
		}
	}
	for _, h := range s.hosts {
		s.discover(h.Node)
	}
}

// SetEnabled enables or disables a node in SMD.
func (s *Server) SetEnabled(xname string, enabled bool) {
	defer s.lock()()
	s.host(xname).Disabled = !enabled
	if c := s.smd.components[xname]; c != nil {
		c.Enabled = &enabled
	}
}

func (s *Server) addSiteEntries() {
	defer s.lock()()
	if !slices.ContainsFunc(s.options.Nodes, func(n Node) bool { return slices.Contains(n.Groups, ComputeGroup) }) {
		return
	}
	const params = "root=live:http://images.site.invalid/compute/rootfs ip=dhcp"
	s.boot.configurations.add(resourceMeta{Name: SiteEntry}, bootSpec{Groups: []string{ComputeGroup}, Kernel: SiteKernel, Initrd: SiteInitrd, Params: params, Priority: 100})
	s.bss["Compute"] = bssEntry{Hosts: []string{"Compute"}, Kernel: SiteKernel, Initrd: SiteInitrd, Params: params}
}
