package release

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	clusterctlv1 "sigs.k8s.io/cluster-api/cmd/clusterctl/api/v1alpha3"
)

// InventoryEntry is what `clusterctl init` would record, and the operator does not. Without it, `clusterctl generate`
// has no default provider, and `clusterctl move` leaves the Secrets of a provider's namespace behind.
func InventoryEntry(kind clusterctlv1.ProviderType, namespace, name, version string) *clusterctlv1.Provider {
	label := clusterctlv1.ManifestLabel(name, kind)
	return &clusterctlv1.Provider{
		TypeMeta: metav1.TypeMeta{APIVersion: clusterctlv1.GroupVersion.String(), Kind: "Provider"},
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: label, Labels: map[string]string{
			clusterctlv1.ClusterctlLabel:     "",
			clusterctlv1.ClusterctlCoreLabel: clusterctlv1.ClusterctlCoreLabelInventoryValue,
			clusterv1.ProviderNameLabel:      label,
		}},
		ProviderName: name, Type: string(kind), Version: version,
	}
}
