package profile

import "k8s.io/utils/ptr"

// The bounds on counts where a flavour sets none.
const (
	maxControlPlaneCount = 9
	maxNodeGroupCount    = 10000
	// MaxNodeGroups keeps the admission policy within its cost budget.
	MaxNodeGroups = 100
)

// Offering is what users need to know of a family: all that a form or a help text shows.
type Offering struct {
	Description          string         `json:"description,omitempty"`
	Infrastructure       Infrastructure `json:"infrastructure" enum:"opennebula,registered,openchami"`
	KubernetesVersions   []string       `json:"kubernetesVersions" doc:"Oldest first. The last is the default."`
	TalosVersion         string         `json:"talosVersion"`
	ControlPlaneFlavours []Form         `json:"controlPlaneFlavours" doc:"The first is the default. Their fields include the cluster's inputs."`
	NodeGroupFlavours    []Form         `json:"nodeGroupFlavours" doc:"The first is the default."`
}

// Form is one flavour, with what may be chosen in it.
type Form struct {
	Name        string  `json:"name"`
	Description string  `json:"description,omitempty"`
	Count       int32   `json:"count" doc:"The number of machines unless another is given."`
	MinCount    int32   `json:"minCount" doc:"Equal to maxCount where the flavour fixes the count."`
	MaxCount    int32   `json:"maxCount"`
	Fields      []Field `json:"fields"`
}

// Field is an input as it is in one flavour: Default is the flavour's, and Required is false if there is one.
type Field struct {
	Input
	Locked bool `json:"locked,omitempty" doc:"The flavour fixes the value, and refuses one from the user."`
}

// Offering describes the family to its users.
func (p *Profile) Offering() Offering {
	return Offering{
		Description:          p.Description,
		Infrastructure:       p.Infrastructure,
		KubernetesVersions:   p.KubernetesVersions,
		TalosVersion:         p.TalosVersion,
		ControlPlaneFlavours: p.forms(ScopeControlPlane),
		NodeGroupFlavours:    p.forms(ScopeNodeGroup),
	}
}

func (p *Profile) forms(role Scope) []Form {
	forms := []Form{}
	for _, f := range p.role(role).Flavours {
		forms = append(forms, p.form(role, &f))
	}
	return forms
}

func (p *Profile) form(role Scope, f *Flavour) Form {
	form := Form{Name: f.Name, Description: f.Description, Fields: []Field{}}
	form.MinCount, form.MaxCount = f.countRange(role)
	form.Count = ptr.Deref(f.Count, min(max(form.MinCount, 1), form.MaxCount))
	if f.Count != nil && f.locksDefaults() {
		form.MinCount, form.MaxCount = form.Count, form.Count
	}
	for _, in := range p.Inputs {
		if in.goesWith(role) {
			in.Default = in.defaultIn(f)
			in.Required = in.Required && in.Default == nil
			form.Fields = append(form.Fields, Field{Input: in, Locked: f.locks(in.Name)})
		}
	}
	return form
}

func (f *Flavour) countRange(role Scope) (least, most int32) {
	if role == ScopeControlPlane {
		return ptr.Deref(f.MinCount, 1), ptr.Deref(f.MaxCount, maxControlPlaneCount)
	}
	return ptr.Deref(f.MinCount, 0), ptr.Deref(f.MaxCount, maxNodeGroupCount)
}

// BoundsCount reports whether the flavour rules out any count that a node group could otherwise have.
func (f Form) BoundsCount() bool { return f.MinCount > 0 || f.MaxCount < maxNodeGroupCount }
