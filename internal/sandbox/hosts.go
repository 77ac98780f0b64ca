package sandbox

import (
	"context"
	"fmt"

	"github.com/google/uuid"
)

// A sandbox starts with a machine class for each role, which matches the hosts that have it as their RoleLabel.
const (
	RoleLabel        = "role"
	ControlPlaneRole = "control-plane"
	WorkerRole       = "worker"
)

// Roles lists the roles.
var Roles = []string{ControlPlaneRole, WorkerRole}

const hostsPerRole = 3

// Host is a simulated machine that belongs to no provider, and registers itself in Omni.
type Host struct {
	Name   string            `json:"name"`
	Labels map[string]string `json:"labels,omitempty"`
}

// ID is the host's ID in Omni. It depends on the name alone.
func (h Host) ID() string { return uuid.NewSHA1(uuid.NameSpaceDNS, []byte(h.Name)).String() }

// DefaultHosts are those of a role that the sandbox's variables name. None is registered until it is added.
func DefaultHosts(role string) []Host {
	hosts := make([]Host, hostsPerRole)
	for i := range hosts {
		hosts[i] = Host{Name: fmt.Sprintf("%s-%d", role, i+1), Labels: map[string]string{RoleLabel: role}}
	}
	return hosts
}

// Class is a machine class in Omni.
type Class struct {
	Name string `json:"name"`
	// Match are label selectors, of which a host must meet one.
	Match []string `json:"match,omitempty"`
	// Provider, instead, names who would provision the class's machines for Omni.
	Provider string `json:"provider,omitempty"`
}

// Claim is a host that an OmniMachine has reserved, or a node in an exclusive group of SMD.
type Claim struct {
	// Host is its ID in Omni, or the xname.
	Host string `json:"host"`
	// For is the OmniMachine, as namespace/name, or the description of the group.
	For string `json:"for"`
}

// The calls that change hosts and classes.
const (
	AddHostsCall    Call[[]Host, None] = "hosts/add"
	RemoveHostsCall Call[[]Host, None] = "hosts/remove"
	SetClassCall    Call[Class, None]  = "classes/set"
)

// AddHosts boots hosts, and returns once Omni has them. A host that is there already gets the labels.
func (c *Client) AddHosts(ctx context.Context, hosts ...Host) error {
	_, err := call(ctx, c, AddHostsCall, hosts)
	return err
}

// RemoveHosts destroys hosts, and returns once Omni has unregistered them.
func (c *Client) RemoveHosts(ctx context.Context, hosts ...Host) error {
	_, err := call(ctx, c, RemoveHostsCall, hosts)
	return err
}

// SetClass makes or replaces a machine class.
func (c *Client) SetClass(ctx context.Context, class Class) error {
	_, err := call(ctx, c, SetClassCall, class)
	return err
}

// TakeHosts has a cluster made by hand in Omni, named taken-<class>, take free hosts of a class.
type TakeHosts struct {
	Class string `json:"class"`
	Count int    `json:"count"`
}
