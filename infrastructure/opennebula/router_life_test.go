package opennebula

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/sandbox/opennebula/tap"
)

var routerCreates = []string{"one.vrouter.allocate", "one.template.allocate", "one.vrouter.instantiate"}

// interruptAt lets a call take effect, and stops the manager before it learns of that.
func (r *rig) interruptAt(method string, cause func()) {
	r.t.Helper()
	r.cloud.tap.LoseReplies(tap.Loss{Methods: []string{method}, Count: 1, ThenDown: true})
	cause()
	r.Eventually(r.cloud.tap.RepliesToLose).Should(BeZero())
	r.stop()
	r.cloud.tap.Clear()
}

func TestRouterSurvivesAnInterruptionAtEveryWrite(t *testing.T) {
	r := newRig(t)
	var infra *infrav1.OpenNebulaCluster
	next := func() { infra = r.addCluster("edge", bothNetworks+balancingRouter) }
	for _, method := range routerCreates {
		r.interruptAt(method, next)
		r.Expect(r.refresh(infra)).To(Succeed())
		r.Expect(infra.Spec.ControlPlaneEndpoint).To(BeZero())
		next = r.start
	}
	r.start()
	r.awaitReady(infra)
	r.Expect(r.cloud.Routers()).To(HaveExactElements(And(
		HaveField("VMs", HaveLen(1)), HaveField("IPs", HaveExactElements(infra.Spec.ControlPlaneEndpoint.Host, infra.Status.Router.PrivateIP)))))
	r.Expect(r.cloud.tap.Counts().Writes()).To(Equal(tap.Counts{routerCreates[0]: 1, routerCreates[1]: 1, routerCreates[2]: 1}))

	r.cloud.tap.LoseReplies(tap.Loss{Methods: []string{"one.vm.updateconf"}, Count: 1})
	m, member := r.addMember(infra, "member", true)
	r.awaitBalancing(infra, 1, apiPort, member)
	r.delete(m)
	r.awaitRemoval(m)
	r.awaitBalancing(infra, 1, nil)

	next = func() { r.delete(infra) }
	for _, method := range []string{"one.vm.action", "one.vrouter.delete", "one.template.delete"} {
		r.interruptAt(method, next)
		next = r.start
	}
	r.start()
	r.awaitRemoval(infra)
	r.expectNothingOfClusters()
}

func TestClusterDeletedHalfMadeLeavesNothing(t *testing.T) {
	for _, method := range routerCreates {
		t.Run(method, func(t *testing.T) {
			r := newRig(t)
			var infra *infrav1.OpenNebulaCluster
			r.interruptAt(method, func() { infra = r.addCluster("edge", bothNetworks+balancingRouter) })
			r.delete(infra)
			r.start()
			r.awaitRemoval(infra)
			r.expectNothingOfClusters()
		})
	}
}

func TestCreateInDoubtHoldsTheClusterUntilItHasSettled(t *testing.T) {
	r := newRig(t)
	r.stop()
	infra := r.addCluster("edge", bothNetworks+balancingRouter)
	r.patch(infra, `{"metadata":{"annotations":{"`+infrav1.CreateAttemptAnnotation+`":"router"}}}`)
	r.start()
	r.await(infra, "False CreateUnconfirmed")
	r.delete(infra)
	r.awaitPolls(5)
	r.Expect(r.refresh(infra)).To(Succeed())
	r.Expect(r.cloud.tap.Counts().Writes()).To(BeEmpty())

	r.stop()
	r.timing.Settle = time.Millisecond
	r.start()
	r.awaitRemoval(infra)
}

func TestRouterDeletionEndsOnlyWhenItsVMsAreDone(t *testing.T) {
	r := newRig(t)
	infra := r.readyCluster("edge", bothNetworks+balancingRouter)
	id := r.routerVMs(infra)[0].ID
	r.Expect(r.cloud.LockVM(id)).To(Succeed())
	r.delete(infra)
	r.await(infra, "False NotAuthorized", "unlock")

	r.cloud.BounceTerminates(1)
	r.Expect(r.cloud.UnlockVM(id)).To(Succeed())
	r.awaitRemoval(infra)
	r.expectNothingOfClusters()
}

func TestRouterVMWithoutOurMarkIsLeftAlone(t *testing.T) {
	r := newRig(t)
	infra := r.readyCluster("edge", bothNetworks+balancingRouter)
	id := r.routerVMs(infra)[0].ID
	const merge = 1
	r.byHand("one.vm.update", id, `LABELS="relabelled"`, merge)
	r.delete(infra)
	r.await(infra, "False VMNotOwned")
	r.Expect(r.cloud.VMs()).To(HaveExactElements(And(HaveField("ID", id), HaveField("State", "RUNNING"))))
	r.Expect(r.cloud.DestroyVM(id)).To(Succeed())
	r.awaitRemoval(infra)
	r.expectNothingOfClusters()
}

func TestMovedClusterIsRebuiltWithoutAWrite(t *testing.T) {
	r := newRig(t)
	infra := r.readyCluster("edge", bothNetworks+balancingRouter)
	m, member := r.addMember(infra, "member", true)
	r.awaitBalancing(infra, 1, apiPort, member)
	r.Eventually(func() []string { _ = r.refresh(infra); return infra.Status.Router.Backends }).Should(HaveLen(1))
	before := infra.DeepCopy()
	r.cloud.tap.ResetCounts()

	r.patch(infra, `{"metadata":{"annotations":{"clusterctl.cluster.x-k8s.io/delete-for-move":""}}}`)
	r.delete(infra)
	r.awaitPolls(3)
	r.patch(infra, `{"metadata":{"finalizers":null}}`)
	r.awaitRemoval(infra)
	r.stop()
	// The machine stays paused, so the backends cannot come from its status.
	r.patch(m, `{"metadata":{"annotations":{"`+clusterv1.PausedAnnotation+`":""}}}`)
	m.Status = infrav1.OpenNebulaMachineStatus{}
	r.Expect(env.Client.Status().Update(t.Context(), m)).To(Succeed())
	moved := &infrav1.OpenNebulaCluster{Spec: before.Spec, ObjectMeta: metav1.ObjectMeta{
		Namespace: r.namespace, Name: before.Name, Labels: before.Labels, Annotations: before.Annotations, Finalizers: before.Finalizers,
	}}
	r.create(moved)
	r.start()
	r.awaitReady(moved)
	r.Expect(moved.Status).To(And(HaveField("Router", before.Status.Router), HaveField("Initialization", before.Status.Initialization)))
	r.Expect(r.cloud.tap.Counts().Writes()).To(BeEmpty())

	version := moved.ResourceVersion
	r.Eventually(r.cloud.tap.Counts).Should(HaveKey("one.vnpool.info"), "the new session lists the networks once")
	r.cloud.tap.ResetCounts()
	r.awaitPolls(5)
	r.Expect(r.cloud.tap.Counts()).To(HaveLen(1), "an idle router costs nothing but the shared list")
	r.Expect(r.refresh(moved)).To(Succeed())
	r.Expect(moved.ResourceVersion).To(Equal(version))
}

func TestPausedOrOrphanedClusterTouchesNothing(t *testing.T) {
	r := newRig(t)
	infra := r.readyCluster("edge", bothNetworks+"router: {image: {name: talos}}, virtualIP: {}", underOmni)
	cluster := &clusterv1.Cluster{ObjectMeta: r.meta("edge")}
	r.cloud.tap.ResetCounts()
	r.patch(cluster, `{"spec":{"paused":true}}`)
	r.Eventually(func() bool { return r.refresh(infra) == nil && conditions.IsTrue(infra, clusterv1.PausedCondition) }).Should(BeTrue())
	r.delete(infra)
	r.awaitPolls(5)

	// This is how things stand when core reaches the infrastructure: the control plane is gone.
	r.patch(cluster, `{"metadata":{"annotations":{"`+controlplanev1.OrphanedAnnotation+`":"true"}},"spec":{"paused":false}}`)
	r.awaitRemoval(infra)
	r.Expect(r.cloud.tap.Counts().Writes()).To(BeEmpty())
	r.Expect(r.routerVMs(infra)).To(HaveLen(1))
}
