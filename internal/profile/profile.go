// Package profile turns an administrator's short description of a family of clusters into a ClusterClass, and a user's
// choices into a topology of that class. It calls nothing.
package profile

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/intstr"
)

// FormatVersion is the version of the file format that this package reads and writes.
const FormatVersion = 1

// Infrastructure says where a family's machines come from.
type Infrastructure string

// The infrastructures.
const (
	OpenNebula Infrastructure = "opennebula"
	Registered Infrastructure = "registered"
	OpenCHAMI  Infrastructure = "openchami"
)

// Profile is one family's file. docs/profiles.md describes the fields.
type Profile struct {
	FormatVersion  int            `json:"formatVersion"`
	Family         string         `json:"family"`
	Description    string         `json:"description,omitempty"`
	Infrastructure Infrastructure `json:"infrastructure"`
	// KubernetesVersions is sorted when read, oldest first.
	KubernetesVersions []string `json:"kubernetesVersions"`
	TalosVersion       string   `json:"talosVersion"`
	// Site has the settings that differ between installations. They are fixed when the class is built.
	Site         map[string]string `json:"site,omitempty"`
	Inputs       []Input           `json:"inputs,omitempty"`
	Dependencies Dependencies      `json:"dependencies,omitzero"`
	Templates    Templates         `json:"templates,omitzero"`
	ControlPlane Role              `json:"controlPlane"`
	NodeGroups   Role              `json:"nodeGroups,omitzero"`
}

// Dependencies is what a cluster gets besides its machines.
type Dependencies struct {
	// Router is an OpenNebulaCluster's spec.router.
	Router Fragment `json:"router,omitempty"`
}

// Fragment is part of an object's spec. A value written as $(name) stands for an input or a site setting.
type Fragment map[string]any

// Templates is what all clusters of the family have in common.
type Templates struct {
	// Cluster is the spec of the infrastructure's cluster kind.
	Cluster Fragment `json:"cluster,omitempty"`
	// ControlPlane is the spec of the OmniControlPlane.
	ControlPlane Fragment `json:"controlPlane,omitempty"`
	MachineTemplates
}

// MachineTemplates describes a machine. A role's is merged over the family's, and a flavour's over its role's.
type MachineTemplates struct {
	// Machine is the spec of the infrastructure's machine kind.
	Machine Fragment `json:"machine,omitempty"`
	// Config is the spec of the OmniConfig.
	Config Fragment `json:"config,omitempty"`
}

// Role is the control plane, or the node groups.
type Role struct {
	// Flavours begins with the default one.
	Flavours    []Flavour        `json:"flavours"`
	Templates   MachineTemplates `json:"templates,omitzero"`
	HealthCheck *HealthCheck     `json:"healthCheck,omitempty"`
}

// HealthCheck says when a machine is repaired.
type HealthCheck struct {
	// StartupSeconds is how long a Machine may be without its Node; 0 is for ever.
	StartupSeconds  int32 `json:"startupSeconds,omitempty"`
	NotReadySeconds int32 `json:"notReadySeconds"`
	// MaxUnhealthy is the number or percentage of unhealthy machines above which none is repaired.
	MaxUnhealthy *intstr.IntOrString `json:"maxUnhealthy,omitempty"`
}

// Flavour is a size of a control plane or of a node group.
type Flavour struct {
	Name        string           `json:"name"`
	Description string           `json:"description,omitempty"`
	Count       *int32           `json:"count,omitempty"`
	MinCount    *int32           `json:"minCount,omitempty"`
	MaxCount    *int32           `json:"maxCount,omitempty"`
	Defaults    map[string]Value `json:"defaults,omitempty"`
	// OverrideDefaults, if false, locks Count and all that Defaults sets.
	OverrideDefaults *bool `json:"overrideDefaults,omitempty"`
	// Templates is for node groups only.
	Templates MachineTemplates `json:"templates,omitzero"`
}

// The site settings that every profile has, with these names as their defaults.
const (
	omniConnectionSetting = "omniConnection"
	connectionSetting     = "connection"
	defaultOmniConnection = "omni"
)

// OmniConnection is the name of the OmniConnection in the class's namespace.
func (p *Profile) OmniConnection() string { return p.Site[omniConnectionSetting] }

// Connection is the name of the OpenNebulaConnection or OpenCHAMIConnection there. It is empty for registered machines.
func (p *Profile) Connection() string { return p.Site[connectionSetting] }

// Input returns the input of that name, or nil.
func (p *Profile) Input(name string) *Input {
	if i := slices.IndexFunc(p.Inputs, func(in Input) bool { return in.Name == name }); i >= 0 {
		return &p.Inputs[i]
	}
	return nil
}

// role returns the flavours and templates of ScopeControlPlane or ScopeNodeGroup.
func (p *Profile) role(scope Scope) *Role {
	if scope == ScopeControlPlane {
		return &p.ControlPlane
	}
	return &p.NodeGroups
}

func (r *Role) flavourNames() []string {
	names := make([]string, len(r.Flavours))
	for i, f := range r.Flavours {
		names[i] = f.Name
	}
	return names
}

func (f *Flavour) locksDefaults() bool { return f.OverrideDefaults != nil && !*f.OverrideDefaults }

func (f *Flavour) locks(input string) bool { return f.locksDefaults() && f.Defaults[input] != nil }
