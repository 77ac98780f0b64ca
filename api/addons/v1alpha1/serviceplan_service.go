package v1alpha1

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

// PlanService is one part of an instance: an operator's resource, or a Helm release.
// +kubebuilder:validation:XValidation:rule="has(self.operatorCRDConfiguration) != has(self.helmChartConfiguration)",message="set exactly one of operatorCRDConfiguration and helmChartConfiguration"
type PlanService struct {
	// name of the service, which is part of its DNS names. Keep it from version to version.
	// +required
	// +kubebuilder:validation:MaxLength=30
	// +kubebuilder:validation:Pattern=`^[a-z]([-a-z0-9]*[a-z0-9])?$`
	Name string `json:"name,omitempty"`

	// description says what the service does.
	// +optional
	// +kubebuilder:validation:MaxLength=2048
	Description string `json:"description,omitempty"`

	// internal hides the service from tenants: they set none of its parameters, and see none of its endpoints or outputs.
	// +optional
	Internal bool `json:"internal,omitempty"`

	// dependsOn names services of this plan that must be ready before this one is applied.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:items:MaxLength=30
	DependsOn []string `json:"dependsOn,omitempty"`

	// nodeGroup replaces placement.nodeGroup for this service.
	// +optional
	NodeGroup *NodeGroup `json:"nodeGroup,omitempty"`

	// apiParameters are the values that this service's expressions see as $var.<key>.
	// +optional
	// +listType=map
	// +listMapKey=key
	// +kubebuilder:validation:MaxItems=128
	APIParameters []APIParameter `json:"apiParameters,omitempty"`

	// endpointConfiguration describes, by name, the addresses that an instance's status shows. It creates nothing.
	// +optional
	// +kubebuilder:validation:MaxProperties=16
	EndpointConfiguration map[string]EndpointConfiguration `json:"endpointConfiguration,omitempty"`

	// operatorCRDConfiguration makes the service a resource of an operator. Set this or helmChartConfiguration.
	// +optional
	OperatorCRDConfiguration *OperatorCRDConfiguration `json:"operatorCRDConfiguration,omitempty"`

	// helmChartConfiguration makes the service a Helm release in the instance's namespace.
	// +optional
	HelmChartConfiguration *HelmChartConfiguration `json:"helmChartConfiguration,omitempty"`
}

// OperatorCRDConfiguration describes a custom resource, what it needs, and how to read its state.
type OperatorCRDConfiguration struct {
	// template is one object as YAML, with {{ expressions }} in its values. It is parsed before they are filled in.
	// Its namespace is always the instance's.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=262144
	Template string `json:"template,omitempty"`

	// supplementalFiles are further objects, written like template and applied before it.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:MaxLength=262144
	SupplementalFiles []string `json:"supplementalFiles,omitempty"`

	// readinessConditions maps paths in the resource, such as $var._crd.status.phase, to the values that they must
	// have. A value may be an expression. Unset, the service is ready once its objects exist.
	// +optional
	// +kubebuilder:validation:MaxProperties=32
	ReadinessConditions map[string]apiextensionsv1.JSON `json:"readinessConditions,omitempty"`

	// outputParameters maps names for people to paths in the resource, or to text with expressions.
	// The instance's status shows them. One that has no value yet does not hold up readiness.
	// +optional
	// +kubebuilder:validation:MaxProperties=32
	OutputParameters map[string]PlanText `json:"outputParameters,omitempty"`

	// helmChartDependencies are installed once in a cluster, before the first instance, and shared by all plans.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=8
	HelmChartDependencies []HelmChartDependency `json:"helmChartDependencies,omitempty"`
}

// HelmChartDependency is a chart that a cluster's instances share, such as that of an operator.
type HelmChartDependency struct {
	// chart is the chart to install. Its credentials are in the plan's namespace.
	// +required
	Chart HelmChart `json:"chart,omitempty,omitzero"`

	// releaseName is Helm's name for the release. Unset, it is the chart's name.
	// +optional
	// +kubebuilder:validation:MaxLength=53
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	ReleaseName string `json:"releaseName,omitempty"`

	// namespace of the release. The default is "default".
	// +optional
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Namespace string `json:"namespace,omitempty"`

	// chartValues are the release's values. Their expressions may use only what all instances have in common:
	// $secret, and what $sys takes from placement.
	// +optional
	// +kubebuilder:validation:Type=object
	ChartValues *apiextensionsv1.JSON `json:"chartValues,omitempty"`

	// options says how the chart is installed, upgraded and kept.
	// +optional
	Options HelmOptions `json:"options,omitempty,omitzero"`
}

// HelmChartConfiguration is a chart that is installed for each instance. It is ready when its release is.
type HelmChartConfiguration struct {
	// chart is the chart to install. Its credentials are in the plan's namespace. It should hold nothing that is
	// outside a namespace, since a second instance would want the same.
	// +required
	Chart HelmChart `json:"chart,omitempty,omitzero"`

	// releaseName is Helm's name for the release. Unset, it is the service's name.
	// +optional
	// +kubebuilder:validation:MaxLength=53
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	ReleaseName string `json:"releaseName,omitempty"`

	// chartValues are the release's values. A text that is one expression takes that expression's type.
	// +optional
	// +kubebuilder:validation:Type=object
	ChartValues *apiextensionsv1.JSON `json:"chartValues,omitempty"`

	// options says how the chart is installed, upgraded and kept.
	// +optional
	Options HelmOptions `json:"options,omitempty,omitzero"`
}

// NetworkingType says from where an endpoint can be reached.
// +kubebuilder:validation:Enum=PUBLIC;PRIVATE;INTERNAL
type NetworkingType string

const (
	// NetworkingPublic is reachable from anywhere.
	NetworkingPublic NetworkingType = "PUBLIC"
	// NetworkingPrivate is reachable from the site's network.
	NetworkingPrivate NetworkingType = "PRIVATE"
	// NetworkingInternal is reachable from the cluster.
	NetworkingInternal NetworkingType = "INTERNAL"
)

// EndpointConfiguration describes an address of an instance.
type EndpointConfiguration struct {
	// host is a DNS name or an IP address, such as "reader-{{ $sys.network.externalClusterEndpoint }}".
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=1024
	Host string `json:"host,omitempty"`

	// ports are fixed port numbers.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:items:Minimum=1
	// +kubebuilder:validation:items:Maximum=65535
	Ports []int32 `json:"ports,omitempty"`

	// portExpressions give further ports, such as "{{ $func.randomminmax(10000, 20000, 42) }}".
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:items:MaxLength=1024
	PortExpressions []string `json:"portExpressions,omitempty"`

	// primary marks the endpoint that most clients should use.
	// +optional
	Primary bool `json:"primary,omitempty"`

	// networkingType tells tenants from where the endpoint can be reached. The default is PUBLIC.
	// +optional
	NetworkingType NetworkingType `json:"networkingType,omitempty"`
}
