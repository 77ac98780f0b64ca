package opennebula

import "github.com/omnebula/omnebula/internal/sandbox/opennebula/template"

// VM is a snapshot of a virtual machine.
type VM struct {
	ID    int
	Name  string
	Owner string
	// State is the name that OpenNebula's tools show, such as PENDING, BOOT, RUNNING or POWEROFF.
	State string
	UUID  string
	// IPs are the IPv4 addresses, in the order of the NICs.
	IPs []string
	// Host is empty, and SystemDatastore 0, until the VM is placed.
	Host            string
	SystemDatastore int
	Locked          bool
	// Template holds the hardware and the CONTEXT.
	Template template.Template
	// UserTemplate holds all other attributes, such as LABELS, ERROR and SCHED_MESSAGE.
	UserTemplate template.Template
}

// VMs returns the VMs of all users that are not DONE, oldest first.
func (s *Simulator) VMs() []VM {
	c := s.lock()
	defer s.mu.Unlock()
	var live []VM
	for _, v := range c.vms.all() {
		if v.state != stateDone {
			live = append(live, v.snapshot())
		}
	}
	return live
}

// VM returns one VM, DONE or not, and whether it ever existed.
func (s *Simulator) VM(id int) (VM, bool) {
	c := s.lock()
	defer s.mu.Unlock()
	v, ok := c.vms.byID[id]
	if !ok {
		return VM{}, false
	}
	return v.snapshot(), true
}

// CreatedVMs counts the VMs that were ever created, DONE ones included.
func (s *Simulator) CreatedVMs() int {
	c := s.lock()
	defer s.mu.Unlock()
	return len(c.vms.byID)
}

// UsedLeases counts the addresses that VMs, routers and reservations hold, on all networks.
// Those held by ExhaustLeases do not count.
func (s *Simulator) UsedLeases() int {
	c := s.lock()
	defer s.mu.Unlock()
	used := 0
	for _, n := range c.networks.byID {
		for _, r := range n.ranges {
			used += len(r.leases)
		}
	}
	return used
}

func (v *vm) snapshot() VM {
	var ips []string
	for _, nic := range v.attributes.Vectors("NIC") {
		if ip := nic["IP"]; ip != "" {
			ips = append(ips, ip)
		}
	}
	return VM{
		ID: v.id, Name: v.name, Owner: v.owner.name, State: v.state.name, UUID: v.attributes.Vector("OS")["UUID"], IPs: ips,
		Host: v.host.Name, SystemDatastore: v.systemDatastore, Locked: v.lock != nil,
		Template: v.attributes.Clone(), UserTemplate: v.userAttributes.Clone(),
	}
}
