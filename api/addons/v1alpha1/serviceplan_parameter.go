package v1alpha1

// ParameterType is the type of a parameter's value.
// +kubebuilder:validation:Enum=String;Password;Secret;Float64;Integer;Boolean;JSON;Bytes;Any;Resource
type ParameterType string

const (
	// ParameterString is text.
	ParameterString ParameterType = "String"
	// ParameterPassword is text that comes from a Secret, or else is generated once.
	ParameterPassword ParameterType = "Password"
	// ParameterSecret is text that comes from a Secret, and is never generated.
	ParameterSecret ParameterType = "Secret"
	// ParameterFloat64 is a number.
	ParameterFloat64 ParameterType = "Float64"
	// ParameterInteger is a whole number.
	ParameterInteger ParameterType = "Integer"
	// ParameterBoolean is true or false.
	ParameterBoolean ParameterType = "Boolean"
	// ParameterJSON is an object or a list, given as such or as JSON text.
	ParameterJSON ParameterType = "JSON"
	// ParameterBytes is binary data, as base64.
	ParameterBytes ParameterType = "Bytes"
	// ParameterAny is a value of any type, taken as it is given.
	ParameterAny ParameterType = "Any"
	// ParameterResource is the name of another ServiceInstance of the tenant's namespace. Expressions see its ID.
	ParameterResource ParameterType = "Resource"
)

// Confidential reports whether values of the type are kept in Secrets only.
func (t ParameterType) Confidential() bool { return t == ParameterPassword || t == ParameterSecret }

// APIParameter is a value that a tenant gives, as $var.<key>.
// +kubebuilder:validation:XValidation:rule="!(has(self.options) && has(self.labeledOptions))",message="set options or labeledOptions, not both"
// +kubebuilder:validation:XValidation:rule="!(self.type in ['Password', 'Secret']) || !(has(self.defaultValue) || has(self.options) || has(self.labeledOptions))",message="a Password or a Secret has no defaultValue or options, which every reader of the plan would know"
type APIParameter struct {
	// key is the name under which a tenant gives the value. Services that declare the same key share the value.
	// +required
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[A-Za-z][-A-Za-z0-9_]*$`
	Key string `json:"key,omitempty"`

	// name is the parameter's name for people.
	// +optional
	// +kubebuilder:validation:MaxLength=256
	Name string `json:"name,omitempty"`

	// description says what the parameter does.
	// +optional
	// +kubebuilder:validation:MaxLength=2048
	Description string `json:"description,omitempty"`

	// type of the value. A Password comes from a Secret or is generated once; a Secret is never generated. JSON is an
	// object or a list, Bytes is base64, and Resource names another ServiceInstance of the tenant's namespace.
	// +required
	Type ParameterType `json:"type,omitempty"`

	// required refuses an order that lacks the value, unless there is a default or it can be generated.
	// +optional
	Required bool `json:"required,omitempty"`

	// modifiable lets the tenant change the value later. Unset, it is fixed once the instance has it.
	// +optional
	Modifiable bool `json:"modifiable,omitempty"`

	// export shows the value in the instance's status. A Password or a Secret is never shown there.
	// +optional
	Export bool `json:"export,omitempty"`

	// defaultValue is used if the tenant gives none. It is text whatever the type, such as "3" or "true".
	// +optional
	// +kubebuilder:validation:MaxLength=16384
	DefaultValue *string `json:"defaultValue,omitempty"`

	// options lists the allowed values, written like defaultValue.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=256
	// +kubebuilder:validation:items:MaxLength=2048
	Options []string `json:"options,omitempty"`

	// labeledOptions gives the allowed values, each under a name for people. Tenants give the value.
	// +optional
	// +kubebuilder:validation:MinProperties=1
	// +kubebuilder:validation:MaxProperties=256
	LabeledOptions map[string]PlanText `json:"labeledOptions,omitempty"`

	// limits bounds a number, or the length of a text.
	// +optional
	Limits ParameterLimits `json:"limits,omitempty,omitzero"`

	// regex is an RE2 pattern that the whole of a text must match.
	// +optional
	// +kubebuilder:validation:MaxLength=1024
	Regex string `json:"regex,omitempty"`

	// parameterDependencyMap hands the value on: from the name of a service in dependsOn to the key of its parameter.
	// +optional
	// +kubebuilder:validation:MaxProperties=16
	ParameterDependencyMap map[string]PlanText `json:"parameterDependencyMap,omitempty"`
}

// PlanText is a short text in a plan.
// +kubebuilder:validation:MaxLength=2048
type PlanText string

// ParameterLimits bounds a value. The bounds themselves are allowed.
type ParameterLimits struct {
	// min is the least that a number may be.
	// +optional
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=number
	Min *float64 `json:"min,omitempty"`

	// max is the most that a number may be.
	// +optional
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=number
	Max *float64 `json:"max,omitempty"`

	// minLength is the least number of characters in a text, or of bytes in Bytes.
	// +optional
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=65536
	MinLength *int32 `json:"minLength,omitempty"`

	// maxLength is the greatest number of characters in a text, or of bytes in Bytes.
	// +optional
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65536
	MaxLength *int32 `json:"maxLength,omitempty"`
}
