package profile

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/version"
)

// The limits on a profile. docs/profiles.md states them.
const (
	maxInputs   = 32
	maxFlavours = 32
	maxVersions = 100
)

var (
	// A flavour's name is part of an annotation's key, which has 63 characters at most.
	shortName   = regexp.MustCompile(`^[a-z0-9]([-a-z0-9]{0,30}[a-z0-9])?$`)
	settingName = regexp.MustCompile(`^[a-z][A-Za-z0-9]{0,39}$`)
	fullVersion = regexp.MustCompile(`^v(0|[1-9][0-9]{0,3})(\.(0|[1-9][0-9]{0,3})){2}(-[a-z]+\.(0|[1-9][0-9]{0,3}))?$`)
)

const shortNameRule = "must be 1 to 32 lower-case letters, digits and inner hyphens"

// fault is something wrong at a path of the profile.
type fault struct{ path, message string }

func (f fault) Error() string { return f.path + ": " + f.message }

type faults []fault

func (f *faults) add(path, format string, args ...any) {
	if found := (fault{path, fmt.Sprintf(format, args...)}); !slices.Contains(*f, found) {
		*f = append(*f, found)
	}
}

func (f *faults) err() error {
	errs := make([]error, len(*f))
	for i, found := range *f {
		errs[i] = found
	}
	return errors.Join(errs...)
}

// settle fills in defaults, gives each value its one spelling, and finds all that is wrong outside the templates' schemas.
func (p *Profile) settle() faults {
	var f faults
	if p.FormatVersion != FormatVersion {
		f.add("formatVersion", "must be %d", FormatVersion)
	}
	if !shortName.MatchString(p.Family) {
		f.add("family", shortNameRule)
	}
	if _, known := infrastructureKinds[p.Infrastructure]; !known {
		f.add("infrastructure", "must be %s, %s or %s", OpenNebula, Registered, OpenCHAMI)
		return f
	}
	if p.Dependencies.Router != nil && p.Infrastructure != OpenNebula {
		f.add("dependencies.router", "only the infrastructure %s has routers", OpenNebula)
	}
	p.settleVersions(&f)
	p.settleSite(&f)
	p.settleInputs(&f)
	if len(p.ControlPlane.Flavours) == 0 {
		f.add("controlPlane.flavours", "needs at least one flavour")
	}
	if len(f) == 0 {
		p.settleRole(ScopeControlPlane, &f)
		p.settleRole(ScopeNodeGroup, &f)
		p.checkReferences(&f)
	}
	return f
}

func (p *Profile) settleVersions(f *faults) {
	if name, isReference := referenceIn(p.TalosVersion); !isReference {
		if p.TalosVersion = withV(p.TalosVersion); !fullVersion.MatchString(p.TalosVersion) {
			f.add("talosVersion", "must be a full version, such as v1.12.6")
		}
	} else if in := p.Input(name); in != nil {
		in.Default, in.Example = versionWithV(in.Default), versionWithV(in.Example)
		for i := range in.Enum {
			in.Enum[i] = versionWithV(in.Enum[i])
		}
	}
	if n := len(p.KubernetesVersions); n == 0 || n > maxVersions {
		f.add("kubernetesVersions", "needs 1 to %d versions", maxVersions)
	}
	sortable := true
	for i, v := range p.KubernetesVersions {
		if p.KubernetesVersions[i] = withV(v); !fullVersion.MatchString(withV(v)) {
			f.add(fmt.Sprintf("kubernetesVersions[%d]", i), "must be a full version, such as v1.35.0, not %.60q", v)
			sortable = false
		}
	}
	if sortable {
		slices.SortFunc(p.KubernetesVersions, func(a, b string) int {
			order, _ := version.MustParseSemantic(a).Compare(b)
			return order
		})
		p.KubernetesVersions = slices.Compact(p.KubernetesVersions)
	}
}

// versionWithV leaves a value that is no version as it is.
func versionWithV(value Value) Value {
	if spelled := withV(Display(value)); fullVersion.MatchString(spelled) {
		return Text(spelled)
	}
	return value
}

func (p *Profile) settleSite(f *faults) {
	if p.Site == nil {
		p.Site = map[string]string{}
	}
	p.Site[omniConnectionSetting] = cmp.Or(p.OmniConnection(), defaultOmniConnection)
	if p.Infrastructure != Registered {
		p.Site[connectionSetting] = cmp.Or(p.Connection(), string(p.Infrastructure))
	} else if p.Connection() != "" {
		f.add("site."+connectionSetting, "registered machines need only %s", omniConnectionSetting)
	}
	for _, name := range slices.Sorted(maps.Keys(p.Site)) {
		value := p.Site[name]
		switch {
		case !settingName.MatchString(name):
			f.add("site."+name, "a name is up to 40 letters and digits, like imageFactory")
		case (name == omniConnectionSetting || name == connectionSetting) && len(validation.IsDNS1123Subdomain(value)) > 0:
			f.add("site."+name, "%.60q cannot be a connection's name", value)
		case reference.MatchString(value):
			f.add("site."+name, "a site setting cannot refer to anything")
		}
	}
}
