// Package imagefactory knows how Talos's Image Factory, and a static mirror of it, name what they serve.
package imagefactory

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"

	"go.yaml.in/yaml/v3"
)

// Schematic is what an image has beyond plain Talos.
type Schematic struct {
	// Extensions are official system extensions, in any order.
	Extensions []string
	// KernelArgs are added to the kernel's command line, in this order.
	KernelArgs []string
}

// document has the factory's order of fields, on which IDs depend.
type document struct {
	Customization struct {
		ExtraKernelArgs  []string `yaml:"extraKernelArgs,omitempty"`
		SystemExtensions struct {
			OfficialExtensions []string `yaml:"officialExtensions,omitempty"`
		} `yaml:"systemExtensions,omitempty"`
	} `yaml:"customization"`
}

// YAML is the schematic in the form that the factory hashes.
func (s Schematic) YAML() []byte {
	var d document
	d.Customization.ExtraKernelArgs = s.KernelArgs
	d.Customization.SystemExtensions.OfficialExtensions = slices.Compact(slices.Sorted(slices.Values(s.Extensions)))
	text, err := yaml.Marshal(d)
	if err != nil {
		panic(err) // Lists of strings always have a YAML form.
	}
	return text
}

// ID is the name that every factory gives the schematic.
func (s Schematic) ID() string { return fmt.Sprintf("%x", sha256.Sum256(s.YAML())) }

var extensionPattern = regexp.MustCompile(`^[a-z0-9][-a-z0-9._]*/[a-z0-9][-a-z0-9._]*$`)

func (s Schematic) validate() error {
	for _, extension := range s.Extensions {
		if !extensionPattern.MatchString(extension) {
			return fmt.Errorf("the extension %q does not look like siderolabs/qemu-guest-agent", extension)
		}
	}
	return nil
}
