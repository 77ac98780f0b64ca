package profile

import (
	"maps"
	"slices"
	"strings"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// patches puts inputs into the templates. Defaults are in here, not in the variables' schemas: Cluster API would write
// those into each Cluster, where no later edit of a flavour reaches them.
func (p *Profile) patches() []clusterv1.ClusterClassPatch {
	patches := []clusterv1.ClusterClassPatch{p.namespaceGuard()}
	for _, t := range p.templates() {
		patches = append(patches, binding{p, t}.patches()...)
	}
	return patches
}

// namespaceGuard stops a Cluster in another namespace, for which the admission policy does not see the class.
func (p *Profile) namespaceGuard() clusterv1.ClusterClassPatch {
	return clusterv1.ClusterClassPatch{
		Name: "same-namespace",
		EnabledIf: `{{ if ne .builtin.cluster.namespace (.builtin.cluster.topology.classRef.namespace | default .builtin.cluster.namespace) }}` +
			`{{ fail "a profile serves only the Clusters of its own namespace" }}{{ end }}false`,
		Definitions: []clusterv1.PatchDefinition{{
			Selector:    p.clusterTemplate().selector(),
			JSONPatches: []clusterv1.JSONPatch{{Op: "remove", Path: "/spec/template"}},
		}},
	}
}

// patches has one for all the fields that are always set, and one for each field that depends on an optional input.
func (b binding) patches() []clusterv1.ClusterClassPatch {
	var patches []clusterv1.ClusterClassPatch
	var unconditional []clusterv1.JSONPatch
	name := strings.TrimPrefix(b.template.name, b.Family+".") + "." + b.template.kind.Kind
	patch := func(name, condition string, operations ...clusterv1.JSONPatch) {
		patches = append(patches, clusterv1.ClusterClassPatch{
			Name: name, EnabledIf: condition,
			Definitions: []clusterv1.PatchDefinition{{Selector: b.template.selector(), JSONPatches: operations}},
		})
	}
	spec := b.template.spec()
	for _, field := range b.fieldsWithInputs() {
		text, condition := b.render(spec[field])
		if input, _ := referenceIn(spec[field]); field == cpuField && input != "" && b.Input(input).Type == TypeNumber {
			text = `"` + text + `"`
		}
		operation := clusterv1.JSONPatch{Op: "add", Path: "/spec/template/spec/" + field, ValueFrom: &clusterv1.JSONPatchValue{Template: text}}
		if condition == always {
			unconditional = append(unconditional, operation)
		} else {
			patch(name+"."+field, enabledIf(condition), operation)
		}
	}
	if len(unconditional) > 0 {
		patch(name, "", unconditional...)
	}
	return patches
}

func (b binding) fieldsWithInputs() []string {
	spec := b.template.spec()
	return slices.DeleteFunc(slices.Sorted(maps.Keys(spec)), func(field string) bool {
		hasInput := false
		eachString(spec[field], "", func(_, text string) {
			name, isReference := referenceIn(text)
			hasInput = hasInput || (isReference && b.Input(name) != nil)
		})
		return !hasInput
	})
}

func enabledIf(condition string) string { return "{{ " + condition + " }}" }
