package v1alpha1

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ServiceInstanceStatus is the observed state of a ServiceInstance.
type ServiceInstanceStatus struct {
	// conditions holds Accepted, which is true when the spec is in effect; Available, which is true when the service
	// runs as last accepted; Ready, which is true when both are; and Paused.
	// +optional
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=32
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// observedGeneration is the generation that this status describes.
	// +optional
	// +kubebuilder:validation:Minimum=1
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// version is the version of the offering that the instance is on.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	Version string `json:"version,omitempty"`

	// clusterName is the Cluster that the instance runs on, in the plan's namespace.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	ClusterName string `json:"clusterName,omitempty"`

	// namespace is the instance's namespace in that cluster.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	Namespace string `json:"namespace,omitempty"`

	// passwordSecretName names a Secret of this object's namespace that holds the generated passwords, each under
	// its parameter's key.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	PasswordSecretName string `json:"passwordSecretName,omitempty"`

	// parameters holds the accepted values of the parameters that the plan exports, defaults included.
	// +optional
	// +kubebuilder:validation:MaxProperties=2048
	Parameters map[string]apiextensionsv1.JSON `json:"parameters,omitempty"`

	// endpoints are the addresses that the plan gives for the instance. They work once it is available.
	// +optional
	// +listType=map
	// +listMapKey=service
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=256
	Endpoints []InstanceEndpoint `json:"endpoints,omitempty"`

	// outputs are what the plan shows of the services' own status.
	// +optional
	// +listType=map
	// +listMapKey=service
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=512
	Outputs []InstanceOutput `json:"outputs,omitempty"`
}

// InstanceEndpoint is an address of an instance.
type InstanceEndpoint struct {
	// service is the part of the plan that has the endpoint.
	// +required
	// +kubebuilder:validation:MaxLength=63
	Service string `json:"service,omitempty"`

	// name is the plan's name for the endpoint.
	// +required
	// +kubebuilder:validation:MaxLength=256
	Name string `json:"name,omitempty"`

	// host is a DNS name or an IP address.
	// +required
	// +kubebuilder:validation:MaxLength=1024
	Host string `json:"host,omitempty"`

	// ports are the endpoint's port numbers.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=32
	Ports []int32 `json:"ports,omitempty"`

	// primary marks the endpoint that most clients should use.
	// +optional
	Primary bool `json:"primary,omitempty"`

	// networkingType says from where the endpoint can be reached.
	// +optional
	NetworkingType NetworkingType `json:"networkingType,omitempty"`
}

// InstanceOutput is one value that a service reports.
type InstanceOutput struct {
	// service is the part of the plan that has the output.
	// +required
	// +kubebuilder:validation:MaxLength=63
	Service string `json:"service,omitempty"`

	// name is the plan's name for the output.
	// +required
	// +kubebuilder:validation:MaxLength=256
	Name string `json:"name,omitempty"`

	// value is text as it is, and anything else as JSON.
	// +optional
	// +kubebuilder:validation:MaxLength=8192
	Value string `json:"value,omitempty"`

	// missing says why there is no value. It does not keep the instance from being ready.
	// +optional
	// +kubebuilder:validation:MaxLength=2560
	Missing string `json:"missing,omitempty"`
}
