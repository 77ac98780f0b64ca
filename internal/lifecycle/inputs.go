package lifecycle

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/omnebula/omnebula/internal/profile"
	"github.com/omnebula/omnebula/internal/upgrade"
)

func choiceOf(flavour string, count *int32, inputs map[string]string) profile.Choice {
	choice := profile.Choice{Flavour: flavour, Count: count, Inputs: map[string]profile.Value{}}
	for name, text := range inputs {
		choice.Inputs[name] = profile.Text(text)
	}
	return choice
}

// allInputs adds the inputs that have a field of their own in the request.
func (r CreateClusterRequest) allInputs(p *profile.Profile) (map[string]string, error) {
	own := map[string]string{profile.PublicNetworkInput: r.PublicNetwork, profile.PrivateNetworkInput: r.PrivateNetwork}
	if talos, err := chooseTalos(p, r.Talos); err != nil {
		return nil, err
	} else if talos != nil {
		own[talos.Name] = upgrade.Normalize(r.Talos)
	}
	inputs := map[string]string{}
	maps.Copy(inputs, r.Inputs)
	for _, name := range slices.Sorted(maps.Keys(own)) {
		if own[name] == "" {
			continue
		}
		if other, twice := inputs[name]; twice && other != own[name] {
			return nil, invalid("inputs."+name, "%s is given twice, as %s and as %s", name, quote(own[name]), quote(other))
		}
		inputs[name] = own[name]
	}
	return inputs, nil
}

// blame points an error about such an input at its own field, unless it was given among the inputs.
func (r CreateClusterRequest) blame(err error) error {
	if refusal, ok := errors.AsType[*Error](err); ok {
		name := strings.TrimPrefix(refusal.Field, "inputs.")
		if _, given := r.Inputs[name]; !given && (name == profile.PublicNetworkInput || name == profile.PrivateNetworkInput) {
			refusal.Field = name
		}
	}
	return err
}

// refusal is fromProfile, with the networks that the profile does not know of.
func (f Family) refusal(path string, err error) error {
	if refusal, ok := errors.AsType[*profile.Error](err); ok && len(refusal.Valid) == 0 && strings.HasSuffix(refusal.Message, "is required") {
		if input := f.profile.Input(strings.TrimPrefix(refusal.Field, "inputs.")); input != nil && input.Type == profile.TypeNetwork {
			refusal.Valid = f.Networks
		}
	}
	return fromProfile(path, err)
}

func (f Family) checkNetworks(path string, inputs map[string]string) error {
	if len(f.Networks) == 0 || f.NetworksPartial {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(inputs)) {
		if input := f.profile.Input(name); input != nil && input.Type == profile.TypeNetwork && !slices.Contains(f.Networks, inputs[name]) {
			refusal := invalid(path+"inputs."+name, "OpenNebula has no network %s for %s", quote(inputs[name]), name).listing(f.Networks)
			refusal.Message += " (a new network is listed within ten minutes)"
			return refusal
		}
	}
	return nil
}
