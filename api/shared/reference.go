package shared

// LocalReference names an object in the same namespace.
type LocalReference struct {
	// name of the object.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`
	Name string `json:"name,omitempty"`
}

// SecretKeyReference names one value of a Secret in the same namespace.
type SecretKeyReference struct {
	LocalReference `json:",inline"`

	// key of the value in the Secret. The field that holds this reference names the default.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[-._a-zA-Z0-9]+$`
	Key string `json:"key,omitempty"`
}

// KeyOr returns the key, or fallback if none is set.
func (r SecretKeyReference) KeyOr(fallback string) string {
	if r.Key == "" {
		return fallback
	}
	return r.Key
}
