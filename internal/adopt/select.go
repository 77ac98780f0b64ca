package adopt

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cosi-project/runtime/pkg/resource"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"

	bootstrapv1 "github.com/omnebula/omnebula/api/bootstrap/v1alpha1"
	"github.com/omnebula/omnebula/api/shared"
	"github.com/omnebula/omnebula/internal/omni"
	"github.com/omnebula/omnebula/internal/omnitemplate"
)

// scope is the cluster as a whole, one set, or one machine.
type scope struct{ set, machine string }

func scopeOf(res resource.Resource) scope {
	if machine := omnitemplate.MachineOf(res); machine != "" {
		return scope{machine: machine}
	}
	return scope{set: label(res, omnires.LabelMachineSet)}
}

func label(res resource.Resource, key string) string {
	value, _ := res.Metadata().Labels().Get(key)
	return value
}

// users returns the cluster's resources of a type that people made, and that are staying, by ID.
func (p *planner) users(resourceType resource.Type) []resource.Resource {
	all := slices.DeleteFunc(slices.Clone(p.Found.Omni.InCluster(resourceType, p.Cluster)), func(res resource.Resource) bool {
		return res.Metadata().Owner() != "" || omni.TearingDown(res)
	})
	slices.SortFunc(all, func(a, b resource.Resource) int { return cmp.Compare(a.Metadata().ID(), b.Metadata().ID()) })
	return all
}

// wanted leaves out what was made by hand beside a description, or beside what Omnebula made. It stays that way.
func (p *planner) wanted(res resource.Resource) bool {
	if p.Description != nil {
		return p.Description.names(res)
	}
	cluster := p.Found.Omni.Get(omnires.ClusterType, p.Cluster)
	return label(cluster, omnitemplate.OwnerLabel) == "" || label(res, omnitemplate.OwnerLabel) != ""
}

// takeAll takes the wanted resources of type T in a scope.
func takeAll[T resource.Resource](p *planner, resourceType resource.Type, in scope) []T {
	var taken []T
	for _, res := range p.usersIn(resourceType, in) {
		if p.wanted(res) {
			p.take(res)
			taken = append(taken, res.(T))
		}
	}
	return taken
}

func (p *planner) usersIn(resourceType resource.Type, in scope) []resource.Resource {
	if p.scoped[resourceType] == nil {
		p.scoped[resourceType] = map[scope][]resource.Resource{}
		for _, res := range p.users(resourceType) {
			p.scoped[resourceType][scopeOf(res)] = append(p.scoped[resourceType][scopeOf(res)], res)
		}
	}
	return p.scoped[resourceType][in]
}

// take records that the objects name a resource, and the mark that it has.
func (p *planner) take(res resource.Resource) {
	p.taken[omnitemplate.Describe(res)] = true
	if mark := shared.Mark(label(res, omnitemplate.OwnerLabel)); mark != "" && !slices.Contains(p.spec.Adopt.Marks, mark) {
		p.spec.Adopt.Marks = append(p.spec.Adopt.Marks, mark)
	}
}

func (p *planner) noteLeftovers() {
	for _, resourceType := range []resource.Type{
		omnires.ConfigPatchType, omnires.ExtensionsConfigurationType, omnires.KubernetesManifestGroupType, omnires.KubernetesHealthCheckType,
	} {
		for _, res := range p.users(resourceType) {
			if name := omnitemplate.Describe(res); !p.taken[name] {
				p.note("%s is not taken over, and stays in Omni as it is", name)
			}
		}
	}
}

// descriptors returns a resource's labels and annotations, less Omni's and Omnebula's own.
func descriptors(res resource.Resource) bootstrapv1.Descriptors {
	users := func(all map[string]string) map[string]bootstrapv1.DescriptorValue {
		var kept map[string]bootstrapv1.DescriptorValue
		for key, value := range all {
			if strings.HasPrefix(key, omnires.SystemLabelPrefix) || strings.HasPrefix(key, shared.KeyPrefix) {
				continue
			}
			if kept == nil {
				kept = map[string]bootstrapv1.DescriptorValue{}
			}
			kept[key] = bootstrapv1.DescriptorValue(value)
		}
		return kept
	}
	return bootstrapv1.Descriptors{Labels: users(res.Metadata().Labels().Raw()), Annotations: users(res.Metadata().Annotations().Raw())}
}
