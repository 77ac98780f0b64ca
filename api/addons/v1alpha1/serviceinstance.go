package v1alpha1

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/omnebula/omnebula/api/shared"
)

// ServiceInstanceKind is the kind of ServiceInstance.
const ServiceInstanceKind = "ServiceInstance"

// ServiceInstanceSpec is a tenant's order. Where the instance runs is for the plan's author to say.
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.ownerID) || (has(self.ownerID) && self.ownerID == oldSelf.ownerID)",message="ownerID cannot be changed or removed"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.instanceID) || (has(self.instanceID) && self.instanceID == oldSelf.instanceID)",message="instanceID cannot be changed or removed"
type ServiceInstanceSpec struct {
	// plan names what is ordered.
	// +required
	Plan OfferingReference `json:"plan,omitempty,omitzero"`

	// parameters holds values for the plan's apiParameters, by key. Quote text that YAML would read as something
	// else, such as "no" or "0123". A password is refused here: see passwords.
	// +optional
	// +kubebuilder:validation:MaxProperties=128
	Parameters map[string]apiextensionsv1.JSON `json:"parameters,omitempty"`

	// passwords says where the values of the plan's password parameters are. One that is not listed is generated,
	// once, and shown in the Secret <name>-passwords.
	// +optional
	// +listType=map
	// +listMapKey=parameter
	// +kubebuilder:validation:MaxItems=32
	Passwords []PasswordSource `json:"passwords,omitempty"`

	// deletionPolicy says what deleting this object does. Delete, the default, destroys the service and its data,
	// and waits for a shared cluster that does not answer. Orphan leaves the service running, and does not wait.
	// +optional
	DeletionPolicy DeletionPolicy `json:"deletionPolicy,omitempty"`

	// ownerID is the random origin of the mark on what this object makes.
	// The controller sets it, once. Leave it out of manifests.
	// +optional
	// +kubebuilder:validation:MinLength=16
	// +kubebuilder:validation:MaxLength=64
	// +kubebuilder:validation:Pattern=`^[0-9a-z-]+$`
	OwnerID string `json:"ownerID,omitempty"`

	// instanceID is the plan's $sys.id. The controller sets it when the instance has been placed, which from
	// then on never happens again. Leave it out of manifests.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	InstanceID string `json:"instanceID,omitempty"`
}

// OfferingReference names an offering, and perhaps one of its versions.
// +kubebuilder:validation:XValidation:rule="self.offering == oldSelf.offering && has(self.__namespace__) == has(oldSelf.__namespace__) && (!has(self.__namespace__) || self.__namespace__ == oldSelf.__namespace__)",message="the offering and its namespace cannot change; order another ServiceInstance"
type OfferingReference struct {
	// namespace of the offering's ServicePlans. Unset, it is the instance's own. It cannot change.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Namespace string `json:"namespace,omitempty"`

	// offering is the name that the ServicePlans of all its versions share. It cannot change.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Offering string `json:"offering,omitempty"`

	// version is the version to run; change it to upgrade. Unset, a new instance gets the preferred version,
	// and an existing one stays on the version that it has.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	Version string `json:"version,omitempty"`
}

// PasswordSource gives one password parameter its value.
type PasswordSource struct {
	// parameter is the key of one of the plan's password parameters.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=128
	Parameter string `json:"parameter,omitempty"`

	// secretRef names the value, in this object's namespace. The key defaults to "password".
	// +required
	SecretRef shared.SecretKeyReference `json:"secretRef,omitempty,omitzero"`
}

// ServiceInstance is one tenant's instance of a service that ServicePlans offer.
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=serviceinstances,scope=Namespaced,categories=cluster-api
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta2=v1alpha1"
// +kubebuilder:metadata:labels="clusterctl.cluster.x-k8s.io/move-hierarchy="
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Offering",type=string,JSONPath=`.spec.plan.offering`
// +kubebuilder:printcolumn:name="Version",type=string,JSONPath=`.status.version`
// +kubebuilder:printcolumn:name="Cluster",type=string,JSONPath=`.status.clusterName`,priority=1
// +kubebuilder:printcolumn:name="Endpoint",type=string,JSONPath=`.status.endpoints[?(@.primary==true)].host`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type ServiceInstance struct {
	metav1.TypeMeta `json:",inline"`
	// metadata is the standard object metadata.
	// +optional
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec is the desired state.
	// +required
	Spec ServiceInstanceSpec `json:"spec,omitempty,omitzero"`

	// status is the observed state.
	// +optional
	Status ServiceInstanceStatus `json:"status,omitempty,omitzero"`
}

// GetConditions returns the conditions.
func (i *ServiceInstance) GetConditions() []metav1.Condition { return i.Status.Conditions }

// SetConditions replaces the conditions.
func (i *ServiceInstance) SetConditions(conditions []metav1.Condition) {
	i.Status.Conditions = conditions
}

// PlanNamespace returns the namespace of the offering's ServicePlans, and of the Cluster that the instance runs on.
func (i *ServiceInstance) PlanNamespace() string {
	if i.Spec.Plan.Namespace == "" {
		return i.Namespace
	}
	return i.Spec.Plan.Namespace
}

// ServiceInstanceList is a list of ServiceInstances.
// +kubebuilder:object:root=true
type ServiceInstanceList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []ServiceInstance `json:"items"`
}
