package opennebula

import (
	"testing"

	. "github.com/onsi/gomega"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
)

func TestVirtualIPIsReservedOnceAndGivenBack(t *testing.T) {
	r := newRig(t)
	var given *infrav1.OpenNebulaCluster
	// The address is the one that the next VM would get.
	r.interruptAt("one.vn.reserve", func() { given = r.addCluster("given", bothNetworks+"virtualIP: {address: 10.20.0.10, port: 8443}") })
	r.start()
	r.awaitReady(given)
	r.Expect(given.Spec.ControlPlaneEndpoint).To(Equal(clusterv1.APIEndpoint{Host: "10.20.0.10", Port: 8443}))
	m, member := r.addMember(given, "member", true)
	r.Expect(member.IPs).To(HaveExactElements(And(HavePrefix("10.20."), Not(Equal("10.20.0.10")))))

	picked := r.readyCluster("picked", flatNetwork+"virtualIP: {}")
	r.Expect(picked.Spec.ControlPlaneEndpoint).To(Equal(clusterv1.APIEndpoint{Host: picked.Status.VirtualIP, Port: 6443}))
	rival := r.addCluster("rival", bothNetworks+"virtualIP: {address: 10.20.0.10}")
	r.await(rival, "False ", "cannot create the reservation")
	r.Expect(r.cloud.Reservations()).To(HaveExactElements(
		HaveField("IPs", ConsistOf("10.20.0.10")), HaveField("IPs", ConsistOf(picked.Status.VirtualIP))))
	r.delete(rival, picked)
	r.awaitRemoval(rival, picked)
	r.Expect(r.cloud.Reservations()).To(HaveLen(1))

	r.interruptAt("one.vn.delete", func() { r.delete(m, given) })
	r.start()
	r.awaitRemoval(given)
	r.expectNothingOfClusters()
}

func TestExternallyManagedClusterOnlyGivesDefaults(t *testing.T) {
	r := newRig(t)
	r.stop()
	infra := r.addCluster("edge", "networks: {public: {name: public}, private: {name: private, gateway: 10.20.0.1, dns: [10.20.0.2, 10.20.0.3]}}, "+balancingRouter)
	r.patch(infra, `{"metadata":{"annotations":{"`+clusterv1.ManagedByAnnotation+`":"someone"}}}`)
	version := infra.ResourceVersion
	r.start()
	_, member := r.addMember(infra, "member", true)
	r.Expect(member.Template.Vector("CONTEXT")).To(And(HaveKeyWithValue("ETH0_GATEWAY", "10.20.0.1"), HaveKeyWithValue("ETH0_DNS", "10.20.0.2 10.20.0.3")))
	r.Expect(r.cloud.Routers()).To(BeEmpty())
	r.Expect(r.refresh(infra)).To(Succeed())
	r.Expect(infra.ResourceVersion).To(Equal(version))
}

func TestOnlyAClusterThatMadeSomethingNeedsItsConnectionToGo(t *testing.T) {
	r := newRig(t)
	made := r.readyCluster("made", flatNetwork+"virtualIP: {}")
	r.setCredential("tenant:wrong")
	r.await(made, "False AuthenticationFailed")
	untried := r.addCluster("untried", flatNetwork+balancingRouter)
	r.await(untried, "False AuthenticationFailed")
	r.delete(made, untried)
	r.awaitRemoval(untried)
	r.Expect(r.refresh(made)).To(Succeed())

	r.setCredential("tenant:sandbox")
	r.awaitRemoval(made)
	r.expectNothingOfClusters()
}
