package opennebula

import (
	"encoding/base64"
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/meta"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/api/shared"
	one "github.com/omnebula/omnebula/internal/opennebula"
	"github.com/omnebula/omnebula/internal/progress"
	sim "github.com/omnebula/omnebula/internal/sandbox/opennebula"
	"github.com/omnebula/omnebula/internal/sandbox/opennebula/tap"
)

func TestMachineBecomesTheVMItDescribes(t *testing.T) {
	r := newRig(t)
	m := r.addMachine("worker", withoutBootstrapData, func(m *infrav1.OpenNebulaMachine, _ *clusterv1.Machine) {
		m.Spec.CPU, m.Spec.DiskSize = quantity("500m"), quantity("20Gi")
		m.Spec.Networks = append(m.Spec.Networks, infrav1.OpenNebulaNetworkInterface{OpenNebulaReference: infrav1.OpenNebulaReference{ID: new(int32(3))}})
	})
	r.await(m, "False WaitingForBootstrapData")
	announced := *m.Status.Identity
	r.Expect(announced.Disposable).To(BeTrue())
	r.Expect(m.ConnectionName()).To(Equal("one"))
	r.Expect(r.cloud.CreatedVMs()).To(BeZero())

	r.cloud.Stall(sim.StepBoot, true)
	r.patch(&clusterv1.Machine{ObjectMeta: r.meta("worker")}, `{"spec":{"bootstrap":{"dataSecretName":"join"}}}`)
	r.await(m, "False VMStarting", "is BOOT")
	r.Expect(m.Status.Initialization.Provisioned).To(BeNil())
	r.cloud.Stall(sim.StepBoot, false)
	r.awaitReady(m)

	r.Expect(r.cloud.VMs()).To(HaveLen(1))
	vm := r.cloud.VMs()[0]
	r.Expect(vm.UUID).To(Equal(announced.UUID))
	r.Expect(vm.UserTemplate.Get("LABELS")).To(Equal(markOf(m)))
	r.Expect([]string{vm.Name, vm.Template.Get("CPU"), vm.Template.Get("VCPU"), vm.Template.Get("MEMORY"), vm.Template.Vector("DISK")["SIZE"]}).
		To(Equal([]string{"worker", "0.5", "2", "2048", "20480"}))
	context := vm.Template.Vector("CONTEXT")
	r.Expect(context).To(And(HaveKeyWithValue("SET_HOSTNAME", "worker"), HaveKeyWithValue("ETH0_IP", vm.IPs[0])))
	r.Expect(base64.StdEncoding.DecodeString(context["USER_DATA"])).To(BeEquivalentTo(userData))

	r.Expect(m.Spec.ProviderID).To(Equal(fmt.Sprintf("one://%d", vm.ID)))
	r.Expect(m.Annotations).NotTo(HaveKey(infrav1.CreateAttemptAnnotation))
	r.Expect(m.Status.Initialization.Provisioned).To(HaveValue(BeTrue()))
	r.Expect(m.Status.Addresses).To(HaveExactElements(
		clusterv1.MachineAddress{Type: clusterv1.MachineInternalIP, Address: vm.IPs[0]},
		clusterv1.MachineAddress{Type: clusterv1.MachineInternalIP, Address: vm.IPs[1]},
		HaveField("Address", HavePrefix("2001:db8:")),
		clusterv1.MachineAddress{Type: clusterv1.MachineHostName, Address: "worker"}))
}

func TestBaseTemplateSurvives(t *testing.T) {
	r := newRig(t)
	r.byHand("one.template.allocate", `NAME=gold CPU=1 MEMORY=512 LABELS="team/a" OS=[ARCH=aarch64]
		DISK=[IMAGE_ID=0,CACHE=none] NIC=[NETWORK_ID=0] CONTEXT=[GREETING="hello $NAME",PATH="c:\dir"]`)
	m := r.addMachine("worker", func(m *infrav1.OpenNebulaMachine, _ *clusterv1.Machine) {
		m.Spec.OpenNebulaMachineSettings = infrav1.OpenNebulaMachineSettings{Template: named("gold"), DiskSize: quantity("2Gi")}
	})
	r.awaitReady(m)
	vm := r.cloud.VMs()[0]
	r.Expect(vm.Template.Vector("OS")).To(And(HaveKeyWithValue("ARCH", "aarch64"), HaveKeyWithValue("UUID", m.Status.Identity.UUID)))
	r.Expect(vm.Template.Vector("CONTEXT")).To(And(HaveKeyWithValue("GREETING", "hello worker"), HaveKeyWithValue("PATH", `c:\dir`), HaveKey("USER_DATA")))
	r.Expect(vm.Template.Vector("DISK")).To(And(HaveKeyWithValue("CACHE", "none"), HaveKeyWithValue("SIZE", "2048")))
	r.Expect(vm.Template.Vector("NIC")).To(HaveKeyWithValue("NETWORK", sim.PublicNetwork))
	r.Expect(vm.UserTemplate.Get("LABELS")).To(Equal("team/a," + markOf(m)))
}

func TestFieldsOfABaseNICSurviveAnotherNetwork(t *testing.T) {
	r := newRig(t)
	id := r.byHand("one.template.allocate", `NAME=virtio CPU=1 MEMORY=512 NIC=[NETWORK_ID=0,IP=198.18.0.20,MODEL=virtio]`)
	m := r.addMachine("worker", func(m *infrav1.OpenNebulaMachine, _ *clusterv1.Machine) {
		m.Spec.Template = &infrav1.OpenNebulaReference{ID: new(int32(id))}
	})
	r.awaitReady(m)
	r.Expect(r.cloud.VMs()[0].Template.Vector("NIC")).To(And(
		HaveKeyWithValue("NETWORK", sim.PrivateNetwork), HaveKeyWithValue("MODEL", "virtio")))
}

func TestObstaclesAreNamedAndHealByThemselves(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		image string
		block func(*cloud, bool) error
		ready []string
	}{
		"no capacity": {sim.TalosImage, func(c *cloud, on bool) error { c.SetNoCapacity(on); return nil },
			[]string{"False VMUnschedulable", "is PENDING: [HOST] Not enough MEMORY"}},
		"full quota": {sim.TalosImage, func(c *cloud, on bool) error {
			return c.SetVMQuota(sim.TenantUser, map[bool]int{true: 0, false: sim.Unlimited}[on])
		}, []string{"False QuotaExceeded", "limit of 0 reached for VMS quota"}},
		"no free lease": {sim.TalosImage, func(c *cloud, on bool) error {
			if on {
				return c.ExhaustLeases(sim.PrivateNetwork)
			}
			return c.RestoreLeases(sim.PrivateNetwork)
		}, []string{"False NoFreeLease", "virtual network 1"}},
		"unknown image": {"later", func(c *cloud, on bool) (err error) {
			if !on {
				_, err = c.AddImage("later")
			}
			return err
		}, []string{"False ReferenceNotFound", `no image named "later"`}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.Expect(tc.block(r.cloud, true)).To(Succeed())
			m := r.addMachine("worker", func(m *infrav1.OpenNebulaMachine, _ *clusterv1.Machine) { m.Spec.Image = imageNamed(tc.image) })
			r.await(m, tc.ready...)
			said := meta.FindStatusCondition(m.Status.Conditions, clusterv1.ReadyCondition).DeepCopy()
			r.awaitPolls(6)
			r.Expect(r.refresh(m)).To(Succeed())
			r.Expect(m.Status.Conditions).To(ContainElement(*said))
			r.Expect(m.Status.Initialization.Provisioned).To(BeNil())

			r.Expect(tc.block(r.cloud, false)).To(Succeed())
			r.awaitReady(m)
			r.Expect(r.cloud.CreatedVMs()).To(Equal(1))
		})
	}
}

func TestEventsDoNotDefeatTheBackoff(t *testing.T) {
	r := newRig(t, func(r *rig) { r.timing.FirstRetry, r.timing.SlowestRetry = never, never })
	r.Expect(r.cloud.SetVMQuota(sim.TenantUser, 0)).To(Succeed())
	m := r.addMachine("worker")
	r.await(m, "QuotaExceeded")
	for i := range 5 {
		r.patch(m, fmt.Sprintf(`{"metadata":{"labels":{"poke":"%d"}}}`, i))
		r.awaitPolls(1)
	}
	r.Expect(r.unsharedCalls()).To(Equal(tap.Counts{allocate: 1}))

	r.delete(m)
	r.awaitRemoval(m)
}

func TestCorrectedReferenceIsTriedAtOnce(t *testing.T) {
	r := newRig(t, func(r *rig) { r.timing.FirstRetry, r.timing.SlowestRetry = never, never })
	m := r.addMachine("worker", func(m *infrav1.OpenNebulaMachine, _ *clusterv1.Machine) { m.Spec.Image = imageNamed("typo") })
	r.await(m, "ReferenceNotFound")
	r.patch(m, `{"spec":{"image":{"name":"talos"}}}`)
	r.awaitReady(m)
}

func TestLostReplyGivesOneVM(t *testing.T) {
	r := newRig(t)
	r.cloud.tap.LoseReplies(tap.Loss{Methods: tap.CreateMethods(), Count: 1})
	r.runningMachine("worker")
	r.Expect(r.cloud.tap.RepliesToLose()).To(BeZero())
	r.Expect(r.cloud.CreatedVMs()).To(Equal(1))
}

func TestLostReplyThenDeletionLeavesNoVM(t *testing.T) {
	r := newRig(t)
	r.cloud.tap.LoseReplies(tap.Loss{Methods: tap.CreateMethods(), Count: 1, ThenDown: true})
	m := r.addMachine("worker")
	r.Eventually(r.cloud.VMs).Should(HaveLen(1))
	r.delete(m)
	r.await(m, shared.UnreachableReason)
	r.Expect(m.Spec.ProviderID).To(BeEmpty())

	r.stop()
	r.cloud.tap.Clear()
	r.start()
	r.awaitRemoval(m)
	r.expectEmptyCloud()
}

func TestCreateThatIsStillBeingServed(t *testing.T) {
	t.Parallel()
	inDoubt := func(r *rig) (*infrav1.OpenNebulaMachine, []byte) {
		r.cloud.delayNextCreate.Store(true)
		m := r.addMachine("worker")
		var request []byte
		r.Eventually(r.cloud.delayed).Should(Receive(&request))
		return m, request
	}
	t.Run("is not repeated, even after a restart", func(t *testing.T) {
		r := newRig(t)
		m, request := inDoubt(r)
		r.await(m, "False CreateUnconfirmed")
		r.stop()
		r.start()
		r.awaitPolls(8)
		r.cloud.serve(request)
		r.awaitReady(m)
		r.Expect(r.cloud.CreatedVMs()).To(Equal(1))
	})
	t.Run("holds a deletion", func(t *testing.T) {
		r := newRig(t)
		m, request := inDoubt(r)
		r.delete(m)
		r.awaitPolls(8)
		r.await(m, "False CreateUnconfirmed")
		r.cloud.serve(request)
		r.awaitRemoval(m)
		r.Expect(r.cloud.CreatedVMs()).To(Equal(1))
		r.expectEmptyCloud()
	})
	t.Run("is given up in the end, and its late VM removed", func(t *testing.T) {
		r := newRig(t, func(r *rig) { r.timing.Settle = 300 * time.Millisecond })
		m, request := inDoubt(r)
		r.awaitReady(m)
		r.cloud.serve(request)
		r.Expect(r.cloud.CreatedVMs()).To(Equal(2))
		r.Eventually(r.cloud.VMs).Should(HaveExactElements(HaveField("ID", *recordedID(m))))
	})
}

func TestNoVMForAMachineThatIsBeingDeleted(t *testing.T) {
	r := newRig(t)
	m := r.addMachine("worker", withoutBootstrapData)
	machine := &clusterv1.Machine{ObjectMeta: r.meta("worker")}
	r.patch(machine, `{"metadata":{"finalizers":["test.example/core"]}}`)
	r.delete(machine)
	r.patch(machine, `{"spec":{"bootstrap":{"dataSecretName":"join"}}}`)
	r.await(m, "False Deleting")
	r.awaitPolls(4)
	r.Expect(r.cloud.CreatedVMs()).To(BeZero())
}

func TestAFailureEndsWithTheCreateThatSucceeds(t *testing.T) {
	for before, after := range map[string]string{
		infrav1.QuotaExceededReason:             infrav1.VMStartingReason,
		clusterv1.WaitingForBootstrapDataReason: clusterv1.WaitingForBootstrapDataReason,
	} {
		m := &infrav1.OpenNebulaMachine{}
		reportReady(m, "", progress.Waitf(before, "so far"))
		reportReady(m, "", DefaultTiming.created(m, 7))
		NewWithT(t).Expect(m.Status.Conditions).To(HaveExactElements(HaveField("Reason", after)))
	}
}

func TestCallBudget(t *testing.T) {
	// With no idle poll, only what is in flight can cause a list.
	r := newRig(t, func(r *rig) { r.timing.IdlePoll, r.timing.FirstRetry, r.timing.SlowestRetry = never, never, never })
	var machines []*infrav1.OpenNebulaMachine
	for i := range 10 {
		machines = append(machines, r.addMachine(fmt.Sprintf("worker-%d", i)))
	}
	for _, m := range machines {
		r.awaitReady(m)
	}
	r.Expect(r.unsharedCalls()).To(Equal(tap.Counts{allocate: 10}))
	r.Expect(r.cloud.tap.Counts()).To(And(HaveKeyWithValue("one.imagepool.info", 1), HaveKeyWithValue("one.vnpool.info", 1)))

	// One list may have been asked for just before the last VM came up.
	r.cloud.tap.ResetCounts()
	r.Consistently(func() int { return r.cloud.tap.Counts().Total() }, 20*r.timing.BusyPoll).Should(BeNumerically("<=", 1))
	// So an idle minute has only the idle polls, and at most one timed list of networks.
	r.Expect(int(time.Minute/one.DefaultTiming.IdlePoll)+1).To(BeNumerically("<=", 6), "calls per idle minute and connection")

	for _, m := range machines {
		r.delete(m)
	}
	for _, m := range machines {
		r.awaitRemoval(m)
	}
	r.Expect(r.unsharedCalls()).To(Equal(tap.Counts{"one.vm.action": 10, "one.vm.info": 10}))
	r.Expect(r.cloud.tap.Counts()).NotTo(HaveKey(And(HaveSuffix("pool.info"), Not(Equal("one.vmpool.info")))), "no list but the poll")
	r.expectEmptyCloud()
}
