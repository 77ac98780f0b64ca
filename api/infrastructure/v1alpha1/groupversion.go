// Package v1alpha1 holds Omnebula's kinds in the infrastructure.cluster.x-k8s.io group.
//
// +kubebuilder:object:generate=true
// +groupName=infrastructure.cluster.x-k8s.io
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the group and version of the kinds in this package.
var GroupVersion = schema.GroupVersion{Group: "infrastructure.cluster.x-k8s.io", Version: "v1alpha1"}

// AddToScheme registers the kinds in this package.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion,
		&OpenNebulaConnection{}, &OpenNebulaConnectionList{},
		&OpenNebulaCluster{}, &OpenNebulaClusterList{},
		&OpenNebulaClusterTemplate{}, &OpenNebulaClusterTemplateList{},
		&OpenNebulaImage{}, &OpenNebulaImageList{},
		&OpenNebulaMachine{}, &OpenNebulaMachineList{},
		&OpenNebulaMachineTemplate{}, &OpenNebulaMachineTemplateList{},
		&OpenCHAMIConnection{}, &OpenCHAMIConnectionList{},
		&OpenCHAMIRemediation{}, &OpenCHAMIRemediationList{},
		&OpenCHAMIRemediationTemplate{}, &OpenCHAMIRemediationTemplateList{},
		&OmniCluster{}, &OmniClusterList{},
		&OmniClusterTemplate{}, &OmniClusterTemplateList{},
		&OmniMachine{}, &OmniMachineList{},
		&OmniMachineTemplate{}, &OmniMachineTemplateList{},
		&OpenCHAMICluster{}, &OpenCHAMIClusterList{},
		&OpenCHAMIClusterTemplate{}, &OpenCHAMIClusterTemplateList{},
		&OpenCHAMIMachine{}, &OpenCHAMIMachineList{},
		&OpenCHAMIMachineTemplate{}, &OpenCHAMIMachineTemplateList{},
	)
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
