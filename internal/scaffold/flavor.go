// Package scaffold writes a first cluster's manifests from the shipped templates, with the Secrets in a file of their own.
package scaffold

import (
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/cluster-api/cmd/clusterctl/client/yamlprocessor"

	"github.com/omnebula/omnebula"
)

// DefaultFlavor is the template without a flavor.
const DefaultFlavor = "default"

const topologyFlavor = "topology"

// Flavors are those that need no providers but Omnebula's, and no ClusterClass.
var Flavors = []string{DefaultFlavor, "router", "autoscaler", "omni", "omni-class", "openchami", "hybrid"}

// Flavor is a cluster template.
type Flavor struct {
	Name string

	text []byte
	// defaults has nil for a variable that is required.
	defaults map[string]*string
}

// LoadFlavor returns one of Flavors.
func LoadFlavor(name string) (*Flavor, error) {
	file := "templates/cluster-template-" + name + ".yaml"
	if name == DefaultFlavor {
		file = "templates/cluster-template.yaml"
	}
	text, err := omnebula.Assets.ReadFile(file)
	switch {
	case err != nil:
		return nil, fmt.Errorf("there is no flavor %q: choose one of %s", name, strings.Join(Flavors, ", "))
	case name == topologyFlavor:
		return nil, fmt.Errorf("the flavor %s needs a ClusterClass: use `omnebula profile build` and `omnebula create cluster`, or clusterctl", name)
	case !slices.Contains(Flavors, name):
		return nil, fmt.Errorf("the flavor %s needs other providers: install them, and use `clusterctl generate cluster --flavor %[1]s`", name)
	}
	defaults, err := yamlprocessor.NewSimpleProcessor().GetVariableMap(text)
	return &Flavor{Name: name, text: text, defaults: defaults}, err
}

// Uses reports whether the variable has an effect in this flavor.
func (f *Flavor) Uses(v Variable) bool {
	_, used := f.defaults[v.Name]
	return used
}

// Requires reports whether the flavor uses the variable, and has no value of its own for it.
func (f *Flavor) Requires(v Variable) bool {
	return f.Uses(v) && f.defaults[v.Name] == nil
}
