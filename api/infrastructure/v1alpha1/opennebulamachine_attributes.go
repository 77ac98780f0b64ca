package v1alpha1

// OpenNebulaText is a value that reaches OpenNebula exactly as written.
//
// +kubebuilder:validation:MaxLength=16384
// +kubebuilder:validation:XValidation:rule="!self.contains(']]>') && !self.contains('@^_^') && !self.contains('\\r')",message="OpenNebula cannot store ]]>, @^_^ or a carriage return"
// +kubebuilder:validation:XValidation:rule="self.trim().size() == self.size()",message="OpenNebula drops blanks and line ends around a value; remove them, as with |- in YAML"
type OpenNebulaText string

// OpenNebulaFieldText is a shorter OpenNebulaText.
//
// +kubebuilder:validation:MaxLength=2048
// +kubebuilder:validation:XValidation:rule="!self.contains(']]>') && !self.contains('@^_^') && !self.contains('\\r')",message="OpenNebula cannot store ]]>, @^_^ or a carriage return"
// +kubebuilder:validation:XValidation:rule="self.trim().size() == self.size()",message="OpenNebula drops blanks and line ends around a value; remove them, as with |- in YAML"
type OpenNebulaFieldText string

// OpenNebulaFields are the fields of a vector attribute.
//
// +kubebuilder:validation:MinProperties=1
// +kubebuilder:validation:MaxProperties=24
// +kubebuilder:validation:XValidation:rule="self.all(k, k.matches('^[A-Z][A-Z0-9_]{0,63}$'))",message="names must be up to 64 capital letters, digits and underscores"
type OpenNebulaFields map[string]OpenNebulaFieldText

// OpenNebulaAttribute is an attribute of a VM's template: a single value, or a vector of fields.
//
// +kubebuilder:validation:XValidation:rule="has(self.value) != has(self.fields)",message="set exactly one of value and fields"
// +kubebuilder:validation:XValidation:rule="self.name != 'OS' || (has(self.fields) && !('UUID' in self.fields))",message="OS takes fields, and its UUID is the machine's identity and cannot be set"
// +kubebuilder:validation:XValidation:rule="self.name != 'LABELS' || (has(self.value) && !self.value.contains('omnebula/'))",message="LABELS takes a value, and labels under omnebula/ are the provider's"
// +kubebuilder:validation:XValidation:rule="!has(self.fields) || !(self.name == 'OS' && ('FIRMWARE' in self.fields || 'FIRMWARE_SECURE' in self.fields) || self.name == 'CPU_MODEL' && 'MODEL' in self.fields)",message="set firmware, secureBoot or cpuModel instead"
type OpenNebulaAttribute struct {
	// name is the attribute's name, such as FEATURES. What the machine has a field for cannot be set here.
	// +required
	// +kubebuilder:validation:MaxLength=64
	// +kubebuilder:validation:Pattern=`^[A-Z][A-Z0-9_]*$`
	// +kubebuilder:validation:XValidation:rule="!(self in ['NAME', 'CPU', 'VCPU', 'MEMORY', 'CONTEXT', 'DISK', 'NIC', 'PCI', 'SCHED_REQUIREMENTS', 'REQUIREMENTS']) && !self.startsWith('OMNEBULA_')",message="this attribute is the provider's, or has a field of its own"
	Name string `json:"name,omitempty"`

	// value replaces the base template's value. LABELS are added to the base template's.
	// +optional
	// +kubebuilder:validation:MinLength=1
	Value OpenNebulaText `json:"value,omitempty"`

	// fields are merged into the base template's vector of this name. INPUT, NIC_ALIAS, NUMA_NODE and
	// SCHED_ACTION can repeat, and are added to the base template's.
	// +optional
	Fields OpenNebulaFields `json:"fields,omitempty"`
}
