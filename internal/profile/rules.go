package profile

import (
	"fmt"
	"strings"
)

// RulesPrefix begins the annotations from which the admission policies, config/controlplane/profiles*.yaml, learn a class's
// rules. CEL cannot read JSON, so each is a list with commas.
const RulesPrefix = "rules-v1.omnebula.cluster.x-k8s.io/"

func (p *Profile) rules() map[string]string {
	rules := map[string]string{}
	set := func(key string, values ...string) {
		if len(values) > 0 {
			rules[RulesPrefix+key] = strings.Join(values, ",")
		}
	}
	set("versions", p.KubernetesVersions...)
	set("cluster.inputs", append([]string{FlavourVariable}, p.inputNames(ScopeCluster)...)...)
	var immutable []string
	for _, in := range p.Inputs {
		set("input."+in.Name, in.measures()...)
		if in.Immutable {
			immutable = append(immutable, in.Name)
		}
	}
	set("immutable", immutable...)
	for _, role := range []Scope{ScopeControlPlane, ScopeNodeGroup} {
		set(role.adjective()+".inputs", p.inputNames(role)...)
		set(role.adjective()+".flavours", p.role(role).flavourNames()...)
		for _, form := range p.forms(role) {
			key := role.adjective() + "." + form.Name
			set(key+".count", fmt.Sprint(form.MinCount), fmt.Sprint(form.MaxCount), fmt.Sprint(form.Count))
			set(key+".locked", form.names(func(f Field) bool { return f.Locked })...)
			set(key+".required", form.names(func(f Field) bool { return f.Required })...)
		}
	}
	return rules
}

// measures returns the type, the two bounds, each of which may be empty, and the enum of a number or size.
// A variable's schema has some of these only inside CEL rules, where a policy cannot read them.
func (in *Input) measures() []string {
	values := []Value{in.Min, in.Max}
	if in.Type == TypeNumber || in.Type == TypeSize {
		values = append(values, in.Enum...)
	}
	measures := []string{string(in.Type)}
	for _, value := range values {
		text := ""
		if measure, found := in.bound(value); found {
			text = string(encode(measure))
		}
		measures = append(measures, text)
	}
	return measures
}

func (p *Profile) inputNames(place Scope) []string {
	var names []string
	for _, in := range p.Inputs {
		if in.isFor(place) {
			names = append(names, in.Name)
		}
	}
	return names
}
