package omni

import (
	"context"
	"slices"
)

// UpgradeEvent is one entry in a cluster's history of versions.
type UpgradeEvent struct {
	// Kind is one of the constants below, or the Kubernetes component that a machine was given, such as
	// "kube-apiserver" or "kubelet".
	Kind string `json:"kind"`
	// Machine is empty for what concerns the whole cluster.
	Machine string `json:"machine,omitempty"`
	Version string `json:"version"`
}

// The kinds of UpgradeEvent that are no Kubernetes component.
const (
	// KubernetesChanged and TalosChanged are changes to the cluster's spec.
	KubernetesChanged = "kubernetes"
	TalosChanged      = "talos"
	// Rebooted is for a new Talos version, other system extensions or other kernel arguments.
	Rebooted = "reboot"
	// PreChecked and ManifestsSynced are calls that succeeded.
	PreChecked      = "pre-checks"
	ManifestsSynced = "manifests"
)

// upgradeFaults are the knobs of upgrades, for all clusters.
type upgradeFaults struct {
	held bool
	// stepsLeft is how many steps may still begin while held.
	stepsLeft                        int
	preCheckFailure, manifestFailure string
}

// HoldUpgrades lets so many more steps begin, and then none. A step is one component or one reboot of one machine.
func (s *Server) HoldUpgrades(afterSteps int) {
	s.update(func() { s.upgradeFaults.held, s.upgradeFaults.stepsLeft = true, afterSteps })
}

// ResumeUpgrades undoes HoldUpgrades.
func (s *Server) ResumeUpgrades() { s.update(func() { s.upgradeFaults.held = false }) }

// FailPreChecks makes the pre-checks of Kubernetes upgrades fail with a reason, or pass again if that is empty.
func (s *Server) FailPreChecks(reason string) {
	s.update(func() { s.upgradeFaults.preCheckFailure = reason })
}

// FailManifestSync does the same to the sync of bootstrap manifests.
func (s *Server) FailManifestSync(reason string) {
	s.update(func() { s.upgradeFaults.manifestFailure = reason })
}

// takeStep reports whether an upgrade's next step may begin, and records it if so.
func (p *pass) takeStep(m *member, kind, version string) bool {
	if faults := &p.upgradeFaults; faults.held {
		if faults.stepsLeft <= 0 {
			return false
		}
		faults.stepsLeft--
	}
	m.cluster.record(kind, m.id, version)
	p.requeue()
	return true
}

func (c *cluster) record(kind, machine, version string) {
	c.upgrades = append(c.upgrades, UpgradeEvent{Kind: kind, Machine: machine, Version: version})
}

// upgradeMachines notes changed specs, and reboots the machines whose turn it is.
func (p *pass) upgradeMachines(ctx context.Context) {
	schematics := p.readSchematics(ctx)
	members := map[*cluster][]*member{}
	for _, set := range p.bySet {
		for _, m := range set {
			members[m.cluster] = append(members[m.cluster], m)
		}
	}
	for name, c := range p.clusters {
		if p.clusterGoing(name) {
			continue
		}
		spec := p.specs[name].TypedSpec().Value
		if c.lastKubernetes != "" && c.lastKubernetes != spec.KubernetesVersion {
			c.record(KubernetesChanged, "", spec.KubernetesVersion)
		}
		if c.lastTalos != "" && c.lastTalos != spec.TalosVersion {
			c.record(TalosChanged, "", spec.TalosVersion)
		}
		c.lastKubernetes, c.lastTalos = spec.KubernetesVersion, spec.TalosVersion
		slices.SortFunc(members[c], byNodeName)
		p.upgradeTalos(members[c], spec.TalosVersion, schematics)
	}
}
