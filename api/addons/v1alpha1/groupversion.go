// Package v1alpha1 holds Omnebula's kinds in the addons.cluster.x-k8s.io group.
//
// +kubebuilder:object:generate=true
// +groupName=addons.cluster.x-k8s.io
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the group and version of this package's kinds.
var GroupVersion = schema.GroupVersion{Group: "addons.cluster.x-k8s.io", Version: "v1alpha1"}

// AddToScheme registers this package's kinds.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion,
		&ClusterHelmRelease{}, &ClusterHelmReleaseList{},
		&ClusterSecretSync{}, &ClusterSecretSyncList{},
		&ServiceInstance{}, &ServiceInstanceList{},
		&ServicePlan{}, &ServicePlanList{},
		&KubeconfigExport{}, &KubeconfigExportList{},
	)
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
