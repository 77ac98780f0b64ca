package remains

import (
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/omnebula/omnebula/internal/addonuse"
)

func TestWhatAClusterWaitsFor(t *testing.T) {
	owner := func(kind, name string) metav1.OwnerReference {
		return metav1.OwnerReference{APIVersion: clusterv1.GroupVersion.String(), Kind: kind, Name: name}
	}
	held, label := []string{"example.com/finalizer"}, map[string]string{clusterv1.ClusterNameLabel: "a"}
	shared := []metav1.OwnerReference{owner("Cluster", "a"), owner("Cluster", "b")}
	for name, c := range map[string]struct {
		object metav1.ObjectMeta
		want   []string
	}{
		"an image of two clusters":   {metav1.ObjectMeta{Finalizers: held, OwnerReferences: shared}, []string{"a", "b"}},
		"a machine's part":           {metav1.ObjectMeta{Finalizers: held, Labels: label, OwnerReferences: []metav1.OwnerReference{owner("Machine", "m")}}, []string{"a"}},
		"something that is going":    {metav1.ObjectMeta{Finalizers: held, Labels: label, DeletionTimestamp: &metav1.Time{}}, []string{"a"}},
		"a template":                 {metav1.ObjectMeta{OwnerReferences: shared}, nil},
		"a connection with a label":  {metav1.ObjectMeta{Finalizers: held, Labels: label}, nil},
		"an image that a user keeps": {metav1.ObjectMeta{Finalizers: held}, nil},
	} {
		NewWithT(t).Expect(clustersOf(schema.GroupKind{Kind: "Other"}, c.object)).To(Equal(c.want), name)
	}
	NewWithT(t).Expect(clustersOf(clusterKind, metav1.ObjectMeta{Name: "a"})).To(ConsistOf("a"))

	owned := metav1.ObjectMeta{Finalizers: held, OwnerReferences: shared}
	NewWithT(t).Expect(clustersOf(addonuse.HelmRelease, owned)).To(BeEmpty())
	NewWithT(t).Expect(clustersOf(schema.GroupKind{Group: addonuse.HelmRelease.Group, Kind: "HelmReleaseProxy"}, owned)).To(HaveLen(2), "the group is shared")
}
