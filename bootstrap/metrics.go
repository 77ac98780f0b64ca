package bootstrap

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	bootstrapv1 "github.com/omnebula/omnebula/api/bootstrap/v1alpha1"
	"github.com/omnebula/omnebula/internal/metrics"
)

// machineReadiness follows a Machine all the way to a healthy Node, whoever provides its infrastructure.
var machineReadiness = metrics.Readiness[*clusterv1.Machine]{
	Object: &clusterv1.Machine{},
	// An adoption's Machines are applied without an owner.
	Untouched: func(m *clusterv1.Machine) bool {
		return metav1.GetControllerOfNoCopy(m) != nil && m.Spec.Bootstrap.DataSecretName == nil && m.Spec.ProviderID == ""
	},
	Ignore: func(m *clusterv1.Machine) bool {
		ref := m.Spec.Bootstrap.ConfigRef
		return ref.APIGroup != bootstrapv1.GroupVersion.Group || ref.Kind != "OmniConfig"
	},
}
