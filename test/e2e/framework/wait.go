package framework

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"

	"github.com/omnebula/omnebula/internal/sandbox"
	"github.com/omnebula/omnebula/internal/sandbox/omni"
)

// WaitAvailable waits for the size as WaitJoined does, and then until Cluster API calls the cluster and each
// of its Machines available.
func (c *Cluster) WaitAvailable(ctx context.Context, size Size) {
	GinkgoHelper()
	c.WaitJoined(ctx, size)
	for _, machine := range c.Machines(ctx) {
		Eventually(ctx, c.sandbox.Condition(&machine, clusterv1.MachineAvailableCondition)).Should(BeTrueCondition(), "Machine "+machine.Name)
	}
	Eventually(ctx, c.sandbox.Condition(c.Object(), clusterv1.ClusterAvailableCondition)).Should(BeTrueCondition())
}

// WaitJoined waits until the Machines, the VMs or bare-metal nodes, Omni's members, etcd and the Nodes all agree with the size.
// The Nodes need not be Ready.
func (c *Cluster) WaitJoined(ctx context.Context, size Size) {
	GinkgoHelper()
	Eventually(ctx, func(g Gomega) {
		var found Size
		var nodeNames, controlPlane, workers []string
		status := c.sandbox.Status(ctx)
		for _, machine := range c.Machines(ctx) {
			g.Expect(machine.DeletionTimestamp).To(BeNil(), "Machine %s is being deleted", machine.Name)
			g.Expect(machine.Status.NodeRef.Name).NotTo(BeEmpty(), "Machine %s has no Node", machine.Name)
			id := runningID(g, status, &machine)
			nodeNames = append(nodeNames, machine.Status.NodeRef.Name)
			if util.IsControlPlaneMachine(&machine) {
				found.ControlPlane, controlPlane = found.ControlPlane+1, append(controlPlane, id)
			} else {
				found.Workers, workers = found.Workers+1, append(workers, id)
			}
		}
		g.Expect(found).To(Equal(size))
		g.Expect(c.members(status, omni.ControlPlane)).To(ConsistOf(controlPlane), "Omni's control-plane machines")
		g.Expect(c.members(status, omni.Worker)).To(ConsistOf(workers), "Omni's workers")
		g.Expect(c.inOmni(status).EtcdMembers).To(ConsistOf(controlPlane), "etcd's members")
		g.Expect(c.NodeNames(ctx)).To(ConsistOf(nodeNames))
	}).Should(Succeed())
}

// runningID returns the ID in Omni of a Machine's VM or node, which must be running.
func runningID(g Gomega, status sandbox.Status, machine *clusterv1.Machine) string {
	if node, found := metalOf(status, machine); found {
		g.Expect(node.Power).To(Equal("on"), "the node of Machine %s", machine.Name)
		return node.UUID
	}
	vm := vmOf(status, machine)
	g.Expect(vm).To(HaveField("State", "RUNNING"), "the VM of Machine %s", machine.Name)
	return vm.UUID
}

// WaitSettled waits until none of the namespace's objects has been written for a Window, and returns their versions.
func (c *Cluster) WaitSettled(ctx context.Context) map[string]string {
	GinkgoHelper()
	var versions map[string]string
	Eventually(ctx, func(g Gomega) {
		earlier := versions
		versions = c.sandbox.ResourceVersions(ctx, c.Namespace)
		g.Expect(versions).To(BeComparableTo(earlier))
	}).WithPolling(Window).Should(Succeed(), "the objects keep changing")
	return versions
}
