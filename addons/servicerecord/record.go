// Package servicerecord stores what a ServiceInstance's tenant must not be able to change: where the instance runs,
// which version it is on, its accepted values, and what was made for it. A record is a Secret in the plan's
// namespace, so that it moves with the Cluster and the plan.
package servicerecord

import (
	"encoding/json"
	"slices"
	"strings"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/internal/ownership"
)

const (
	formatVersion = 1
	idDigits      = 18
)

// ID returns the instance's $sys.id. Its namespace and name are hashed into it, so no tenant can choose another's.
func ID(instance *addonsv1.ServiceInstance) string {
	mark := ownership.Label(instance, instance.Spec.OwnerID)
	return "si-" + mark[strings.IndexByte(mark, '-')+1:][:idDigits]
}

// Record is one instance's state.
type Record struct {
	FormatVersion int `json:"formatVersion"`
	// Instance is the ServiceInstance, as namespace/name.
	Instance string  `json:"instance"`
	Plan     Plan    `json:"plan"`
	Cluster  Cluster `json:"cluster"`
	// Namespace says how far the namespace in the workload cluster has come.
	Namespace Stage `json:"namespace,omitempty"`
	// Values is the plan engine's own record: the seed, the accepted values and the passwords.
	Values json.RawMessage `json:"values"`
	// Parts lists all that may have been made, dependencies first. A part is listed before it is made.
	Parts []Part `json:"parts,omitempty"`
	// Charts holds, by chart name, a digest of how the instance wants each chart that its cluster shares.
	Charts map[string]string `json:"charts,omitempty"`
}

// Plan pins a version.
type Plan struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	Digest  string `json:"digest"`
}

// Cluster is where the instance runs.
type Cluster struct {
	Name      string `json:"name"`
	Dedicated bool   `json:"dedicated,omitempty"`
	// Shape is a digest of what a dedicated Cluster was last given. It is empty until the Cluster has been made.
	Shape string `json:"shape,omitempty"`
}

// Stage is empty before the first attempt to make something.
type Stage string

const (
	// Making means that it may exist.
	Making Stage = "Making"
	// Made means that it has existed, so that its absence is a loss.
	Made Stage = "Made"
)

// Part is an object in the instance's namespace or, with Release, a ClusterHelmRelease beside the record.
type Part struct {
	Service string `json:"service"`
	Release bool   `json:"release,omitempty"`
	Group   string `json:"group,omitempty"`
	Kind    string `json:"kind,omitempty"`
	Name    string `json:"name"`
}

// In reports whether the list has the same thing, for whichever service.
func (p Part) In(parts []Part) bool {
	return slices.ContainsFunc(parts, func(other Part) bool {
		other.Service = p.Service
		return other == p
	})
}

// Without returns the parts that are not among others.
func Without(parts, others []Part) []Part {
	return slices.DeleteFunc(slices.Clone(parts), func(part Part) bool { return part.In(others) })
}
