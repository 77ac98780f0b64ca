package pods

import (
	"net"
	"net/netip"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/internal/chart/charttest"
)

// installCharts runs Helm where it has no home folder and can write no file.
func (s *scenario) installCharts(t *testing.T) {
	g := newG(t)
	for name, newRepository := range map[string]func(charttest.T, charttest.Options) *charttest.Repository{
		"from-http": charttest.NewHTTP, "from-oci": charttest.NewOCI,
	} {
		listener, err := net.Listen("tcp", netip.AddrPortFrom(nodeAddress, 0).String())
		g.Expect(err).NotTo(HaveOccurred())
		release := &addonsv1.ClusterHelmRelease{ObjectMeta: metav1.ObjectMeta{Namespace: workload.Namespace, Name: name}}
		release.Spec.ClusterRef.Name, release.Spec.Namespace = workload.Name, name
		release.Spec.Chart = newRepository(t, charttest.Options{Listener: listener}).Publish(t, charttest.ConfigMapChart("settings", "1.0.0"))
		g.Expect(s.client.Create(t.Context(), release)).To(Succeed())
		s.awaitCondition(t, release, clusterv1.ReadyCondition)
	}
}
