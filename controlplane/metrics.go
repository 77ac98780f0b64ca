package controlplane

import (
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/internal/metrics"
)

var controlPlaneReadiness = metrics.Readiness[*controlplanev1.OmniControlPlane]{
	Object:    &controlplanev1.OmniControlPlane{},
	Condition: clusterv1.AvailableCondition,
	Untouched: func(c *controlplanev1.OmniControlPlane) bool { return c.Spec.OwnerID == "" && c.Spec.Adopt == nil },
}
