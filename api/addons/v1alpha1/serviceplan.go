package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/omnebula/omnebula/api/shared"
)

// ServicePlanKind is the kind of ServicePlan.
const ServicePlanKind = "ServicePlan"

// PlanLifecycle says whether a version of an offering can be ordered.
// +kubebuilder:validation:Enum=Preferred;Active;Deprecated
type PlanLifecycle string

const (
	// PlanPreferred marks the version that an order gets if it names none.
	PlanPreferred PlanLifecycle = "Preferred"
	// PlanActive marks a version that an order gets by naming it.
	PlanActive PlanLifecycle = "Active"
	// PlanDeprecated marks a version that keeps its instances and takes no more.
	PlanDeprecated PlanLifecycle = "Deprecated"
)

// ServicePlanSpec is one version of an offering. Only lifecycle, tenants, displayName and description can change.
// +kubebuilder:validation:XValidation:rule="self.offering == oldSelf.offering && self.version == oldSelf.version",message="offering and version cannot change; publish another ServicePlan"
// +kubebuilder:validation:XValidation:rule="self.services == oldSelf.services",message="services cannot change; publish another version",fieldPath=".services"
// +kubebuilder:validation:XValidation:rule="self.placement == oldSelf.placement",message="placement cannot change; publish another version",fieldPath=".placement"
// +kubebuilder:validation:XValidation:rule="has(self.secrets) == has(oldSelf.secrets) && (!has(self.secrets) || self.secrets == oldSelf.secrets)",message="secrets cannot change; edit the Secret itself, or publish another version",fieldPath=".secrets"
type ServicePlanSpec struct {
	// offering is the name under which tenants order, such as "postgres". All its versions share it.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Offering string `json:"offering,omitempty"`

	// version tells this plan from the others of its offering, such as "1.0". Versions have no order.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	Version string `json:"version,omitempty"`

	// lifecycle is Preferred for the version that an order gets if it names none, Active, the default, for one that
	// must be named, and Deprecated for one that keeps its instances and takes no more.
	// +optional
	Lifecycle PlanLifecycle `json:"lifecycle,omitempty"`

	// displayName is the offering's name for people.
	// +optional
	// +kubebuilder:validation:MaxLength=256
	DisplayName string `json:"displayName,omitempty"`

	// description says what tenants get.
	// +optional
	// +kubebuilder:validation:MaxLength=4096
	Description string `json:"description,omitempty"`

	// tenants says which namespaces may order, besides the plan's own.
	// +optional
	Tenants PlanTenants `json:"tenants,omitempty,omitzero"`

	// placement says where instances run.
	// +required
	Placement PlanPlacement `json:"placement,omitempty,omitzero"`

	// secrets are the author's values that all instances share, as $secret.<name>.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=32
	Secrets []PlanSecret `json:"secrets,omitempty"`

	// services are the parts of every instance. They share its namespace.
	// +required
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=16
	Services []PlanService `json:"services,omitempty"`
}

// PlanTenants admits the namespaces that are listed, and those that match.
type PlanTenants struct {
	// namespaces admits namespaces by name.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=256
	// +kubebuilder:validation:items:MaxLength=63
	// +kubebuilder:validation:items:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Namespaces []string `json:"namespaces,omitempty"`

	// namespaceSelector admits namespaces by their labels; {} admits all. Use labels that tenants cannot set.
	// +optional
	NamespaceSelector *metav1.LabelSelector `json:"namespaceSelector,omitempty"`
}

// PlanSecret gives a name to one value of a Secret.
type PlanSecret struct {
	// name is what follows "$secret." in an expression.
	// +required
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[A-Za-z_][-A-Za-z0-9_]*$`
	Name string `json:"name,omitempty"`

	// secretRef names a Secret of the plan's namespace. Its key defaults to this entry's name.
	// +required
	SecretRef shared.SecretKeyReference `json:"secretRef,omitempty,omitzero"`
}

// ServicePlanStatus is the observed state of a ServicePlan.
type ServicePlanStatus struct {
	// conditions holds Ready, which is true when the plan is valid and has what its instances need.
	// +optional
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=32
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// observedGeneration is the generation that this status describes.
	// +optional
	// +kubebuilder:validation:Minimum=1
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// instances counts the ServiceInstances that are on this version.
	// +optional
	// +kubebuilder:validation:Minimum=0
	Instances *int32 `json:"instances,omitempty"`
}

// ServicePlan offers an operator's resource or a Helm chart as a service that tenants order. Each object is one version.
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=serviceplans,scope=Namespaced,categories=cluster-api
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta2=v1alpha1"
// +kubebuilder:metadata:labels="clusterctl.cluster.x-k8s.io/move-hierarchy="
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Offering",type=string,JSONPath=`.spec.offering`
// +kubebuilder:printcolumn:name="Version",type=string,JSONPath=`.spec.version`
// +kubebuilder:printcolumn:name="Lifecycle",type=string,JSONPath=`.spec.lifecycle`
// +kubebuilder:printcolumn:name="Instances",type=integer,JSONPath=`.status.instances`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type ServicePlan struct {
	metav1.TypeMeta `json:",inline"`
	// metadata is the standard object metadata.
	// +optional
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec is the desired state.
	// +required
	Spec ServicePlanSpec `json:"spec,omitempty,omitzero"`

	// status is the observed state.
	// +optional
	Status ServicePlanStatus `json:"status,omitempty,omitzero"`
}

// GetConditions returns the conditions.
func (p *ServicePlan) GetConditions() []metav1.Condition { return p.Status.Conditions }

// SetConditions replaces the conditions.
func (p *ServicePlan) SetConditions(conditions []metav1.Condition) { p.Status.Conditions = conditions }

// ServicePlanList is a list of ServicePlans.
// +kubebuilder:object:root=true
type ServicePlanList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []ServicePlan `json:"items"`
}
