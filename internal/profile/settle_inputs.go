package profile

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var (
	types         = []Type{TypeString, TypeInteger, TypeNumber, TypeBoolean, TypeList, TypeMap, TypeSize, TypeNetwork}
	scopes        = []Scope{ScopeCluster, ScopeControlPlane, ScopeNodeGroup, ScopeMachines}
	reservedNames = []string{FlavourVariable, "count", "builtin"}
)

// What a ClusterClass allows in a variable's schema.
const (
	maxDescriptionLength = 1024
	maxPatternLength     = 512
)

func (p *Profile) settleInputs(f *faults) {
	if len(p.Inputs) > maxInputs {
		f.add("inputs", "has more than %d entries", maxInputs)
	}
	for i := range p.Inputs {
		in, path := &p.Inputs[i], fmt.Sprintf("inputs[%d]", i)
		_, isSetting := p.Site[in.Name]
		switch {
		case !settingName.MatchString(in.Name):
			f.add(path+".name", "must be up to 40 letters and digits, like diskSize")
		case slices.Contains(reservedNames, in.Name):
			f.add(path+".name", "%s is reserved", in.Name)
		case isSetting || p.Input(in.Name) != in:
			f.add(path+".name", "%s is already the name of an input or a site setting", in.Name)
		}
		if in.Scope = cmp.Or(in.Scope, ScopeCluster); !slices.Contains(scopes, in.Scope) {
			f.add(path+".scope", "must be one of %s", join(scopes))
		}
		if len(in.Description) > maxDescriptionLength {
			f.add(path+".description", "is longer than %d bytes", maxDescriptionLength)
		}
		switch {
		case !slices.Contains(types, in.Type):
			f.add(path+".type", "must be one of %s", join(types))
		case in.Type == TypeNetwork && p.Infrastructure != OpenNebula:
			f.add(path+".type", "only the infrastructure %s has networks", OpenNebula)
		default:
			in.settle(path, f)
		}
	}
}

func (in *Input) settle(path string, f *faults) {
	before := len(*f)
	if _, err := regexp.Compile(in.Pattern); err != nil {
		f.add(path+".pattern", "%v", err)
	} else if in.Pattern != "" && !in.Type.hasLength() {
		f.add(path+".pattern", "does not apply to the type %s", in.Type)
	} else if len(in.Pattern) > maxPatternLength {
		f.add(path+".pattern", "is longer than %d bytes", maxPatternLength)
	}
	if in.Immutable && in.Type == TypeList {
		f.add(path+".immutable", "does not apply to a list, on which Cluster API cannot compile a rule")
	}
	in.settleBounds(path, f)
	if len(in.Enum) > maxItems {
		f.add(path+".enum", "has more than %d entries", maxItems)
	}
	item := Input{Name: "it", Type: in.Type.ofEnum(), Pattern: in.Pattern}
	if !in.Type.isCollection() {
		item.Min, item.Max = in.Min, in.Max
	}
	for i := 0; i < len(in.Enum) && len(*f) == before; i++ {
		if in.Enum[i] = f.read(fmt.Sprintf("%s.enum[%d]", path, i), &item, in.Enum[i]); len(*f) == before && in.Enum[i] == nil {
			f.add(path+".enum", "has an empty entry")
		}
	}
	if len(*f) == before {
		in.Default, in.Example = f.read(path+".default", in, in.Default), f.read(path+".example", in, in.Example)
	}
}

func (in *Input) settleBounds(path string, f *faults) {
	if in.Type == TypeBoolean && (in.Min != nil || in.Max != nil) {
		f.add(path, "min and max do not apply to the type %s", in.Type)
		return
	}
	bound := Input{Name: "it", Type: in.Type.ofBounds()}
	if in.Type.hasLength() {
		bound.Min, bound.Max = encode(0), encode(in.Type.greatestLength())
	}
	in.Min, in.Max = f.read(path+".min", &bound, in.Min), f.read(path+".max", &bound, in.Max)
	least, hasLeast := in.bound(in.Min)
	if most, hasMost := in.bound(in.Max); hasLeast && hasMost && least > most {
		f.add(path+".max", "is less than min")
	}
}

func (t Type) greatestLength() int64 {
	if t.isCollection() {
		return maxItems
	}
	return maxStringLength
}

// read is Input.Read for a value in the profile, where null is the same as no value.
func (f *faults) read(path string, in *Input, value Value) Value {
	if value == nil || string(value) == "null" {
		return nil
	}
	value, err := in.Read(value)
	if err != nil {
		f.add(path, "%v", err)
	}
	return value
}

func join[T ~string](values []T) string {
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = string(value)
	}
	return strings.Join(texts, ", ")
}
