package lifecycle

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/omnebula/omnebula/internal/profile"
	"github.com/omnebula/omnebula/internal/upgrade"
)

// talosSource returns the input that a family takes its Talos version from, or else the version that it fixes.
func talosSource(p *profile.Profile) (input *profile.Input, fixed string) {
	name, isReference := strings.CutPrefix(strings.TrimSuffix(p.TalosVersion, ")"), "$(")
	if !isReference {
		return nil, p.TalosVersion
	}
	return p.Input(name), upgrade.Normalize(p.Site[name])
}

// chooseTalos returns the input that the version is a value for, or nil if there is nothing to set.
func chooseTalos(p *profile.Profile, version string) (*profile.Input, error) {
	input, fixed := talosSource(p)
	switch version = upgrade.Normalize(version); {
	case version == "", version == fixed:
		return nil, nil
	case input == nil:
		refusal := invalid("talos", "%s, so a cluster cannot choose %s. An administrator can change talosVersion in the family's profile, "+
			"which upgrades all its clusters, or make it an input", talosIsFixed(p), quote(version))
		refusal.Valid = []string{fixed}
		return nil, refusal
	}
	if _, err := input.Read(profile.Text(version)); err != nil {
		refusal := invalid("talos", "the family %s does not offer Talos %s", p.Family, quote(version))
		if len(input.Enum) > 0 {
			return nil, refusal.listing(talosVersions(input))
		}
		refusal.Message += ": " + err.Error()
		return nil, refusal
	}
	return input, nil
}

func talosIsFixed(p *profile.Profile) string {
	_, fixed := talosSource(p)
	return fmt.Sprintf("the family %s fixes Talos at %s", p.Family, fixed)
}

func talosVersions(input *profile.Input) (versions []string) {
	for _, value := range input.Enum {
		versions = append(versions, profile.Display(value))
	}
	slices.SortFunc(versions, upgrade.Compare)
	return versions
}

// talosInput is nil unless the cluster's family lets users choose.
func (s *subject) talosInput() *profile.Input {
	if s.family == nil {
		return nil
	}
	input, _ := talosSource(s.family.profile)
	return input
}

// talos is the version that the cluster has been asked to run. It is "" where Omni does not run the cluster.
func (s *subject) talos() string {
	var inControlPlane string
	if s.controlPlane != nil {
		inControlPlane = s.controlPlane.Spec.Talos.Tag()
	}
	input := s.talosInput()
	if input == nil {
		return inControlPlane
	}
	if i := variableIndex(&s.cluster.Spec.Topology, input.Name); i >= 0 {
		return upgrade.Normalize(profile.Display(s.cluster.Spec.Topology.Variables[i].Value.Raw))
	}
	return cmp.Or(inControlPlane, upgrade.Normalize(profile.Display(input.Default)))
}

// targetTalos returns the version that the cluster has after a request for one, which may be empty.
func (s *subject) targetTalos(requested string) (string, error) {
	version := upgrade.Normalize(requested)
	switch {
	case version == "", version == s.talos():
		return s.talos(), nil
	case !s.hasTopology():
		return version, nil
	case s.family == nil:
		return "", invalid("talos", "the Talos version of cluster %s comes from its ClusterClass: change it there", s.ref())
	}
	if input, err := chooseTalos(s.family.profile, version); input == nil {
		return s.talos(), err
	}
	return version, nil
}

func (s *subject) nextTalosVersions() []string {
	versions := []string{}
	if input := s.talosInput(); input != nil && !input.Immutable {
		versions = slices.DeleteFunc(append(versions, talosVersions(input)...), func(version string) bool {
			return version == s.talos() || s.obstacle(upgrade.Versions{Kubernetes: s.kubernetes(), Talos: version}) != nil
		})
	}
	return versions
}

// talosNote says why nextTalosVersions has no list to choose from, or returns "".
func (s *subject) talosNote() string {
	switch input := s.talosInput(); {
	case s.family == nil && s.talos() == "":
		return "Omni does not run this cluster"
	case !s.hasTopology():
		return unlisted(s.talos())
	case s.family == nil:
		return "its ClusterClass sets the version"
	case input == nil:
		return talosIsFixed(s.family.profile) + "; an administrator changes that"
	case input.Immutable:
		return fmt.Sprintf("the family %s keeps a cluster at the version that it was made with", s.family.Name)
	case len(input.Enum) == 0:
		return unlisted(s.talos())
	}
	return ""
}

func variableIndex(topology *clusterv1.Topology, name string) int {
	return slices.IndexFunc(topology.Variables, func(variable clusterv1.ClusterVariable) bool { return variable.Name == name })
}

func setVariable(topology *clusterv1.Topology, name, text string) {
	variable := clusterv1.ClusterVariable{Name: name, Value: apiextensionsv1.JSON{Raw: profile.Text(text)}}
	if i := variableIndex(topology, name); i >= 0 {
		topology.Variables[i] = variable
	} else {
		topology.Variables = append(topology.Variables, variable)
	}
}
