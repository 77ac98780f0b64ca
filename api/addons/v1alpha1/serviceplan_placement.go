package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// PlanPlacement is the author's choice of clusters, nodes, storage and names. Tenants have no say in it.
// +kubebuilder:validation:XValidation:rule="has(self.clusterSelector) != has(self.dedicatedCluster)",message="set exactly one of clusterSelector and dedicatedCluster"
type PlanPlacement struct {
	// clusterSelector picks the Clusters of the plan's namespace that instances share; {} picks all.
	// Each instance gets a namespace on one of them. Set this or dedicatedCluster.
	// +optional
	ClusterSelector *metav1.LabelSelector `json:"clusterSelector,omitempty"`

	// dedicatedCluster gives each instance a Cluster of its own, in the plan's namespace.
	// +optional
	DedicatedCluster *DedicatedCluster `json:"dedicatedCluster,omitempty"`

	// nodeGroup describes the nodes that instances run on. Templates and chart values apply it through $sys.compute.
	// +optional
	NodeGroup NodeGroup `json:"nodeGroup,omitempty,omitzero"`

	// storageClass is $sys.storage.className. An instance reports it if its cluster lacks it.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`
	StorageClass string `json:"storageClass,omitempty"`

	// dnsDomain ends $sys.network.externalClusterEndpoint, which is <service>.<instance ID>.<dnsDomain>.
	// Something in the cluster, such as ExternalDNS, must publish the names.
	// +optional
	// +kubebuilder:validation:MaxLength=128
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`
	DNSDomain string `json:"dnsDomain,omitempty"`

	// region is $sys.deploymentCell.region.
	// +optional
	Region LabelValue `json:"region,omitempty"`

	// deploymentCell holds further facts about the site, of any shape, as $sys.deploymentCell.<key>.
	// +optional
	// +kubebuilder:validation:MaxProperties=32
	DeploymentCell map[string]apiextensionsv1.JSON `json:"deploymentCell,omitempty"`
}

// DedicatedCluster describes the Cluster that is made for each instance.
type DedicatedCluster struct {
	// labels are set on the Cluster, so that add-ons such as its CNI can select it.
	// +optional
	// +kubebuilder:validation:MaxProperties=64
	Labels map[string]LabelValue `json:"labels,omitempty"`

	// clusterNetwork becomes the Cluster's spec.clusterNetwork.
	// +optional
	ClusterNetwork clusterv1.ClusterNetwork `json:"clusterNetwork,omitempty,omitzero"`

	// topology becomes the Cluster's spec.topology: its ClusterClass, version, variables, control plane and workers.
	// +required
	Topology clusterv1.Topology `json:"topology,omitempty,omitzero"`
}

// NodeGroup describes nodes. A node must meet all that is set.
type NodeGroup struct {
	// instanceType is the wanted value of the label node.kubernetes.io/instance-type, and $sys.compute.node.instanceType.
	// +optional
	InstanceType LabelValue `json:"instanceType,omitempty"`

	// labels that the nodes have. With instanceType they make $sys.compute.nodeSelector.
	// +optional
	// +kubebuilder:validation:MaxProperties=32
	Labels map[string]LabelValue `json:"labels,omitempty"`

	// matchExpressions are further demands on the nodes' labels. With labels and instanceType they make
	// $sys.compute.nodeAffinity.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=32
	MatchExpressions []corev1.NodeSelectorRequirement `json:"matchExpressions,omitempty"`

	// tolerations let Pods onto the nodes despite their taints. They are $sys.compute.tolerations.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=32
	Tolerations []corev1.Toleration `json:"tolerations,omitempty"`
}
