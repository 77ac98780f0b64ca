package lifecycle

import (
	"encoding/json"
	"time"
)

// Offer is a version of an offering that a namespace may order.
type Offer struct {
	Namespace   string           `json:"namespace" doc:"The namespace of the plan's author."`
	Offering    string           `json:"offering"`
	Version     string           `json:"version"`
	Preferred   bool             `json:"preferred" doc:"Whether an order that names no version gets this one."`
	DisplayName string           `json:"displayName,omitempty"`
	Description string           `json:"description,omitempty"`
	Dedicated   bool             `json:"dedicated" doc:"Whether each instance gets a cluster of its own."`
	Parameters  []OfferParameter `json:"parameters" doc:"What an order may give, sorted by key."`
	Unavailable string           `json:"unavailable,omitempty" doc:"What the author must mend before an order can succeed."`
}

// OfferParameter is a field of an order form.
type OfferParameter struct {
	Key         string        `json:"key"`
	Name        string        `json:"name,omitempty" doc:"The name for people."`
	Description string        `json:"description,omitempty"`
	Type        string        `json:"type" enum:"String,Password,Secret,Float64,Integer,Boolean,JSON,Bytes,Any,Resource" doc:"A Password or a Secret goes into an order's passwords, and any other into its parameters. A Password that is left out is generated."`
	Required    bool          `json:"required" doc:"Whether an order must give it, as it has no default and is not generated."`
	Modifiable  bool          `json:"modifiable" doc:"Whether it can be changed later."`
	Default     *string       `json:"default,omitempty" doc:"As text, whatever the type."`
	Options     []OfferOption `json:"options,omitempty" doc:"The allowed values, if they are listed."`
	Min         *float64      `json:"min,omitempty"`
	Max         *float64      `json:"max,omitempty"`
	MinLength   *int32        `json:"minLength,omitempty"`
	MaxLength   *int32        `json:"maxLength,omitempty"`
	Pattern     string        `json:"pattern,omitempty" doc:"An RE2 pattern for the whole text."`
}

// OfferOption is an allowed value.
type OfferOption struct {
	Value string `json:"value"`
	Label string `json:"label"`
}

// OrderRequest is what a user chooses for a new instance of a service.
type OrderRequest struct {
	Name          string                     `json:"name" doc:"Lower-case letters, digits and dashes."`
	PlanNamespace string                     `json:"planNamespace,omitempty" doc:"The offer's namespace. By default the instance's own."`
	Offering      string                     `json:"offering"`
	Version       string                     `json:"version,omitempty" doc:"By default the preferred one."`
	Parameters    map[string]json.RawMessage `json:"parameters,omitempty" maxProperties:"128" doc:"Values by key. Numbers, Booleans and JSON may also be given as text."`
	Passwords     map[string]string          `json:"passwords,omitempty" maxProperties:"32" doc:"Values of the types Password and Secret, by key. They go into a Secret, and into no plan or manifest."`
}

// InstanceState says in one word how an instance is.
type InstanceState string

// The states of an instance, named like those of a cluster.
const (
	InstanceProvisioning        InstanceState = "PROVISIONING"
	InstanceProvisioningFailure InstanceState = "PROVISIONING_FAILURE"
	InstanceRunning             InstanceState = "RUNNING"
	InstanceWarning             InstanceState = "WARNING"
	InstanceDeprovisioning      InstanceState = "DEPROVISIONING"
)

// Instance is an ordered service.
type Instance struct {
	Namespace     string                     `json:"namespace"`
	Name          string                     `json:"name"`
	UID           string                     `json:"uid"`
	Created       time.Time                  `json:"created"`
	PlanNamespace string                     `json:"planNamespace"`
	Offering      string                     `json:"offering"`
	Version       string                     `json:"version,omitempty" doc:"The version that runs, or else the one that was ordered."`
	State         InstanceState              `json:"state" enum:"PROVISIONING,PROVISIONING_FAILURE,RUNNING,WARNING,DEPROVISIONING"`
	Reason        string                     `json:"reason,omitempty" doc:"Why it is not running, in one word."`
	Message       string                     `json:"message,omitempty" doc:"Why it is not running."`
	Cluster       string                     `json:"cluster,omitempty" doc:"Where it runs, in the plan's namespace."`
	Parameters    map[string]json.RawMessage `json:"parameters,omitempty" doc:"The accepted values that the plan exports. Never a password."`
	Endpoints     []InstanceEndpoint         `json:"endpoints"`
	Outputs       []InstanceOutput           `json:"outputs"`
	HasSecrets    bool                       `json:"hasSecrets" doc:"Whether there are generated passwords to ask for."`
}

// InstanceEndpoint is an address of an instance.
type InstanceEndpoint struct {
	Service        string  `json:"service"`
	Name           string  `json:"name"`
	Host           string  `json:"host"`
	Ports          []int32 `json:"ports,omitempty"`
	Primary        bool    `json:"primary"`
	NetworkingType string  `json:"networkingType,omitempty" doc:"PUBLIC, PRIVATE or INTERNAL."`
}

// InstanceOutput is a value that a service reports.
type InstanceOutput struct {
	Service string `json:"service"`
	Name    string `json:"name"`
	Value   string `json:"value,omitempty"`
	Missing string `json:"missing,omitempty" doc:"Why there is no value."`
}

// InstanceDetail is an instance with its events.
type InstanceDetail struct {
	Instance
	Events       []InstanceEvent `json:"events" doc:"Newest first, at most 50. Kubernetes keeps them for about an hour."`
	EventsHidden bool            `json:"eventsHidden" doc:"Whether the caller lacks the right to list events."`
}

// InstanceEvent is something that happened to an instance.
type InstanceEvent struct {
	Time    time.Time `json:"time"`
	Warning bool      `json:"warning"`
	Reason  string    `json:"reason"`
	Message string    `json:"message"`
}

// InstanceSecret is a generated password.
type InstanceSecret struct {
	Key   string `json:"key" doc:"The parameter's key."`
	Value string `json:"value"`
}
