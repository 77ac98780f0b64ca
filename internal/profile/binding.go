package profile

import (
	"slices"
	"strings"

	kubejson "sigs.k8s.io/json"
)

// cpuField is the one field of our kinds that takes a fraction. Like every quantity, it takes it only as a string.
const cpuField = "cpu"

// binding says what references stand for in one template.
type binding struct {
	*Profile
	template template
}

// flavoursOf returns the flavours whose default for an input can apply in this template.
func (b binding) flavoursOf(in *Input) []Flavour {
	if b.template.flavour != nil && in.Scope != ScopeCluster {
		return []Flavour{*b.template.flavour}
	}
	return b.ControlPlane.Flavours
}

// alwaysSet reports whether the input has a value in every cluster.
func (b binding) alwaysSet(in *Input) bool {
	return in.Required || !slices.ContainsFunc(b.flavoursOf(in), func(f Flavour) bool { return in.defaultIn(&f) == nil })
}

// filled returns the spec with the values that valueOf gives for inputs. An empty site setting is left out like an unset input.
func (b binding) filled(valueOf func(*Input) Value) map[string]any {
	filled, _ := fill(b.template.spec(), func(name string) (any, bool) {
		in := b.Input(name)
		if in == nil {
			return b.Site[name], b.Site[name] != ""
		}
		var value any
		return value, kubejson.UnmarshalCaseSensitivePreserveInts(valueOf(in), &value) == nil
	})
	spec, _ := filled.(map[string]any)
	if fraction, isFraction := spec[cpuField].(float64); isFraction {
		spec[cpuField] = string(encode(fraction))
	}
	return spec
}

// baseSpec is what the template itself holds. Patches replace each field with an input in it, but it must be valid before that.
func (b binding) baseSpec() map[string]any {
	return b.filled(func(in *Input) Value {
		if !b.alwaysSet(in) {
			return nil
		}
		return in.sampleIn(&b.flavoursOf(in)[0])
	})
}

const placeholder = "placeholder"

// sampleIn returns the default, or else some value of the input's type.
func (in *Input) sampleIn(f *Flavour) Value {
	text := encode(placeholder)
	if len(in.Enum) > 0 {
		text = in.Enum[0]
	}
	switch {
	case in.defaultIn(f) != nil:
		return in.defaultIn(f)
	case in.Example != nil:
		return in.Example
	case in.Type == TypeList:
		return encode([]Value{text})
	case in.Type == TypeMap:
		return encode(map[string]Value{strings.ToUpper(placeholder): text})
	case in.Type.hasLength() || len(in.Enum) > 0:
		return text
	case in.Min != nil:
		return in.Min
	case in.Type == TypeSize:
		return encode("1Gi")
	case in.Type == TypeBoolean:
		return encode(false)
	default:
		return encode(1)
	}
}
