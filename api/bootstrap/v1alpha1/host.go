package v1alpha1

import "slices"

// HostSettings are the Talos settings that belong to one registered host, whichever Machine has it.
type HostSettings struct {
	// install says where Talos is installed on this host. It wins over the OmniConfig's.
	// +optional
	Install Install `json:"install,omitempty,omitzero"`

	TalosSettings `json:",inline"`
}

// WithHost returns the spec with a host's settings laid over it. A host's patch replaces one of the same name.
func (s OmniConfigSpec) WithHost(host *HostSettings) OmniConfigSpec {
	if host == nil {
		return s
	}
	if host.Install.Disk != "" {
		s.Install.Disk = host.Install.Disk
	}
	if host.SystemExtensions != nil {
		s.SystemExtensions = host.SystemExtensions
	}
	if host.KernelArgs != nil {
		s.KernelArgs = host.KernelArgs
	}
	replaced := func(patch Patch) bool {
		return slices.ContainsFunc(host.Patches, func(own Patch) bool { return own.Name == patch.Name })
	}
	s.Patches = append(slices.DeleteFunc(slices.Clone(s.Patches), replaced), host.Patches...)
	return s
}
