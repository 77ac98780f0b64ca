package profile

import (
	"fmt"
	"maps"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/util/intstr"
)

func (s Scope) section() string {
	if s == ScopeControlPlane {
		return "controlPlane"
	}
	return "nodeGroups"
}

func (p *Profile) settleRole(scope Scope, f *faults) {
	role := p.role(scope)
	if len(role.Flavours) > maxFlavours {
		f.add(scope.section()+".flavours", "has more than %d entries", maxFlavours)
	}
	for i := range role.Flavours {
		flavour, path := &role.Flavours[i], fmt.Sprintf("%s.flavours[%d]", scope.section(), i)
		if !shortName.MatchString(flavour.Name) {
			f.add(path+".name", shortNameRule)
		} else if slices.Index(role.flavourNames(), flavour.Name) != i {
			f.add(path+".name", "there already is a flavour %s", flavour.Name)
		}
		if scope == ScopeControlPlane && (flavour.Templates.Machine != nil || flavour.Templates.Config != nil) {
			f.add(path+".templates", "control-plane flavours share their templates, and differ by their defaults")
		}
		flavour.checkCounts(scope, path, f)
		p.settleDefaults(scope, flavour, path+".defaults.", f)
	}
	role.HealthCheck.check(scope.section()+".healthCheck", f)
}

func (p *Profile) settleDefaults(role Scope, flavour *Flavour, path string, f *faults) {
	for _, name := range slices.Sorted(maps.Keys(flavour.Defaults)) {
		if in := p.Input(name); name == "count" {
			f.add(path+name, "count goes beside defaults, not in it")
		} else if in == nil || !in.goesWith(role) {
			valid := p.form(role, flavour).names(func(Field) bool { return true })
			f.add(path+name, "%v", refuse("", valid, "there is no such input for a %s", role.chooser()))
		} else if flavour.Defaults[name] = f.read(path+name, in, flavour.Defaults[name]); flavour.Defaults[name] == nil {
			delete(flavour.Defaults, name)
		}
	}
}

func (f *Flavour) checkCounts(role Scope, path string, found *faults) {
	floor, ceiling := (&Flavour{}).countRange(role)
	least, most := f.countRange(role)
	check := func(name string, count *int32, least, most int32) {
		if count != nil && (*count < least || *count > most) {
			found.add(path+"."+name, "must be from %d to %d", least, most)
		} else if count != nil && role == ScopeControlPlane && *count%2 == 0 {
			found.add(path+"."+name, "must be odd, as etcd needs")
		}
	}
	check("minCount", f.MinCount, floor, ceiling)
	check("maxCount", f.MaxCount, least, ceiling)
	check("count", f.Count, least, most)
}

var percentage = regexp.MustCompile(`^(100|[1-9]?[0-9])%$`)

func (h *HealthCheck) check(path string, f *faults) {
	// Cluster API refuses a shorter time to start.
	const leastSeconds = 30
	if h == nil {
		return
	}
	if h.StartupSeconds != 0 && h.StartupSeconds < leastSeconds {
		f.add(path+".startupSeconds", "must be at least %d, or 0 for no limit", leastSeconds)
	}
	if h.NotReadySeconds < 1 {
		f.add(path+".notReadySeconds", "must be at least 1")
	}
	if most := h.MaxUnhealthy; most != nil && (most.IntVal < 0 || (most.Type == intstr.String && !percentage.MatchString(most.StrVal))) {
		f.add(path+".maxUnhealthy", "must be a number of machines, or a percentage such as 40%%")
	}
}
