package integration_test

import (
	"testing"

	. "github.com/onsi/gomega"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/omnebula/omnebula/api/shared"
	omnisim "github.com/omnebula/omnebula/internal/sandbox/omni"
)

func TestConnectionAndSecretOutliveTheirUsers(t *testing.T) {
	r := runningRig(t)
	worker := r.runningWorker("w", vm)
	r.must(r.refresh(r.secret))
	r.Expect(r.secret.Labels).To(HaveKey("clusterctl.cluster.x-k8s.io/move"))

	r.delete(r.secret, r.connection, r.controlPlane)
	r.await(r.controlPlane, clusterv1.DeletingCondition, "waiting for the worker Machines w")
	r.expectStillMember(worker)
	r.must(r.refresh(r.secret))
	r.must(r.refresh(r.connection))

	r.delete(worker.machine)
	r.awaitRemoval(r.controlPlane, r.connection, r.secret)
	r.expectEmptyOmni()
}

// As with kubectl apply and, at once, kubectl delete: the connection is going before the first OmniConfig names it.
func TestLateUserOfADepartingConnectionCanBeDeleted(t *testing.T) {
	r := newRig(t)
	r.controlPlane.Spec.MachineTemplate.Spec.InfrastructureRef.Name = "missing"
	r.apply()
	r.await(r.controlPlane, clusterv1.ScalingUpCondition, "TestMachineTemplate missing does not exist")
	r.delete(r.connection)
	r.Eventually(func() (client.Object, error) { return r.connection, r.refresh(r.connection) }).
		Should(HaveField("Finalizers", ConsistOf(shared.KeyPrefix+"used-by-omnicontrolplane")))

	worker := r.addWorker("w", vm, func(n node) { n.infrastructure.Status.Identity.UUID = "00000000-0000-4000-8000-000000000001" })
	r.await(worker.config, ready, "takes no new users")
	r.delete(worker.machine, r.controlPlane)
	r.awaitRemoval(worker.machine, r.controlPlane, r.connection)
	r.expectEmptyOmni()
}

func TestRotatedKeyTakesEffect(t *testing.T) {
	r := runningRig(t)
	worker := r.runningWorker("w", vm)
	r.must(r.omni.RevokeServiceAccountKey(r.omni.ServiceAccountKey()))

	r.delete(worker.machine)
	r.await(r.connection, ready, "False "+shared.AuthenticationFailedReason)
	r.await(r.controlPlane, clusterv1.AvailableCondition, "Unknown "+shared.AuthenticationFailedReason)
	r.Expect(r.hardware.has(worker.id)).To(BeTrue())

	r.setKey("hunter2")
	r.await(r.connection, ready, "False "+shared.InvalidConnectionReason, "not an Omni service-account key")
	r.Expect(r.connection.Status.Conditions[0].Message).NotTo(ContainSubstring("hunter2"))

	key, err := r.omni.NewServiceAccount("next", omnisim.RoleOperator)
	r.must(err)
	r.setKey(key)
	r.expectNoTrace(worker)
	r.awaitSettled()
}

func TestAnotherInstallationIsNotTakenForAnEmptyOne(t *testing.T) {
	r := runningRig(t)
	worker := r.runningWorker("w", vm)
	pointAt := func(server *omnisim.Server) {
		r.setKey(server.ServiceAccountKey())
		r.patch(r.connection, "spec: {endpoint: %q, ca: %q}", server.Endpoint(), server.CA())
	}
	other := r.startOmni()
	pointAt(other)
	r.await(r.connection, ready, "False "+shared.InstallationChangedReason)
	r.await(r.controlPlane, synced, "False "+shared.InstallationChangedReason)

	r.delete(worker.machine)
	r.awaitPass()
	r.Consistently(r.hardware.has).WithArguments(worker.id).Should(BeTrue())
	r.Expect(other.Calls().Writes()).To(BeZero())

	pointAt(r.omni)
	r.expectNoTrace(worker)
}

func TestUntrustedCertificateIsNamed(t *testing.T) {
	r := newRig(t)
	r.connection.Spec.CA = ""
	r.apply()
	r.await(r.controlPlane, synced, "False "+shared.InvalidConnectionReason, "put its CA in spec.ca")
	r.patch(r.connection, "spec: {ca: %q}", r.omni.CA())
	r.awaitSettled()
}

func TestOutageChangesNothingAndIsCaughtUpWith(t *testing.T) {
	r := runningRig(t)
	staying, leaving := r.runningWorker("staying", vm), r.runningWorker("leaving", vm)
	r.omni.SetFaults(omnisim.Faults{Down: true})
	r.await(r.controlPlane, clusterv1.AvailableCondition, "Unknown "+shared.UnreachableReason)
	r.delete(leaving.machine)
	r.must(r.omni.SetClusterLocked(t.Context(), r.omniCluster, true))
	r.awaitPass()

	r.omni.SetFaults(omnisim.Faults{})
	r.await(r.controlPlane, synced, "False ClusterLocked")
	r.expectStillMember(leaving)
	r.omni.BreakWatches()
	r.must(r.omni.SetClusterLocked(t.Context(), r.omniCluster, false))
	r.expectNoTrace(leaving)
	r.expectStillMember(staying)
}

func TestLostRepliesFromOmni(t *testing.T) {
	r := newRig(t)
	r.omni.LoseReplies("Create", 3)
	r.omni.LoseReplies("GetMachineJoinConfig", 1)
	r.apply()
	r.awaitSettled()
	r.Expect(r.inventory()).To(And(HaveField("Clusters", HaveLen(1)), HaveField("Machines", HaveLen(1))))

	r.omni.LoseReplies("Teardown", 2)
	r.delete(r.controlPlane)
	r.awaitRemoval(r.controlPlane)
	r.expectEmptyOmni()
}
