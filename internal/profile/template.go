package profile

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	bootstrapv1 "github.com/omnebula/omnebula/api/bootstrap/v1alpha1"
	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
)

// infrastructureKinds has what each infrastructure's kinds begin with.
var infrastructureKinds = map[Infrastructure]string{OpenNebula: "OpenNebula", Registered: "Omni", OpenCHAMI: "OpenCHAMI"}

// template is one template of the class, with the parts of the profile that make it up.
type template struct {
	kind schema.GroupVersionKind
	name string
	// place says which inputs it may use besides the cluster's. flavour is a node group's.
	place   Scope
	flavour *Flavour
	layers  []layer
}

// layer is a value at some path of the profile, and the field of the template's spec that it goes to.
type layer struct {
	path string
	// field has dots between its steps, and is empty for the spec itself.
	field string
	value any
}

func fragmentLayer(path, field string, fragment Fragment) layer {
	if fragment == nil {
		return layer{path: path, field: field}
	}
	return layer{path, field, map[string]any(fragment)}
}

// Names have dots, which no family or flavour has, so those of two profiles cannot collide.
func (p *Profile) newTemplate(kind schema.GroupVersionKind, suffix string, place Scope, layers ...layer) template {
	return template{kind: kind, name: p.Family + "." + suffix, place: place, layers: layers}
}

func (p *Profile) infrastructureKind(suffix string) schema.GroupVersionKind {
	return infrav1.GroupVersion.WithKind(infrastructureKinds[p.Infrastructure] + suffix)
}

func (p *Profile) clusterTemplate() template {
	t := p.newTemplate(p.infrastructureKind("ClusterTemplate"), "cluster", ScopeCluster,
		fragmentLayer("templates.cluster", "", p.Templates.Cluster),
		fragmentLayer("dependencies.router", "router", p.router()))
	if p.Infrastructure != Registered {
		t.layers = append(t.layers, layer{"site." + connectionSetting, "connectionRef.name", p.Connection()})
	}
	return t
}

// router spells out an image that is given as one string: a URL to import, or the name of an image in OpenNebula.
func (p *Profile) router() Fragment {
	const datastoreSetting = "datastore"
	written, isShort := p.Dependencies.Router["image"].(string)
	if !isShort {
		return p.Dependencies.Router
	}
	value := written
	if name, isReference := referenceIn(written); isReference {
		value = p.Site[name]
	}
	image := map[string]any{"name": written}
	if strings.HasPrefix(value, "http://") || strings.HasPrefix(value, "https://") {
		image = map[string]any{"url": written}
		if _, found := p.Site[datastoreSetting]; found {
			image["datastore"] = map[string]any{"name": "$(" + datastoreSetting + ")"}
		}
	}
	return merge(p.Dependencies.Router, map[string]any{"image": image})
}

func (p *Profile) controlPlaneTemplate() template {
	return p.newTemplate(controlplanev1.GroupVersion.WithKind("OmniControlPlaneTemplate"), "control-plane", ScopeControlPlane,
		fragmentLayer("templates.controlPlane", "", p.Templates.ControlPlane),
		fragmentLayer("templates.config", "omniConfig", p.Templates.Config),
		fragmentLayer("controlPlane.templates.config", "omniConfig", p.ControlPlane.Templates.Config),
		layer{"talosVersion", "talos.version", p.TalosVersion},
		layer{"site." + omniConnectionSetting, "connectionRef.name", p.OmniConnection()})
}

func (p *Profile) controlPlaneMachineTemplate() template {
	return p.newTemplate(p.infrastructureKind("MachineTemplate"), "control-plane", ScopeControlPlane,
		fragmentLayer("templates.machine", "", p.Templates.Machine),
		fragmentLayer("controlPlane.templates.machine", "", p.ControlPlane.Templates.Machine))
}

func (p *Profile) nodeGroupTemplates(index int) (machine, config template) {
	flavour, path := &p.NodeGroups.Flavours[index], fmt.Sprintf("nodeGroups.flavours[%d].templates.", index)
	machine = p.newTemplate(p.infrastructureKind("MachineTemplate"), "workers."+flavour.Name, ScopeNodeGroup,
		fragmentLayer("templates.machine", "", p.Templates.Machine),
		fragmentLayer("nodeGroups.templates.machine", "", p.NodeGroups.Templates.Machine),
		fragmentLayer(path+"machine", "", flavour.Templates.Machine))
	config = p.newTemplate(bootstrapv1.GroupVersion.WithKind("OmniConfigTemplate"), "workers."+flavour.Name, ScopeNodeGroup,
		fragmentLayer("templates.config", "", p.Templates.Config),
		fragmentLayer("nodeGroups.templates.config", "", p.NodeGroups.Templates.Config),
		fragmentLayer(path+"config", "", flavour.Templates.Config))
	machine.flavour, config.flavour = flavour, flavour
	return machine, config
}

// remediationTemplate gives a silent bare-metal node a power cycle before it is replaced.
func (p *Profile) remediationTemplate() template {
	return p.newTemplate(p.infrastructureKind("RemediationTemplate"), "remediation", ScopeCluster, layer{"infrastructure", "powerCycles", int64(1)})
}

func (p *Profile) templates() []template {
	templates := []template{p.clusterTemplate(), p.controlPlaneTemplate(), p.controlPlaneMachineTemplate()}
	for i := range p.NodeGroups.Flavours {
		machine, config := p.nodeGroupTemplates(i)
		templates = append(templates, machine, config)
	}
	if p.Infrastructure == OpenCHAMI && (p.ControlPlane.HealthCheck != nil || p.NodeGroups.HealthCheck != nil) {
		templates = append(templates, p.remediationTemplate())
	}
	return templates
}

// spec returns the layers as one, references and all.
func (t template) spec() map[string]any {
	spec := map[string]any{}
	for _, l := range t.layers {
		if l.value != nil {
			spec = merge(spec, l.placed())
		}
	}
	return spec
}

func (l layer) placed() map[string]any {
	if l.field == "" {
		fragment, _ := l.value.(map[string]any)
		return fragment
	}
	first, rest, nested := strings.Cut(l.field, ".")
	if nested {
		return map[string]any{first: layer{field: rest, value: l.value}.placed()}
	}
	return map[string]any{first: l.value}
}

func (t template) reference() clusterv1.ClusterClassTemplateReference {
	return clusterv1.ClusterClassTemplateReference{APIVersion: t.kind.GroupVersion().String(), Kind: t.kind.Kind, Name: t.name}
}

func (t template) selector() clusterv1.PatchSelector {
	selector := clusterv1.PatchSelector{APIVersion: t.kind.GroupVersion().String(), Kind: t.kind.Kind}
	switch t.place {
	case ScopeControlPlane:
		selector.MatchResources.ControlPlane = new(true)
	case ScopeNodeGroup:
		selector.MatchResources.MachineDeploymentClass = &clusterv1.PatchSelectorMatchMachineDeploymentClass{Names: []string{t.flavour.Name}}
	default:
		selector.MatchResources.InfrastructureCluster = new(true)
	}
	return selector
}
