package omniconfig

import (
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	bootstrapv1 "github.com/omnebula/omnebula/api/bootstrap/v1alpha1"
	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
)

// recordHost follows an OmniMachine, which may exchange its host until that has joined. The ID and the host's
// own settings change in one write, so the control plane never sees one host with another's settings.
func recordHost(record *bootstrapv1.OmniMachineRecord, ref clusterv1.ContractVersionedObjectReference, obj *unstructured.Unstructured) error {
	var m infrav1.OmniMachine
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, &m); err != nil {
		return fmt.Errorf("reading %s %s: %w", ref.Kind, ref.Name, err)
	}
	// The spec alone proves no reservation, as it may be a copy of someone else's.
	id := m.Spec.ReservedID
	confirmed := record.ID == id || (m.Status.Identity != nil && m.Status.Identity.UUID == id)
	if id == "" || !confirmed {
		*record = bootstrapv1.OmniMachineRecord{}
		return nil
	}
	*record = bootstrapv1.OmniMachineRecord{ID: id, ProviderID: m.Spec.ProviderIDOf(id), InfrastructureRef: ref, Host: m.Spec.SettingsOf(id)}
	return nil
}
