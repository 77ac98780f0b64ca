package opennebula

import (
	"testing"

	. "github.com/onsi/gomega"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	sim "github.com/omnebula/omnebula/internal/sandbox/opennebula"
)

// Core deletes the machines well before their OpenNebulaCluster.
func TestOrphanedClusterKeepsItsBackends(t *testing.T) {
	r := newRig(t)
	controlPlane := r.underTalos()
	infra := r.readyCluster("edge", bothNetworks+balancingRouter, underOmni)
	m, member := r.addMember(infra, "member", true)
	r.awaitBalancing(infra, 1, apiPort, member)
	r.cloud.tap.ResetCounts()

	cluster := &clusterv1.Cluster{ObjectMeta: r.meta("edge")}
	r.patch(controlPlane, `{"spec":{"deletePolicy":{"orphan":true}}}`)
	r.patch(cluster, `{"metadata":{"finalizers":["example.com/core"]}}`)
	r.delete(cluster)
	r.remove(m)
	r.await(infra, "False Deleting", "orphaned")
	r.remove(infra)
	r.Expect(r.cloud.tap.Counts().Writes()).To(BeEmpty())
	r.awaitBalancing(infra, 1, apiPort, member)
}

func TestStuckRouterVMDoesNotKeepBackendsFromTheOthers(t *testing.T) {
	r := newRig(t)
	infra := r.readyCluster("edge", bothNetworks+"router: {image: {name: talos}, replicas: 2}, loadBalancer: {}")
	locked := r.routerVMs(infra)[0].ID
	r.Expect(r.cloud.LockVM(locked)).To(Succeed())
	_, member := r.addMember(infra, "member", true)
	r.Eventually(r.routerVMs).WithArguments(infra).Should(HaveExactElements(WithTransform(routesOf, BeEmpty()), WithTransform(routesOf, HaveLen(1))))
	r.await(infra, "False NotAuthorized", "load balancer")

	r.Expect(r.cloud.UnlockVM(locked)).To(Succeed())
	r.awaitBalancing(infra, 2, apiPort, member)
}

func TestRouterWaitsForItsImageWithoutACall(t *testing.T) {
	r := newRig(t)
	r.cloud.Stall(sim.StepImageCopy, true)
	infra := r.addCluster("edge", flatNetwork+"router: {image: {url: '"+r.linuxSource().URL+"'}}")
	r.await(infra, infrav1.ImageImportingReason, "downloading")
	r.cloud.tap.ResetCounts()
	r.awaitPolls(4)
	r.Expect(r.cloud.tap.Counts()).NotTo(HaveKey("one.vrouterpool.info"))

	r.cloud.Stall(sim.StepImageCopy, false)
	r.awaitReady(infra)
}
