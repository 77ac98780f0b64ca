package profile

import (
	"errors"
	"fmt"
	"slices"

	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// CheckTopology returns what the API server would refuse in a new Cluster of the family.
// Each Field is a path in the Cluster, such as spec.topology.version.
func (p *Profile) CheckTopology(topology clusterv1.Topology) []*Error {
	const root = "spec.topology."
	c := topologyCheck{Profile: p}
	_, err := p.Version(topology.Version)
	c.add(root+"version", err)

	form, err := p.Form(ScopeControlPlane, ControlPlaneFlavour(topology))
	if c.add(root+"variables", err); err == nil {
		c.add(root+"controlPlane.replicas", p.CheckCount(ScopeControlPlane, form.Name, ptr.Deref(topology.ControlPlane.Replicas, 1)))
		if topology.ControlPlane.Replicas == nil && form.Count != 1 && form.allows(1) {
			c.add(root+"controlPlane", refuse("", nil, "replicas must be set; the flavour %s has %d", form.Name, form.Count))
		}
		c.variables(root+"variables", form, ScopeCluster, topology.Variables)
		c.variables(root+"controlPlane.variables.overrides", form, ScopeControlPlane, topology.ControlPlane.Variables.Overrides)
	}
	if len(topology.Workers.MachineDeployments) > MaxNodeGroups {
		c.add(root+"workers.machineDeployments", refuse("", nil, "a cluster of a family has at most %d node groups", MaxNodeGroups))
	}
	for i, group := range topology.Workers.MachineDeployments {
		path := fmt.Sprintf("%sworkers.machineDeployments[%d]", root, i)
		form, err := p.Form(ScopeNodeGroup, group.Class)
		if c.add(path+".class", err); err != nil {
			continue
		}
		// Without replicas the count is an autoscaler's, unless the flavour bounds it.
		if group.Replicas != nil {
			c.add(path+".replicas", p.CheckCount(ScopeNodeGroup, form.Name, *group.Replicas))
		} else if form.BoundsCount() {
			c.add(path, refuse("", nil, "replicas must be set, as the flavour %s bounds the count", form.Name))
		}
		c.variables(path+".variables.overrides", form, ScopeNodeGroup, group.Variables.Overrides)
	}
	return c.refusals
}

type topologyCheck struct {
	*Profile
	refusals []*Error
}

func (c *topologyCheck) add(path string, err error) {
	if refusal, refused := errors.AsType[*Error](err); refused {
		refusal.Field = path
		c.refusals = append(c.refusals, refusal)
	}
}

func (c *topologyCheck) variables(path string, form Form, place Scope, given []clusterv1.ClusterVariable) {
	valid := c.inputNames(place)
	if place == ScopeCluster {
		valid = append(valid, FlavourVariable)
	}
	for i, v := range given {
		if !slices.Contains(valid, v.Name) {
			c.add(fmt.Sprintf("%s[%d]", path, i), refuse("", valid, "%.60q is not an input for %s", v.Name, place.inWords()))
		}
	}
	for _, field := range form.Fields {
		if field.isFor(place) {
			at := path
			if i := slices.IndexFunc(given, func(v clusterv1.ClusterVariable) bool { return v.Name == field.Name }); i >= 0 {
				at = fmt.Sprintf("%s[%d]", path, i)
			}
			_, err := form.take(field, valueOf(given, field.Name))
			c.add(at, err)
		}
	}
}
