package lifecycle

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/omnebula/omnebula/internal/profile"
)

// PlanScale changes the number of machines, or the flavour, of a node group or of the control plane.
func (s *Service) PlanScale(ctx context.Context, ref Ref, request ScaleRequest) (*Plan, error) {
	return s.planChange(ctx, ref, func(s *subject) (*change, error) { return s.scale(request) })
}

func (s *subject) scale(request ScaleRequest) (*change, error) {
	switch {
	case request.Count == nil && request.Flavour == "":
		return nil, invalid("count", "give a count, a flavour or both")
	case request.Count != nil && *request.Count < 0:
		return nil, invalid("count", "the count cannot be negative")
	case request.Flavour != "" && s.family == nil:
		return nil, invalid("flavour", "cluster %s has no flavours, as %s", s.ref(), s.whyNoFamily)
	case request.Group == ControlPlane:
		return s.scaleControlPlane(request)
	}
	group, err := s.group("group", request.Group, ControlPlane)
	if err != nil {
		return nil, err
	}
	return s.scaleGroup(group, request)
}

// resize is a group's way from one size and flavour to another.
type resize struct {
	group                  string
	from, to               int32
	fromFlavour, toFlavour string
	// replaces means that the new flavour's machines differ from the old one's.
	replaces bool
}

func (s *subject) describeResize(c *change, r resize) {
	what := fmt.Sprintf("node group %s of cluster %s", r.group, s.ref())
	if r.group == ControlPlane {
		what = fmt.Sprintf("the control plane of cluster %s", s.ref())
	}
	switch {
	case r.fromFlavour != r.toFlavour:
		c.Summary = fmt.Sprintf("Change %s from %s of the flavour %s to %d of %s.", what, machines(r.from), r.fromFlavour, r.to, r.toFlavour)
	case r.from == r.to:
		c.Summary = fmt.Sprintf("Keep %s at %s.", what, machines(r.to))
	default:
		c.Summary = fmt.Sprintf("Scale %s from %d to %s.", what, r.from, machines(r.to))
	}
	c.goal = sized(r.group, r.to)
	if r.replaces && r.from > 0 {
		c.Destructive, c.goal = true, replaced(r.group, r.to)
		c.effect("Every machine is replaced, in turn. %s", fateOfMachines)
	} else if r.to < r.from {
		c.Destructive = true
		c.effect("It loses %s. %s", machines(r.from-r.to), fateOfMachines)
	}
}

func (s *subject) scaleGroup(group nodeGroup, request ScaleRequest) (*change, error) {
	if group.autoscaled() && request.Count != nil {
		return nil, conflict("the cluster autoscaler sets the size of node group %s, from %s to %s machines: change the annotations %s and %s instead", group.name,
			quote(group.annotations[clusterv1.AutoscalerMinSizeAnnotation]), quote(group.annotations[clusterv1.AutoscalerMaxSizeAnnotation]),
			clusterv1.AutoscalerMinSizeAnnotation, clusterv1.AutoscalerMaxSizeAnnotation)
	}
	c, r := &change{}, resize{group: group.name, from: group.size(), to: ptr.Deref(request.Count, group.size())}
	switch {
	case group.entry != nil:
		if err := s.resizeEntry(entryOf(editOf(c, s.cluster), group), request, &r); err != nil {
			return nil, err
		}
	case request.Flavour != "":
		return nil, invalid("flavour", "node group %s is not part of the cluster's topology, so it has no flavour", group.name)
	default:
		editOf(c, group.deployment).Spec.Replicas = &r.to
	}
	// Cluster API passes no edit on to a group whose upgrade is deferred, and Omni admits no machine of an old version.
	stuck := r.to > r.from && s.controlPlane != nil || group.entry != nil && (r.to != r.from || r.replaces)
	if version := s.kubernetes(); stuck && group.held() && group.behind(version) {
		return nil, conflict("node group %s is held back at Kubernetes %s while the cluster has %s, so this would have no effect: release it first",
			group.name, group.version(), version)
	}
	s.describeResize(c, r)
	if group.autoscaled() {
		c.goal = &goal{}
	}
	if r.to == 0 {
		s.warnIfLastWorkers(c, group)
	}
	return c, nil
}

func (s *subject) resizeEntry(entry *clusterv1.MachineDeploymentTopology, request ScaleRequest, r *resize) error {
	r.fromFlavour, r.toFlavour = entry.Class, cmp.Or(request.Flavour, entry.Class)
	r.replaces = r.fromFlavour != r.toFlavour
	if s.family != nil {
		form, err := s.family.profile.Form(profile.ScopeNodeGroup, r.toFlavour)
		if err != nil {
			return fromProfile("", err)
		}
		if request.Count == nil && form.MinCount == form.MaxCount {
			r.to = form.Count
		}
		err = s.family.profile.CheckCount(profile.ScopeNodeGroup, r.toFlavour, r.to)
		if r.replaces {
			// What the group overrides must be allowed in the new flavour too.
			choice := profile.Choice{Flavour: r.toFlavour, Count: &r.to, Inputs: map[string]profile.Value{}}
			for _, override := range entry.Variables.Overrides {
				choice.Inputs[override.Name] = override.Value.Raw
			}
			_, err = s.family.profile.NodeGroup(entry.Name, choice)
		}
		if err != nil {
			return fromProfile("", err)
		}
	}
	entry.Class = r.toFlavour
	if request.Count != nil || entry.Replicas != nil {
		entry.Replicas = new(r.to)
	}
	return nil
}

var etcdSizes = []string{"1", "3", "5", "7", "9"}

func (s *subject) scaleControlPlane(request ScaleRequest) (*change, error) {
	if s.controlPlane != nil && request.Count != nil && !slices.Contains(etcdSizes, strconv.Itoa(int(*request.Count))) {
		return nil, invalid("count", "a control plane cannot have %s: etcd needs an odd number of members", machines(*request.Count)).listing(etcdSizes)
	}
	c, r := &change{}, resize{group: ControlPlane, from: 1}
	if s.controlPlane != nil {
		r.from = ptr.Deref(s.controlPlane.Spec.Replicas, 1)
	}
	r.from = ptr.Deref(s.cluster.Spec.Topology.ControlPlane.Replicas, r.from)
	switch {
	case s.family != nil:
		if err := resizeControlPlane(s.family.profile, &editOf(c, s.cluster).Spec.Topology, request, &r); err != nil {
			return nil, fromProfile("", err)
		}
	case s.hasTopology():
		r.to, editOf(c, s.cluster).Spec.Topology.ControlPlane.Replicas = *request.Count, request.Count
	default:
		controlPlane, err := s.ownControlPlane()
		if err != nil {
			return nil, err
		}
		r.to, editOf(c, controlPlane).Spec.Replicas = *request.Count, request.Count
	}
	s.describeResize(c, r)
	if r.to == 1 && r.from > 1 {
		c.warn("With one control-plane machine, losing that machine loses the cluster.")
	}
	return c, nil
}

func resizeControlPlane(p *profile.Profile, topology *clusterv1.Topology, request ScaleRequest, r *resize) error {
	// A flavour that the family has dropped has no form, and then counts as different.
	before, _ := p.Form(profile.ScopeControlPlane, profile.ControlPlaneFlavour(*topology))
	r.fromFlavour = cmp.Or(before.Name, profile.ControlPlaneFlavour(*topology))
	count := request.Count
	if count == nil && request.Flavour == r.fromFlavour {
		count = &r.from
	}
	if err := p.ResizeControlPlane(topology, request.Flavour, count); err != nil {
		return err
	}
	after, err := p.Form(profile.ScopeControlPlane, profile.ControlPlaneFlavour(*topology))
	r.to, r.toFlavour = *topology.ControlPlane.Replicas, after.Name
	r.replaces = !slices.EqualFunc(before.Fields, after.Fields, func(a, b profile.Field) bool { return slices.Equal(a.Default, b.Default) })
	return err
}
