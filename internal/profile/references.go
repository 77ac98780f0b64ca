package profile

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

var embeddedReference = regexp.MustCompile(`\$[({]([A-Za-z][A-Za-z0-9]*)[)}]`)

// checkReferences makes sure that every $(name) has a value where it stands, and that no input would be ignored.
func (p *Profile) checkReferences(f *faults) {
	p.checkOwnFields(f)
	used := map[Scope]map[string]bool{ScopeCluster: {}, ScopeControlPlane: {}, ScopeNodeGroup: {}}
	for _, t := range p.templates() {
		eachString(t.spec(), "", func(field, text string) {
			name, isReference := referenceIn(text)
			if problem := p.referenceProblem(t.place, text); problem != "" {
				f.add(t.sourceOf(strings.TrimPrefix(field, ".")), "%s", problem)
			} else if isReference {
				used[t.place][name], used[ScopeCluster][name] = true, true
			}
		})
	}
	if len(*f) > 0 {
		return
	}
	for i, in := range p.Inputs {
		for _, place := range []Scope{ScopeCluster, ScopeControlPlane, ScopeNodeGroup} {
			if in.isFor(place) && !used[place][in.Name] && (in.Scope != ScopeMachines || len(p.role(place).Flavours) > 0) {
				f.add(fmt.Sprintf("inputs[%d]", i), "no template for %s has $(%s), so a user's value would be ignored", place.inWords(), in.Name)
			}
		}
	}
}

func (p *Profile) referenceProblem(place Scope, text string) string {
	name, isReference := referenceIn(text)
	if !isReference {
		for _, parts := range embeddedReference.FindAllStringSubmatch(text, -1) {
			if _, isSetting := p.Site[parts[1]]; (isSetting || p.Input(parts[1]) != nil) && !escapedReference.MatchString(text) {
				return fmt.Sprintf("%s would stay text; a reference is a whole value, written $(%s)", parts[0], parts[1])
			}
		}
		return ""
	}
	valid := slices.Sorted(maps.Keys(p.Site))
	for _, in := range p.Inputs {
		if in.Scope == ScopeCluster || in.isFor(place) {
			valid = append(valid, in.Name)
		}
	}
	if slices.Contains(valid, name) {
		return ""
	}
	return refuse("", valid, "%s is no site setting or input for %s", name, place.inWords()).Error()
}

// checkOwnFields refuses fields that another part of the profile would overwrite.
func (p *Profile) checkOwnFields(f *faults) {
	for _, own := range []struct {
		fragment       Fragment
		path, field    string
		setElsewhereBy string
	}{
		{p.Templates.Cluster, "templates.cluster", "connectionRef", "site." + connectionSetting},
		{p.Templates.Cluster, "templates.cluster", "router", "dependencies.router"},
		{p.Templates.ControlPlane, "templates.controlPlane", "connectionRef", "site." + omniConnectionSetting},
		{p.Templates.ControlPlane, "templates.controlPlane", "talos", "talosVersion"},
		{p.Templates.ControlPlane, "templates.controlPlane", "omniConfig", "controlPlane.templates.config"},
	} {
		if _, found := own.fragment[own.field]; found {
			f.add(own.path+"."+own.field, "set %s instead", own.setElsewhereBy)
		}
	}
}

func (s Scope) inWords() string {
	switch s {
	case ScopeControlPlane:
		return "the control plane"
	case ScopeNodeGroup:
		return "a node group"
	default:
		return "the cluster"
	}
}

// sourceOf returns the path in the profile that a field of the spec comes from: that of the last layer with most of it.
func (t template) sourceOf(field string) string {
	steps := strings.FieldsFunc(field, func(r rune) bool { return r == '.' || r == '[' })
	source, deepest := t.layers[0].path+"."+field, 0
	for _, l := range t.layers {
		depth := 0
		for node := l.placed(); l.value != nil && depth < len(steps) && node[steps[depth]] != nil; depth++ {
			node, _ = node[steps[depth]].(map[string]any)
		}
		if depth == 0 || depth < deepest {
			continue
		}
		deepest, source = depth, l.path
		if rest, below := strings.CutPrefix(field, l.field); below {
			source += "." + strings.TrimPrefix(rest, ".")
		}
	}
	return strings.TrimSuffix(source, ".")
}
