package lifecycle

import (
	"context"
	"fmt"
	"slices"
	"strings"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/omnebula/omnebula/internal/upgrade"
)

// PlanUpgrade changes a cluster's versions, holds node groups back, or lets them follow.
func (s *Service) PlanUpgrade(ctx context.Context, ref Ref, request UpgradeRequest) (*Plan, error) {
	return s.planChange(ctx, ref, func(s *subject) (*change, error) { return s.upgrade(request) })
}

func (s *subject) upgrade(request UpgradeRequest) (*change, error) {
	if err := s.checkUpgradeRequest(request); err != nil {
		return nil, err
	}
	to, err := s.target(request)
	if err != nil {
		return nil, err
	}
	if err := s.refuseWhileBehind(request, to); err != nil {
		return nil, err
	}
	c := &change{}
	s.describeUpgrade(c, request, to)
	var cluster *clusterv1.Cluster
	if s.hasTopology() {
		cluster = editOf(c, s.cluster)
		cluster.Spec.Topology.Version = to.Kubernetes
		if to.Talos != s.talos() {
			setVariable(&cluster.Spec.Topology, s.talosInput().Name, to.Talos)
		}
	} else {
		spec := &editOf(c, s.controlPlane).Spec
		spec.Version, spec.Talos.Version = to.Kubernetes, to.Talos
	}
	// No group can leave a held sequence alone, so that gives way to a hold on each group that stays.
	endsSequence := slices.ContainsFunc(s.groups(), func(group nodeGroup) bool {
		return group.inHeldSequence && slices.Contains(request.Release, group.name)
	})
	var held []string
	for _, group := range s.groups() {
		stays := slices.Contains(request.Hold, group.name) || group.held() && !slices.Contains(request.Release, group.name)
		if stays && to.Kubernetes != s.kubernetes() && s.controlPlane != nil && group.rollingOut() {
			return nil, conflict("node group %s is still replacing its machines, and would get no new ones once it is held behind: wait for that first", group.name)
		}
		s.describeFate(c, group, stays, to.Kubernetes)
		switch {
		case group.inHeldSequence && !endsSequence:
		case group.entry != nil:
			mark(entryOf(cluster, group), clusterv1.ClusterTopologyHoldUpgradeSequenceAnnotation, false)
			setHeld(entryOf(cluster, group), stays)
		case !stays && group.behind(to.Kubernetes):
			editOf(c, group.deployment).Spec.Template.Spec.Version = to.Kubernetes
		}
		if stays {
			held = append(held, group.name)
		}
	}
	if c.Destructive {
		c.effect(fateOfMachines)
	}
	c.goal = upgraded(to.Kubernetes, upgrade.Normalize(request.Talos), held)
	if request.Kubernetes == "" && request.Talos == "" && len(request.Release) == 0 {
		c.goal = immediate
	}
	return c, nil
}

func (s *subject) checkUpgradeRequest(request UpgradeRequest) error {
	if !s.hasTopology() {
		if _, err := s.ownControlPlane(); err != nil {
			return err
		}
	}
	if request.Kubernetes == "" && request.Talos == "" && len(request.Hold)+len(request.Release) == 0 {
		refusal := invalid("kubernetes", "name a version, or a node group to hold or release. The cluster has Kubernetes %s", s.kubernetes())
		if next := s.nextVersions(); len(next) > 0 {
			refusal = refusal.listing(next)
		}
		return refusal
	}
	for _, name := range request.Release {
		if _, err := s.group("release", name); err != nil {
			return err
		}
	}
	for _, name := range request.Hold {
		switch group, err := s.group("hold", name); {
		case err != nil:
			return err
		case slices.Contains(request.Release, name):
			return invalid("hold", "node group %s cannot be both held and released", name)
		case group.entry == nil && !group.held():
			return invalid("hold", "node group %s has no version of its own, so Omni upgrades it with the cluster. "+
				"Setting spec.template.spec.version of its MachineDeployment holds it, and replaces its machines", name)
		}
	}
	return nil
}

// refuseWhileBehind keeps a group from falling two versions behind, and an upgrade from waiting unseen for a release.
func (s *subject) refuseWhileBehind(request UpgradeRequest, to upgrade.Versions) error {
	now := s.origin()
	if to == now || to == s.versions() {
		return nil
	}
	for _, group := range s.groups() {
		switch {
		case !group.behind(now.Kubernetes):
		case !group.held():
			return conflict("node group %s is still on its way from Kubernetes %s to %s: wait for that first", group.name, group.version(), now.Kubernetes)
		case to.Kubernetes != now.Kubernetes || !slices.Contains(request.Release, group.name):
			return conflict("node group %s is held back at Kubernetes %s: release it, and let it reach %s first", group.name, group.version(), now.Kubernetes)
		}
	}
	return nil
}

func (s *subject) describeUpgrade(c *change, request UpgradeRequest, to upgrade.Versions) {
	var steps []string
	if to.Kubernetes != s.kubernetes() {
		steps = append(steps, fmt.Sprintf("from Kubernetes %s to %s", s.kubernetes(), to.Kubernetes))
		if s.controlPlane != nil || s.family != nil {
			c.effect("The control plane goes first. It is upgraded in place.")
		} else {
			c.Destructive = true
			c.effect("The control plane goes first. Its provider may replace its machines.")
		}
	}
	if to.Talos != s.talos() {
		steps = append(steps, fmt.Sprintf("from Talos %s to %s", s.talos(), to.Talos))
		c.effect("Every machine is rebooted in turn, to change Talos.")
	}
	switch {
	case len(steps) > 0:
		c.Summary = fmt.Sprintf("Upgrade cluster %s %s.", s.ref(), strings.Join(steps, " and "))
	case len(request.Hold)+len(request.Release) > 0:
		c.Summary = fmt.Sprintf("Change which node groups of cluster %s follow its Kubernetes version, %s.", s.ref(), to.Kubernetes)
	default:
		c.Summary = fmt.Sprintf("Keep cluster %s at Kubernetes %s.", s.ref(), to.Kubernetes)
	}
}

func (s *subject) describeFate(c *change, group nodeGroup, stays bool, version string) {
	moves := version != s.kubernetes()
	switch {
	case stays && (moves || !group.held()):
		c.effect("Node group %s is held back at its version until it is released.", group.name)
		if moves && s.controlPlane != nil {
			c.warn("While node group %s is behind, it gets no new machines, and further upgrades wait.", group.name)
		}
	case stays, !moves && !group.held():
	case group.entry == nil && group.version() == "":
		c.effect("Node group %s follows in place.", group.name)
	case group.behind(version) && (group.size() > 0 || group.autoscaled()):
		c.Destructive = true
		c.effect("Node group %s goes to %s: its machines are replaced, in turn.", group.name, version)
	default:
		c.effect("Node group %s follows the cluster's version.", group.name)
	}
}

func setHeld(entry *clusterv1.MachineDeploymentTopology, held bool) {
	mark(entry, clusterv1.ClusterTopologyDeferUpgradeAnnotation, held)
}

// mark adds or removes an annotation whose value does not matter.
func mark(entry *clusterv1.MachineDeploymentTopology, key string, marked bool) {
	annotations := &entry.Metadata.Annotations
	switch _, was := (*annotations)[key]; {
	case marked == was:
	case !marked && len(*annotations) == 1:
		// The schema refuses empty metadata.
		*annotations = nil
	case !marked:
		delete(*annotations, key)
	case *annotations == nil:
		*annotations = map[string]string{key: ""}
	default:
		(*annotations)[key] = ""
	}
}
