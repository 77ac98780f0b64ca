package profile

import "encoding/json"

// Value is an input's value, as JSON.
type Value = json.RawMessage

// Text returns a value as it is typed on a command line. An input of any type reads it: 3, true, 4Gi, a,b or k=v,l=w,
// and JSON for a list or a map.
func Text(text string) Value { return encode(text) }

// Type is the type of an input.
type Type string

// The types. Lists and maps hold strings.
const (
	TypeString  Type = "string"
	TypeInteger Type = "integer"
	TypeNumber  Type = "number"
	TypeBoolean Type = "boolean"
	TypeList    Type = "list"
	TypeMap     Type = "map"
	// TypeSize is an amount of memory or storage, such as 4Gi. A bare number is in MiB.
	TypeSize Type = "size"
	// TypeNetwork is the name of a virtual network in OpenNebula.
	TypeNetwork Type = "network"
)

// Scope says what an input is given for.
type Scope string

// The scopes.
const (
	ScopeCluster      Scope = "cluster"
	ScopeControlPlane Scope = "controlPlane"
	ScopeNodeGroup    Scope = "nodeGroup"
	// ScopeMachines is both: the control plane and each node group have a value of their own.
	ScopeMachines Scope = "machines"
)

// The inputs that --public-network and --private-network set.
const (
	PublicNetworkInput  = "publicNetwork"
	PrivateNetworkInput = "privateNetwork"
)

// Input is a value that users may give.
type Input struct {
	Name        string  `json:"name" doc:"The name of the input, and of its variable in the topology."`
	Description string  `json:"description,omitempty"`
	Type        Type    `json:"type" enum:"string,integer,number,boolean,list,map,size,network" doc:"Lists and maps hold strings. A size is like 4Gi, or a number of MiB."`
	Scope       Scope   `json:"scope,omitempty" enum:"cluster,controlPlane,nodeGroup,machines" doc:"What the input is given for; machines is the control plane and each node group."`
	Required    bool    `json:"required,omitempty" doc:"The user must give a value unless there is a default."`
	Immutable   bool    `json:"immutable,omitempty" doc:"A value that was given cannot be changed."`
	Default     Value   `json:"default,omitempty"`
	Example     Value   `json:"example,omitempty" doc:"A valid value, which is never applied."`
	Min         Value   `json:"min,omitempty" doc:"The least value of a number or size, or the least length of a string, list or map."`
	Max         Value   `json:"max,omitempty" doc:"The greatest value or length."`
	Pattern     string  `json:"pattern,omitempty" doc:"An RE2 expression that a string, or each string in a list or map, must match."`
	Enum        []Value `json:"enum,omitempty" doc:"The valid values, or those of each string in a list or map."`
}

// isFor reports whether the input is given at a place: ScopeCluster, ScopeControlPlane or ScopeNodeGroup.
func (in *Input) isFor(place Scope) bool {
	return in.Scope == place || (in.Scope == ScopeMachines && place != ScopeCluster)
}

// goesWith reports whether the input is chosen together with a role's flavour. The control plane's flavour is the cluster's.
func (in *Input) goesWith(role Scope) bool {
	return in.isFor(role) || (role == ScopeControlPlane && in.Scope == ScopeCluster)
}

// defaultIn returns the value that applies in a flavour when the user gives none, or nil.
func (in *Input) defaultIn(f *Flavour) Value {
	if value := f.Defaults[in.Name]; value != nil {
		return value
	}
	return in.Default
}

// encode is for values that came from JSON or are plain Go data, and so cannot fail.
func encode(value any) Value {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return data
}
