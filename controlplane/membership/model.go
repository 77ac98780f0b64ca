// Package membership decides which machines join and leave an Omni cluster, and when the control plane
// grows or shrinks. It is pure: an observation goes in and decisions come out.
package membership

import "time"

// Cluster is one observation of a cluster, in Kubernetes and in Omni.
type Cluster struct {
	Now time.Time

	// Replicas is the wanted number of control-plane machines.
	Replicas int
	// Surge adds a replacement before an outdated member leaves.
	Surge       bool
	WipeTimeout time.Duration
	// DestroyMachines gives up on wiping a machine that is not connected.
	DestroyMachines bool
	// FailureDomains are those fit for control-plane machines.
	FailureDomains []string
	// Ending means that the Cluster or its control plane is being deleted.
	Ending bool
	// ControlPlaneEnding means that the control plane is: its members then go with the Omni cluster.
	ControlPlaneEnding bool

	// Hold, if not empty, says why no machine may join or leave, such as a lock in Omni.
	Hold string
	// TearingDown means that Omni is deleting the cluster, or has.
	TearingDown  bool
	Bootstrapped bool
	APIReady     bool
	// EtcdHealthy is Omni's verdict on all members together; it has none on each.
	EtcdHealthy bool

	Machines []Machine
}

// Machine is a Cluster API Machine, an Omni machine, or the two together.
type Machine struct {
	// Name is the Machine's, or the Omni machine's ID for a stray.
	Name          string
	ControlPlane  bool
	Created       time.Time
	FailureDomain string

	// Stray means that Omni has the machine in this cluster and no Machine accounts for it.
	Stray bool
	// Paused machines are left exactly as they are.
	Paused bool
	// Hooked means that our pre-terminate hook is on the Machine, for this ID.
	Hooked bool
	// Deleting means that the Machine is being deleted, or has been.
	Deleting bool
	// Drained means that nothing but our hook is left to wait for.
	Drained bool
	// WipingSince is when Omni was first seen to be taking the machine out, or zero.
	WipingSince time.Time
	// Outdated, if not empty, says why a control-plane Machine needs replacing.
	Outdated string
	// Failed means that a MachineHealthCheck asks for a control-plane Machine to be replaced.
	Failed bool
	// DeleteFirst is the user's choice for the next scale-down.
	DeleteFirst bool
	// Unfit, if not empty, says why the machine cannot be written into the template.
	Unfit string

	// ID is the machine's ID in Omni, once known.
	ID         string
	Disposable bool
	// Leased means that the infrastructure waits to be told whether the machine was wiped.
	Leased bool
	// AbandonWipe is DestroyMachines for this machine alone.
	AbandonWipe bool
	// Borrowed means that deleting the infrastructure machine does nothing to the machine itself.
	Borrowed bool
	// Gone means that the infrastructure says that the machine was destroyed.
	Gone bool
	// Suspect means that the infrastructure or the Node shows trouble, which Omni notices only minutes later.
	Suspect bool

	Registered bool
	Connected  bool
	// Maintenance means that Omni last saw it running without a configuration.
	Maintenance bool
	// HeldBy, if not empty, names who else has the machine in Omni.
	HeldBy string
	// InSet means that a MachineSetNode puts the machine into this cluster.
	InSet bool
	// Installed means that it has this cluster's configuration, and has not been wiped.
	Installed bool
	Running   bool
	// Voter means that it is a member of etcd.
	Voter bool
	// Trouble is Omni's last error for the machine.
	Trouble string
}

// unwanted means that the machine is to be replaced, and that this has not begun.
func (m Machine) unwanted() bool { return (m.Failed || m.Outdated != "") && !m.Deleting }

func (m Machine) unreachable() bool { return m.Gone || !m.Connected }

// wiping means that the machine has been removed from its set, and Omni has yet to finish with it.
func (m Machine) wiping() bool { return m.Installed && !m.InSet }

func (c Cluster) controlPlane() []Machine {
	return filter(c.Machines, func(m Machine) bool { return m.ControlPlane })
}

func filter(machines []Machine, keep func(Machine) bool) []Machine {
	var kept []Machine
	for _, m := range machines {
		if keep(m) {
			kept = append(kept, m)
		}
	}
	return kept
}

func names(machines []Machine) []string {
	all := make([]string, len(machines))
	for i, m := range machines {
		all[i] = m.Name
	}
	return all
}
