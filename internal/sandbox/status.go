package sandbox

import (
	"github.com/omnebula/omnebula/internal/sandbox/guest"
	"github.com/omnebula/omnebula/internal/sandbox/omni"
	"github.com/omnebula/omnebula/internal/sandbox/openchami"
	"github.com/omnebula/omnebula/internal/sandbox/opennebula/tap"
)

// Status is what the back ends hold, and what the providers asked of them. No list or map is nil.
type Status struct {
	// VMs are those that are not DONE. Of a real OpenNebula, they are all that the user owns.
	VMs []VM `json:"vms"`
	// VMsCreated counts all VMs that there ever were in the simulator.
	VMsCreated int `json:"vmsCreated"`
	// Leases counts the addresses that VMs, routers and reservations hold. Of a real OpenNebula, it counts those of VMs.
	Leases int `json:"leases"`
	Objects

	OmniClusters []omni.ClusterInfo `json:"omniClusters"`
	OmniMachines []omni.MachineInfo `json:"omniMachines"`
	OmniPatches  []omni.PatchInfo   `json:"omniPatches"`
	// OmniLinks are the IDs of the machines that have a Link.
	OmniLinks []string `json:"omniLinks"`

	// Nodes are the bare metal, sorted by xname.
	Nodes []MetalNode `json:"nodes"`
	// BootEntries are those of Inventory.
	BootEntries []openchami.BootEntry `json:"bootEntries"`
	// Inventory is all that clients can change in OpenCHAMI. It holds no times, so it can be compared with an earlier one.
	Inventory openchami.Dump `json:"inventory"`

	// Claims are the hosts that OmniMachines have reserved, and the nodes in exclusive groups of SMD.
	Claims []Claim `json:"claims"`

	// Guests are the simulated Talos systems, with the reason if one refuses to join.
	Guests []guest.Status `json:"guests"`

	// Calls leaves out those of the guests, of Omni's Kubernetes proxy and of the sandbox itself.
	Calls Calls `json:"calls"`
	// Writes counts those of Calls that asked for a change.
	Writes Writes `json:"writes"`

	// Faults names what has been injected since the last clearing and would be undone by the next.
	Faults []string `json:"faults"`
	// RepliesToLose is how many calls LoseOpenNebulaReplies and LoseOpenCHAMIReplies still wait for.
	RepliesToLose int `json:"repliesToLose"`
}

// VM is a virtual machine.
type VM struct {
	ID   int    `json:"id"`
	Name string `json:"name"`
	// State is as OpenNebula's tools show it, such as PENDING or RUNNING.
	State string `json:"state"`
	// UUID is the machine's ID in Omni.
	UUID   string   `json:"uuid"`
	IPs    []string `json:"ips"`
	Labels []string `json:"labels"`
	// Host is empty until the VM is placed.
	Host string `json:"host"`
	// Router is set for the VMs of a virtual router.
	Router bool `json:"router"`
}

// MetalNode is a node of the simulated OpenCHAMI. Its entry in Status.Guests, named by the xname, says what it runs.
type MetalNode struct {
	Xname string `json:"xname"`
	// UUID is the machine's ID in Omni. SMD shows another.
	UUID string `json:"uuid"`
	// MAC is that of the NIC that boots.
	MAC string `json:"mac"`
	// Power is "on" or "off".
	Power string `json:"power"`
	// BootOverride is the BMC's, such as "Pxe Once", or empty.
	BootOverride string `json:"bootOverride"`
	// Boots counts its starts, its own reboots included.
	Boots int `json:"boots"`
	// Events are the changes of its power and boot settings, oldest first.
	Events []openchami.Event `json:"events"`
}

// Objects are what the user has made in OpenNebula since the sandbox started, besides VMs. Each list starts with the oldest.
type Objects struct {
	Routers      []Object `json:"routers"`
	Reservations []Object `json:"reservations"`
	VMGroups     []Object `json:"vmGroups"`
	Images       []Object `json:"images"`
	Templates    []Object `json:"templates"`
	// Documents is empty for a real OpenNebula, which lists them only by type.
	Documents []Object `json:"documents"`
}

// Object is one of Objects. A real OpenNebula's has only an ID and a name.
type Object struct {
	ID   int    `json:"id"`
	Name string `json:"name"`
	// State is an image's: LOCKED while it is copied, then READY, USED or ERROR.
	State string `json:"state,omitempty"`
	// VMs are the IDs of a router's VMs, a group's members or an image's users.
	VMs []int `json:"vms,omitempty"`
	// IPs are a router's floating addresses, or a reservation's addresses.
	IPs []string `json:"ips,omitempty"`
}

// Calls counts calls by back end and method.
type Calls struct {
	OpenNebula tap.Counts      `json:"opennebula"`
	Omni       omni.Calls      `json:"omni"`
	OpenCHAMI  openchami.Calls `json:"openchami"`
}

// Writes counts calls by back end.
type Writes struct {
	OpenNebula int `json:"opennebula"`
	Omni       int `json:"omni"`
	OpenCHAMI  int `json:"openchami"`
}
