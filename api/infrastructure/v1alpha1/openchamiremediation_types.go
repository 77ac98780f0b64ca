package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// RemediatedCondition says what an OpenCHAMIRemediation does. It is never true: Cluster API deletes the object on success.
const RemediatedCondition = "Remediated"

// Reasons of RemediatedCondition.
const (
	// NotUnhealthyReason means that the Machine does not show a failed health check.
	NotUnhealthyReason = "NotUnhealthy"
	// ResumingReason means that a pause has just ended, and the health check gets time to look again.
	ResumingReason = "Resuming"
	// PowerCycledReason means that the node was restarted, and has time left to recover.
	PowerCycledReason = "PowerCycled"
	// PowerCycleBlockedReason means that the node cannot be restarted at present.
	PowerCycleBlockedReason = "PowerCycleBlocked"
	// ReplacingReason means that the Machine has been left to its owner to replace.
	ReplacingReason = "Replacing"
)

// OpenCHAMIRemediationSettings say how hard to try before a Machine is replaced.
type OpenCHAMIRemediationSettings struct {
	// powerCycles is how often the node is restarted. When unset, it is 1.
	// +optional
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=10
	PowerCycles int32 `json:"powerCycles,omitempty"`

	// timeoutSeconds is how long the node has to become healthy after each restart, and how long a
	// restart that cannot be made is tried again. When unset, it is 900.
	// +optional
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=86400
	TimeoutSeconds int32 `json:"timeoutSeconds,omitempty"`
}

// OpenCHAMIRemediationSpec is the settings, and what has been tried.
type OpenCHAMIRemediationSpec struct {
	OpenCHAMIRemediationSettings `json:",inline"`

	// cycledAt is written by the provider: the time of each restart, stored before it is asked for.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=10
	CycledAt []metav1.Time `json:"cycledAt,omitempty"`
}

// OpenCHAMIRemediationStatus is what the provider has observed.
type OpenCHAMIRemediationStatus struct {
	// conditions are Remediated and Paused.
	// +optional
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=32
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// resumedAt is when the last pause ended.
	// +optional
	ResumedAt metav1.Time `json:"resumedAt,omitempty,omitzero"`
}

// OpenCHAMIRemediation restarts the node of an unhealthy Machine, and has the Machine replaced if that does not
// help. A MachineHealthCheck makes it from a template, and deletes it once the Machine is healthy.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:categories=cluster-api
// +kubebuilder:metadata:labels="cluster.x-k8s.io/v1beta2=v1alpha1"
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Cluster",type=string,JSONPath=`.metadata.labels['cluster\.x-k8s\.io/cluster-name']`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Remediated")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=".metadata.creationTimestamp"
type OpenCHAMIRemediation struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec holds the settings and the restarts so far.
	// +optional
	Spec OpenCHAMIRemediationSpec `json:"spec,omitempty,omitzero"`

	// status says what is awaited.
	// +optional
	Status OpenCHAMIRemediationStatus `json:"status,omitempty,omitzero"`
}

// GetConditions implements Cluster API's conditions.Getter.
func (r *OpenCHAMIRemediation) GetConditions() []metav1.Condition { return r.Status.Conditions }

// SetConditions implements Cluster API's conditions.Setter.
func (r *OpenCHAMIRemediation) SetConditions(conditions []metav1.Condition) {
	r.Status.Conditions = conditions
}

// OpenCHAMIRemediationList is a list of OpenCHAMIRemediation objects.
//
// +kubebuilder:object:root=true
type OpenCHAMIRemediationList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []OpenCHAMIRemediation `json:"items"`
}
