package profile

import (
	"fmt"
	"strings"
)

// RulesPrefix begins the annotations from which the admission policy, config/controlplane/profiles.yaml, learns a class's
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

func (p *Profile) inputNames(place Scope) []string {
	var names []string
	for _, in := range p.Inputs {
		if in.isFor(place) {
			names = append(names, in.Name)
		}
	}
	return names
}
