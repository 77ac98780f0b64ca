package profile

import (
	"maps"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// FlavourVariable is the topology's variable that holds the control plane's flavour.
const FlavourVariable = "flavour"

// Choice is what a user picks for a cluster with its control plane, or for a node group. What is left out takes its default.
// The functions that take one refuse with an *Error.
type Choice struct {
	Flavour string
	Count   *int32
	Inputs  map[string]Value
}

// Topology returns the topology of a new cluster, without node groups. An empty version means the newest.
func (p *Profile) Topology(version string, choice Choice) (clusterv1.Topology, error) {
	version, err := p.Version(version)
	if err != nil {
		return clusterv1.Topology{}, err
	}
	form, values, err := p.choose(ScopeControlPlane, choice)
	if err != nil {
		return clusterv1.Topology{}, err
	}
	topology := clusterv1.Topology{
		ClassRef:     clusterv1.ClusterClassRef{Name: p.Family},
		Version:      version,
		ControlPlane: clusterv1.ControlPlaneTopology{Replicas: new(ptr.Deref(choice.Count, form.Count))},
		Variables:    []clusterv1.ClusterVariable{variable(FlavourVariable, encode(form.Name))},
	}
	for _, value := range values {
		if p.Input(value.Name).Scope == ScopeCluster {
			topology.Variables = append(topology.Variables, value)
		} else {
			topology.ControlPlane.Variables.Overrides = append(topology.ControlPlane.Variables.Overrides, value)
		}
	}
	return topology, nil
}

// NodeGroup returns a new entry for a topology's workers.machineDeployments.
func (p *Profile) NodeGroup(name string, choice Choice) (clusterv1.MachineDeploymentTopology, error) {
	form, values, err := p.choose(ScopeNodeGroup, choice)
	if err != nil {
		return clusterv1.MachineDeploymentTopology{}, err
	}
	return clusterv1.MachineDeploymentTopology{
		Name:      name,
		Class:     form.Name,
		Replicas:  new(ptr.Deref(choice.Count, form.Count)),
		Variables: clusterv1.MachineDeploymentVariables{Overrides: values},
	}, nil
}

// Version returns a supported Kubernetes version with its "v". An empty one means the newest.
func (p *Profile) Version(version string) (string, error) {
	if version == "" {
		return p.KubernetesVersions[len(p.KubernetesVersions)-1], nil
	}
	if full := withV(version); slices.Contains(p.KubernetesVersions, full) {
		return full, nil
	}
	return "", refuse("kubernetesVersion", p.KubernetesVersions, "the family %s does not support Kubernetes %.60q", p.Family, version)
}

func withV(version string) string { return "v" + strings.TrimPrefix(version, "v") }

// Form returns a flavour of ScopeControlPlane or ScopeNodeGroup. An empty name means the default one.
func (p *Profile) Form(role Scope, flavour string) (Form, error) {
	for _, f := range p.role(role).Flavours {
		if f.Name == flavour || flavour == "" {
			return p.form(role, &f), nil
		}
	}
	return Form{}, refuse("flavour", p.role(role).flavourNames(), "the family %s has no %s flavour %.60q", p.Family, role.adjective(), flavour)
}

// CheckCount refuses a number of machines that a flavour of ScopeControlPlane or ScopeNodeGroup does not allow.
func (p *Profile) CheckCount(role Scope, flavour string, count int32) error {
	form, err := p.Form(role, flavour)
	if err != nil {
		return err
	}
	if role == ScopeControlPlane && count%2 == 0 {
		return refuse("count", nil, "a control plane cannot have a count of %d: etcd needs an odd number of members", count)
	}
	if form.allows(count) {
		return nil
	}
	refusal := refuse("count", nil, "the flavour %s takes a count from %d to %d, not %d", form.Name, form.MinCount, form.MaxCount, count)
	if form.MinCount == form.MaxCount {
		refusal = refuse("count", nil, "the flavour %s fixes count at %d, so it cannot be %d", form.Name, form.Count, count)
	}
	var others []string
	for _, other := range p.forms(role) {
		if other.allows(count) {
			others = append(others, other.Name)
		}
	}
	if len(others) > 0 {
		refusal.Message += "; flavours that allow it: " + strings.Join(others, ", ")
	}
	return refusal
}

func (f Form) allows(count int32) bool { return f.MinCount <= count && count <= f.MaxCount }

// choose returns only the values that the user gave. Defaults stay in the class, where an edit reaches every cluster.
func (p *Profile) choose(role Scope, choice Choice) (Form, []clusterv1.ClusterVariable, error) {
	form, err := p.Form(role, choice.Flavour)
	if err != nil {
		return Form{}, nil, err
	}
	if err := p.CheckCount(role, form.Name, ptr.Deref(choice.Count, form.Count)); err != nil {
		return Form{}, nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(choice.Inputs)) {
		if in := p.Input(name); in == nil || !in.goesWith(role) {
			return Form{}, nil, refuse("inputs."+name, form.names(func(f Field) bool { return !f.Locked }),
				"the family %s has no input %.60q for a %s", p.Family, name, role.chooser())
		}
	}
	var values []clusterv1.ClusterVariable
	for _, field := range form.Fields {
		value, err := form.take(field, choice.Inputs[field.Name])
		if err != nil {
			return Form{}, nil, err
		}
		if value != nil {
			values = append(values, variable(field.Name, value))
		}
	}
	return form, values, nil
}

func (f Form) take(field Field, given Value) (Value, error) {
	switch {
	case given == nil && field.Required:
		return nil, refuse("inputs."+field.Name, displayAll(field.Enum), "the input %s is required", field.Name)
	case given == nil:
		return nil, nil
	case field.Locked:
		return nil, f.lockedError(field)
	}
	return field.Read(given)
}

func (f Form) lockedError(field Field) error {
	return refuse("inputs."+field.Name, nil, "the flavour %s fixes %s at %s and does not let it be overridden", f.Name, field.Name, Display(field.Default))
}

func (f Form) names(keep func(Field) bool) []string {
	var names []string
	for _, field := range f.Fields {
		if keep(field) {
			names = append(names, field.Name)
		}
	}
	return names
}

func variable(name string, value Value) clusterv1.ClusterVariable {
	return clusterv1.ClusterVariable{Name: name, Value: apiextensionsv1.JSON{Raw: value}}
}

func (s Scope) adjective() string {
	if s == ScopeControlPlane {
		return "control-plane"
	}
	return "node-group"
}

func (s Scope) chooser() string {
	if s == ScopeControlPlane {
		return "cluster"
	}
	return "node group"
}
