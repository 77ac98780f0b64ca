package infrastructure

import (
	"errors"

	ctrl "sigs.k8s.io/controller-runtime"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/metrics"
	"github.com/omnebula/omnebula/internal/provider"
)

func trackReadiness(mgr ctrl.Manager, options provider.Options) error {
	return errors.Join(
		metrics.Readiness[*infrav1.OpenNebulaMachine]{
			Object: &infrav1.OpenNebulaMachine{},
			Untouched: func(m *infrav1.OpenNebulaMachine) bool {
				return m.Spec.OwnerID == "" && m.Spec.ProviderID == "" && m.Spec.Adopt == nil
			},
		}.Track(mgr, options.Watches),
		metrics.Readiness[*infrav1.OpenCHAMIMachine]{
			Object:    &infrav1.OpenCHAMIMachine{},
			Untouched: func(m *infrav1.OpenCHAMIMachine) bool { return m.Spec.OwnerID == "" && m.Spec.ProviderID == "" },
		}.Track(mgr, options.Watches),
		metrics.Readiness[*infrav1.OmniMachine]{
			Object:    &infrav1.OmniMachine{},
			Untouched: func(m *infrav1.OmniMachine) bool { return m.Spec.OwnerID == "" && m.Spec.ProviderID == "" },
		}.Track(mgr, options.Watches),
	)
}
