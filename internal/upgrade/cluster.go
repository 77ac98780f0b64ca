package upgrade

import (
	"fmt"
	"slices"
)

// The two things that have a version.
const (
	Kubernetes = "Kubernetes"
	Talos      = "Talos"
)

// Cluster is one observation of a cluster's versions.
type Cluster struct {
	// Wanted is what the spec asks for.
	Wanted Versions
	// Sent is what Omni has been told, or zero if it has no such cluster.
	Sent Versions
	// Finished is what Omni last finished upgrading to. Either may be empty.
	Finished Versions
	// InitialTalos is the version that the cluster was created with, if known.
	InitialTalos string

	KubernetesEdits, TalosEdits Edits
	// Offered says why a pair cannot be had, or returns nil.
	Offered func(Versions) error

	// Bootstrapped means that the cluster has run, whether or not its nodes can be seen now.
	Bootstrapped bool
	// ManifestsSynced means that the bootstrap manifests are those of Sent.
	ManifestsSynced bool
	Nodes           []Node
}

// Node is a member of the cluster, with the versions that it runs. One that is not known is empty.
type Node struct {
	Name string
	// Configured means that Omni has chosen its first versions.
	Configured     bool
	Talos, Kubelet string
	APIServer      string
	// StaticPods are the versions of all control-plane components.
	StaticPods []string
	// Pin is the Kubernetes version that its pool asks for, or empty if it follows the cluster.
	Pin  string
	Pool string
}

// Runs reports whether the node is not known to run another version of the component.
func (n Node) Runs(component string, versions Versions) bool {
	running, version := append([]string{n.Kubelet}, n.StaticPods...), versions.Kubernetes
	if component == Talos {
		running, version = []string{n.Talos}, versions.Talos
	}
	return !slices.ContainsFunc(running, func(have string) bool { return have != "" && have != version })
}

// NeedsLock reports whether a node must be kept out of Omni's upgrades while the cluster is given next. The
// lock comes before a change that leaves the node behind, and goes after one that meets it.
func (c Cluster) NeedsLock(pin string, next Versions) bool {
	return pin != "" && (pin != next.Kubernetes || pin != c.Sent.Kubernetes)
}

// WhyNotAdmit says why a machine may not join while the cluster is given next, or returns "". Omni starts
// it at the cluster's version, whatever its pool asks for and whatever the API servers run.
func (c Cluster) WhyNotAdmit(pin string, next Versions) string {
	older := func(n Node) bool { return n.APIServer != "" && Compare(n.APIServer, next.Kubernetes) < 0 }
	switch {
	case pin != "" && pin != next.Kubernetes:
		return fmt.Sprintf("it asks for Kubernetes %s, and Omni would start it at %s; give its MachineDeployment the cluster's version", pin, next.Kubernetes)
	case slices.ContainsFunc(c.Nodes, older):
		return "waiting for the API servers to be upgraded to " + next.Kubernetes
	}
	return ""
}

func (c Cluster) pinned(n Node) bool { return c.NeedsLock(n.Pin, c.Sent) }

func (c Cluster) pinnedPools() []string {
	var pools []string
	for _, n := range c.Nodes {
		if c.pinned(n) && !slices.Contains(pools, n.Pool) {
			pools = append(pools, n.Pool)
		}
	}
	return pools
}

// lagging names the nodes that have yet to run what was sent, among those that are pinned or those that are not.
func (c Cluster) lagging(component string, pinned bool) []string {
	var names []string
	for _, n := range c.Nodes {
		if c.pinned(n) == pinned && !n.Runs(component, c.Sent) {
			names = append(names, n.Name)
		}
	}
	return names
}
