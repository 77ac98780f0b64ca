// Package selfmanaged tells whether a management cluster runs on a cluster's own machines. That takes the right to list
// Nodes, which a tenant lacks, so a controller publishes the answer on each OmniControlPlane.
package selfmanaged

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/omnebula/omnebula/api/shared"
)

// Annotation is v1/<UID>/self or v1/<UID>/external. The UID is the annotated object's, so that a move voids the answer.
const Annotation = shared.KeyPrefix + "management"

// RunsOn tells whether one of the nodes is one of the machines. A provider ID is not enough: two OpenNebulas both
// have a one://7. It guards a deletion, so unlike record.ManagementOf, which only informs, it says yes on the ID alone
// for a Machine that has no nodeRef yet.
func RunsOn(nodes []corev1.Node, machines []clusterv1.Machine) bool {
	return slices.ContainsFunc(machines, func(machine clusterv1.Machine) bool {
		return machine.Spec.ProviderID != "" && slices.ContainsFunc(nodes, func(node corev1.Node) bool {
			return node.Spec.ProviderID == machine.Spec.ProviderID && (!machine.Status.NodeRef.IsDefined() || machine.Status.NodeRef.Name == node.Name)
		})
	})
}

// Published returns the controller's answer, if it has given one in this management cluster.
func Published(controlPlane metav1.Object) (self, known bool) {
	value := controlPlane.GetAnnotations()[Annotation]
	self = value == answer(controlPlane, true)
	return self, self || value == answer(controlPlane, false)
}

func answer(controlPlane metav1.Object, self bool) string {
	if self {
		return "v1/" + string(controlPlane.GetUID()) + "/self"
	}
	return "v1/" + string(controlPlane.GetUID()) + "/external"
}
