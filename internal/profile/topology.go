package profile

import (
	"slices"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// ControlPlaneFlavour returns the flavour that a topology names, or "".
func ControlPlaneFlavour(topology clusterv1.Topology) string {
	return Display(valueOf(topology.Variables, FlavourVariable))
}

// ResizeControlPlane changes the flavour or the count of an existing control plane. An empty flavour keeps the present one,
// and a nil count takes the flavour's. A refusal is an *Error, and leaves the topology as it was.
func (p *Profile) ResizeControlPlane(topology *clusterv1.Topology, flavour string, count *int32) error {
	present := ControlPlaneFlavour(*topology)
	if flavour == "" {
		flavour = present
	}
	form, err := p.Form(ScopeControlPlane, flavour)
	if err != nil {
		return err
	}
	if count == nil {
		count = &form.Count
	}
	if err := p.CheckCount(ScopeControlPlane, form.Name, *count); err != nil {
		return err
	}
	given := slices.Concat(topology.Variables, topology.ControlPlane.Variables.Overrides)
	for _, field := range form.Fields {
		if _, err := form.take(field, valueOf(given, field.Name)); err != nil && form.Name != present {
			return err
		}
	}
	chosen := variable(FlavourVariable, encode(form.Name))
	if i := slices.IndexFunc(topology.Variables, func(v clusterv1.ClusterVariable) bool { return v.Name == FlavourVariable }); i >= 0 {
		topology.Variables[i] = chosen
	} else {
		topology.Variables = append(topology.Variables, chosen)
	}
	topology.ControlPlane.Replicas = new(*count)
	return nil
}

func valueOf(variables []clusterv1.ClusterVariable, name string) Value {
	for _, v := range variables {
		if v.Name == name {
			return v.Value.Raw
		}
	}
	return nil
}
