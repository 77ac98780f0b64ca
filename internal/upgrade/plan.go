package upgrade

import (
	"fmt"
	"slices"

	"github.com/omnebula/omnebula/internal/progress"
)

// Action is what to do about a cluster's versions now.
type Action string

// The actions.
const (
	// Rest means that everything runs what is wanted.
	Rest Action = "Rest"
	// Send gives Omni the plan's Next.
	Send Action = "Send"
	// CheckAndSend does so once Omni's pre-checks have passed.
	CheckAndSend Action = "CheckAndSend"
	// Wait is for Omni, which is at work.
	Wait Action = "Wait"
	// WaitForPools is for someone to move the pools that are pinned to another version.
	WaitForPools Action = "WaitForPools"
	// SyncManifests ends an upgrade.
	SyncManifests Action = "SyncManifests"
)

// Plan is the decision on one observation.
type Plan struct {
	Action Action
	// Next is what the cluster is to have. It differs from Sent only when sending, and then in one version.
	Next Versions
	// Component is Kubernetes or Talos, whichever is changing, or empty.
	Component string
	// Waiting says what a wait is for.
	Waiting string
	// Refusal says why the wanted versions are not pursued. What was sent earlier still runs its course.
	Refusal error
}

// Plan decides. Omni compares a change only with the one before, so it is here that one waits for the other.
func (c Cluster) Plan() Plan {
	if c.Sent == (Versions{}) {
		return Plan{Action: Send, Next: c.Wanted}
	}
	next, refusal := c.route()
	if component := c.undoes(next); component != "" {
		return Plan{Action: Send, Next: next, Component: component}
	}
	plan := c.finish()
	plan.Next, plan.Refusal = c.Sent, refusal
	if plan.Action != Rest || next == c.Sent {
		return plan
	}
	return c.begin(next)
}

// undoes names the component whose unfinished upgrade next takes back. That waits for nothing, as it is the
// way out of an upgrade that is stuck.
func (c Cluster) undoes(next Versions) string {
	switch {
	case next.Kubernetes != c.Sent.Kubernetes && c.undoesKubernetes():
		return Kubernetes
	case next.Talos != c.Sent.Talos && next.Talos == c.Finished.Talos && len(c.lagging(Talos, false)) > 0:
		return Talos
	}
	return ""
}

// finish returns what is left to do of the change that was sent last.
func (c Cluster) finish() Plan {
	for _, component := range []string{Talos, Kubernetes} {
		if names := c.lagging(component, false); len(names) > 0 {
			return Plan{Action: Wait, Component: component,
				Waiting: fmt.Sprintf("waiting for %s to run %s %s", progress.List(names), component, c.Sent.Of(component))}
		}
	}
	switch {
	case !c.ManifestsSynced && c.blind():
		return waitForSight()
	case !c.ManifestsSynced && c.Bootstrapped:
		return Plan{Action: SyncManifests}
	case len(c.lagging(Kubernetes, true)) > 0:
		return c.waitForPools(Kubernetes)
	}
	return Plan{Action: Rest}
}

func (c Cluster) begin(next Versions) Plan {
	var plan Plan
	switch talos := next.Talos != c.Sent.Talos; {
	case c.blind():
		plan = waitForSight()
	case talos && len(c.pinnedPools()) > 0:
		plan = c.waitForPools("")
	case talos:
		return Plan{Action: Send, Next: next, Component: Talos}
	case slices.ContainsFunc(c.Nodes, func(n Node) bool { return !n.Configured }):
		plan = Plan{Action: Wait, Waiting: "waiting for Omni to configure the machines that have just joined"}
	case len(c.Nodes) == 0:
		return Plan{Action: Send, Next: next, Component: Kubernetes}
	case c.Finished.Kubernetes != c.Sent.Kubernetes:
		plan = Plan{Action: Wait, Waiting: fmt.Sprintf("waiting for Omni to find every node ready at Kubernetes %s", c.Sent.Kubernetes)}
	default:
		return Plan{Action: CheckAndSend, Next: next, Component: Kubernetes}
	}
	plan.Next = c.Sent
	return plan
}

// blind means that the cluster runs, and that nothing is known of what.
func (c Cluster) blind() bool {
	return c.Bootstrapped && !slices.ContainsFunc(c.Nodes, func(n Node) bool { return n.APIServer != "" })
}

func waitForSight() Plan {
	return Plan{Action: Wait, Waiting: "waiting for Omni to report what the control plane runs"}
}

func (c Cluster) waitForPools(component string) Plan {
	return Plan{Action: WaitForPools, Component: component, Waiting: fmt.Sprintf(
		"MachineDeployment %s has machines of another version, which are locked; patches for them, Talos changes and further upgrades wait until it has rolled out version %s",
		progress.List(c.pinnedPools()), c.Sent.Kubernetes)}
}

// Of returns the version of Kubernetes or of Talos.
func (v Versions) Of(component string) string {
	if component == Talos {
		return v.Talos
	}
	return v.Kubernetes
}
