package framework

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/profile"
	"github.com/omnebula/omnebula/internal/sandbox/demo"
)

// NewProfileNamespace creates a namespace with shipped families and their connections, as `omnebula sandbox profiles` does.
// In the end its Clusters and connections are deleted.
func (s *Sandbox) NewProfileNamespace(ctx context.Context, prefix string, families ...string) string {
	GinkgoHelper()
	namespace := s.NewNamespace(ctx, prefix)
	DeferCleanup(s.emptyProfileNamespace, namespace)
	var profiles []*profile.Profile
	for _, family := range families {
		profiles = append(profiles, ShippedProfile(family))
	}
	s.InstallProfiles(ctx, namespace, profiles...)
	return namespace
}

// ShippedProfile returns a copy that a spec may edit.
func ShippedProfile(family string) *profile.Profile {
	GinkgoHelper()
	p, err := profile.Shipped(family)
	Expect(err).NotTo(HaveOccurred())
	return p
}

// InstallProfiles adds families to a namespace, or replaces them, and waits until Cluster API has seen that.
func (s *Sandbox) InstallProfiles(ctx context.Context, namespace string, profiles ...*profile.Profile) {
	GinkgoHelper()
	Expect(demo.InstallProfiles(ctx, s.Env, namespace, profiles, GinkgoWriter)).To(Succeed())
}

func (s *Sandbox) emptyProfileNamespace(ctx context.Context, namespace string) {
	GinkgoHelper()
	for _, kind := range []struct {
		object client.Object
		list   client.ObjectList
	}{
		{&clusterv1.Cluster{}, &clusterv1.ClusterList{}},
		{&infrav1.OpenNebulaConnection{}, &infrav1.OpenNebulaConnectionList{}},
		{&infrav1.OpenCHAMIConnection{}, &infrav1.OpenCHAMIConnectionList{}},
		{&controlplanev1.OmniConnection{}, &controlplanev1.OmniConnectionList{}},
	} {
		Expect(s.Client.DeleteAllOf(ctx, kind.object, client.InNamespace(namespace))).To(Succeed())
		Eventually(ctx, func() (client.ObjectList, error) {
			return kind.list, s.Client.List(ctx, kind.list, client.InNamespace(namespace))
		}).Should(HaveField("Items", BeEmpty()))
	}
}
