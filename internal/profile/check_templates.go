package profile

import (
	"context"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/omnebula/omnebula/internal/crdschema"
)

// What a ClusterClass allows in a patch.
const (
	maxPatchTemplateLength = 10240
	maxEnabledIfLength     = 256
)

// checkTemplates finds what the API server would refuse, in the templates and in what each flavour makes of them.
func (p *Profile) checkTemplates(ctx context.Context) faults {
	var f faults
	kinds, err := crdschema.Kinds()
	if err != nil {
		return faults{{"templates", err.Error()}}
	}
	for _, t := range p.templates() {
		b := binding{p, t}
		check := func(spec map[string]any, counts func(*field.Error) bool) {
			unknown, invalid := kinds[t.kind].Admit(ctx, runtime.DeepCopyJSON(t.object(spec).Object))
			for _, path := range unknown {
				f.add(t.sourceOf(inSpec(path)), "an %s has no such field", strings.TrimSuffix(t.kind.Kind, "Template"))
			}
			for _, err := range invalid {
				if counts(err) {
					f.add(t.sourceOf(inSpec(err.Field)), "%s", explain(err))
				}
			}
		}
		everything := func(*field.Error) bool { return true }
		check(b.baseSpec(), everything)
		for _, flavour := range p.ControlPlane.Flavours {
			check(b.filled(func(in *Input) Value { return b.valueWith(in, &flavour) }), everything)
		}
		// Optional inputs may exclude each other, so with all of them given only the types must fit.
		check(b.filled(func(in *Input) Value { return in.sampleIn(&b.flavoursOf(in)[0]) }),
			func(err *field.Error) bool { return err.Type == field.ErrorTypeTypeInvalid })
		b.checkPatchSizes(&f)
	}
	return f
}

// valueWith returns an input's value in a cluster of some flavour whose user gives only what is required.
func (b binding) valueWith(in *Input, controlPlane *Flavour) Value {
	flavour := controlPlane
	if b.template.flavour != nil && in.Scope != ScopeCluster {
		flavour = b.template.flavour
	}
	if in.Required {
		return in.sampleIn(flavour)
	}
	return in.defaultIn(flavour)
}

func (b binding) checkPatchSizes(f *faults) {
	spec := b.template.spec()
	for _, name := range b.fieldsWithInputs() {
		text, condition := b.render(spec[name])
		if len(text) > maxPatchTemplateLength {
			f.add(b.template.sourceOf(name), "a field with an input in it is limited to %d bytes when built, and this has %d", maxPatchTemplateLength, len(text))
		}
		if len(enabledIf(condition)) > maxEnabledIfLength {
			f.add(b.template.sourceOf(name), "the field depends on too many optional inputs; give one of them a default")
		}
	}
}

func inSpec(path string) string {
	return strings.TrimPrefix(strings.TrimPrefix(path, "spec.template.spec"), ".")
}

func explain(err *field.Error) string {
	message := strings.ReplaceAll(err.ErrorBody(), err.Field+" in body ", "")
	for _, noise := range []string{`Invalid value: "object": `, `Invalid value: "array": `, `Invalid value: "string": `, `Invalid value: "": `} {
		message = strings.TrimPrefix(message, noise)
	}
	if strings.Contains(message, placeholder) {
		message += "; an input without a default needs an example that fits here"
	}
	return message
}
