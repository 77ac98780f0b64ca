package opennebula

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/api/shared"
	"github.com/omnebula/omnebula/internal/ownership"
	sim "github.com/omnebula/omnebula/internal/sandbox/opennebula"
)

func TestDeletionEndsOnlyAtDone(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		block, unblock func(r *rig, id int)
		ready          []string
	}{
		"wrong password": {
			func(r *rig, _ int) {
				r.setCredential("tenant:wrong")
				r.await(r.connection("one", ""), shared.AuthenticationFailedReason)
			},
			func(r *rig, _ int) { r.setCredential(sim.TenantAuth) },
			[]string{"False AuthenticationFailed", "couldn't be authenticated"},
		},
		"password changed in OpenNebula": {
			func(r *rig, _ int) { r.Expect(r.cloud.SetPassword(sim.TenantUser, "new")).To(Succeed()) },
			func(r *rig, _ int) { r.setCredential("tenant:new") },
			[]string{"False AuthenticationFailed"},
		},
		"another user, who sees no VM": {
			func(r *rig, _ int) {
				r.setCredential(sim.OtherAuth)
				r.await(r.connection("one", ""), shared.InstallationChangedReason)
			},
			func(r *rig, _ int) { r.setCredential(sim.TenantAuth) },
			[]string{"False InstallationChanged", "user-3"},
		},
		"another installation": {
			func(r *rig, _ int) { r.cloud.BecomeAnotherInstallation() },
			func(r *rig, _ int) { r.cloud.RestoreInstallation() },
			[]string{"False InstallationChanged"},
		},
		"another installation that the connection has accepted": {
			func(r *rig, _ int) {
				r.cloud.BecomeAnotherInstallation()
				acceptInstallation(r)
			},
			func(r *rig, _ int) {
				r.cloud.RestoreInstallation()
				acceptInstallation(r)
			},
			[]string{"False InstallationChanged", "give the VM up"},
		},
		"slow epilog": {
			func(r *rig, _ int) { r.cloud.Stall(sim.StepEpilog, true) },
			func(r *rig, _ int) { r.cloud.Stall(sim.StepEpilog, false) },
			[]string{"False VMTerminating", "is EPILOG"},
		},
		"terminate bounces": {
			func(r *rig, _ int) { r.cloud.BounceTerminates(sim.Always) },
			func(r *rig, _ int) { r.cloud.BounceTerminates(0) },
			[]string{"False VMTerminating", "is RUNNING", "does not finish"},
		},
		"backup": {
			func(r *rig, id int) { r.Expect(r.cloud.BackUpVM(id)).To(Succeed()) },
			func(r *rig, id int) { r.Expect(r.cloud.FinishBackup(id)).To(Succeed()) },
			[]string{"False VMTerminating", "is BACKUP", "until its backup ends"},
		},
		"backup while powered off": {
			func(r *rig, id int) {
				r.Expect(r.cloud.PowerOffVM(id)).To(Succeed())
				r.Eventually(func() error { return r.cloud.BackUpVM(id) }).Should(Succeed())
			},
			func(r *rig, id int) { r.Expect(r.cloud.FinishBackup(id)).To(Succeed()) },
			[]string{"False VMTerminating", "until its backup ends"},
		},
		"VM locked by an administrator": {
			func(r *rig, id int) { r.Expect(r.cloud.LockVM(id)).To(Succeed()) },
			func(r *rig, id int) { r.Expect(r.cloud.UnlockVM(id)).To(Succeed()) },
			[]string{"False NotAuthorized", "unlock"},
		},
		"locked VM": {
			func(r *rig, id int) { r.byHand("one.vm.lock", id, 1) },
			func(r *rig, id int) { r.byHand("one.vm.unlock", id) },
			[]string{"False NotAuthorized", "unlock"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			m, id := r.runningMachine("worker")
			tc.block(r, id)
			r.delete(m)
			r.await(m, tc.ready...)
			r.awaitPolls(4)
			r.Expect(r.refresh(m)).To(Succeed())
			r.Expect(m.Status.Identity.Gone).To(BeFalse())

			tc.unblock(r, id)
			r.awaitRemoval(m)
			r.Expect(r.cloud.CreatedVMs()).To(Equal(1))
			r.expectEmptyCloud()
		})
	}
}

func acceptInstallation(r *rig) {
	conn := r.connection("one", "")
	r.await(conn, shared.InstallationChangedReason)
	r.patch(conn, `{"metadata":{"annotations":{"`+shared.InstallationAnnotation+`":null}}}`)
	r.awaitReady(conn)
}

func TestDeletionWaitsOutStatesThatRefuseIt(t *testing.T) {
	t.Parallel()
	for state, step := range map[string]sim.Step{"PROLOG": sim.StepProlog, "BOOT": sim.StepBoot} {
		t.Run(state, func(t *testing.T) {
			r := newRig(t)
			r.cloud.Stall(step, true)
			m := r.addMachine("worker")
			r.await(m, "is "+state)
			r.delete(m)
			r.await(m, "False VMTerminating", "is "+state)
			r.Expect(r.cloud.tap.Counts()).NotTo(HaveKey("one.vm.action"))
			r.cloud.Stall(step, false)
			r.awaitRemoval(m)
			r.expectEmptyCloud()
		})
	}
}

func TestTerminateRefusedInPrologIsRepeated(t *testing.T) {
	r := newRig(t)
	r.cloud.SetNoCapacity(true)
	r.cloud.Stall(sim.StepProlog, true)
	m := r.addMachine("worker")
	r.await(m, "is PENDING")
	// The VM is placed between the list that shows it PENDING and the call.
	r.cloud.beforeNextAction.Store(new(func() {
		r.cloud.SetNoCapacity(false)
		r.Eventually(r.cloud.VMs).Should(HaveExactElements(HaveField("State", "PROLOG")))
	}))
	r.delete(m)
	r.await(m, "False VMTerminating", "is PROLOG")
	r.Expect(r.cloud.tap.Counts()).To(HaveKeyWithValue("one.vm.action", 1))
	r.cloud.Stall(sim.StepProlog, false)
	r.awaitRemoval(m)
	r.expectEmptyCloud()
}

func TestFailedEpilogIsTerminatedAgain(t *testing.T) {
	r := newRig(t)
	m, _ := r.runningMachine("worker")
	r.cloud.Fail(sim.StepEpilog, sim.Always)
	r.delete(m)
	r.awaitRemoval(m)
	r.Expect(r.cloud.tap.Counts()).To(HaveKeyWithValue("one.vm.action", 2))
	r.expectEmptyCloud()
}

func TestEverythingDeletedAtOnce(t *testing.T) {
	r := newRig(t)
	destroyed, destroyedID := r.runningMachine("destroyed")
	lost, lostID := r.runningMachine("lost")
	r.Expect(r.cloud.DestroyVM(destroyedID)).To(Succeed())
	r.Expect(r.cloud.LoseVM(lostID)).To(Succeed())

	credential := &corev1.Secret{ObjectMeta: r.meta("one")}
	r.Eventually(func() []string { _ = r.refresh(credential); return credential.Finalizers }).ShouldNot(BeEmpty())
	all := []client.Object{
		credential, r.connection("one", ""), &infrav1.OpenNebulaCluster{ObjectMeta: r.meta("prod")}, r.cluster,
		&clusterv1.Machine{ObjectMeta: r.meta("destroyed")}, &clusterv1.Machine{ObjectMeta: r.meta("lost")}, destroyed, lost,
	}
	r.delete(all...)
	r.awaitRemoval(all...)
	r.expectEmptyCloud()
}

func TestVMWithoutOurMarkIsLeftAlone(t *testing.T) {
	r := newRig(t)
	m, id := r.runningMachine("worker")
	const merge = 1
	r.byHand("one.vm.update", id, `LABELS="relabelled"`, merge)
	r.delete(m)
	r.await(m, "False VMNotOwned", markOf(m))

	r.byHand("one.vm.update", id, `LABELS="`+ownership.Mark(m, "someone-else")+`"`, merge)
	r.awaitRemoval(m)
	r.Expect(r.cloud.VMs()).To(HaveExactElements(HaveField("State", "RUNNING")))
	r.Expect(r.cloud.tap.Counts()).NotTo(HaveKey("one.vm.action"))
}

func TestHiddenVMIsNotGone(t *testing.T) {
	r := newRig(t)
	m, _ := r.runningMachine("worker")
	r.setCredential(sim.OtherAuth)
	acceptInstallation(r)
	r.await(m, "Unknown InstallationChanged")
	r.patch(m, `{"metadata":{"annotations":{"`+shared.InstallationAnnotation+`":null}}}`)
	r.await(m, "Unknown VMNotOwned", "no longer sees it")
	r.Expect(m.Status.Identity.Gone).To(BeFalse())

	r.setCredential(sim.AdminAuth)
	r.await(r.connection("one", ""), "user-0")
	acceptInstallation(r)
	r.awaitReady(m)
	r.delete(m)
	r.awaitRemoval(m)
	r.expectEmptyCloud()
}

func TestMachineThatNeverHadAConnectionCanBeDeleted(t *testing.T) {
	r := newRig(t)
	m := r.addMachine("worker", func(m *infrav1.OpenNebulaMachine, _ *clusterv1.Machine) {
		m.Spec.ConnectionRef = &shared.LocalReference{Name: "typo"}
	})
	r.await(m, "False ConnectionNotFound")
	r.delete(m)
	r.awaitRemoval(m)
}

func TestVMOfAMemberStaysUntilItHasLeft(t *testing.T) {
	r := newRig(t)
	m := r.addMachine("member", func(_ *infrav1.OpenNebulaMachine, machine *clusterv1.Machine) {
		machine.Annotations = map[string]string{controlplanev1.MemberHook: "id"}
	})
	r.awaitReady(m)
	r.delete(m)
	r.await(m, "False Deleting", "out of the cluster")
	r.Expect(r.cloud.VMs()).To(HaveExactElements(HaveField("State", "RUNNING")))

	r.patch(&clusterv1.Machine{ObjectMeta: r.meta("member")}, `{"metadata":{"annotations":null}}`)
	r.awaitRemoval(m)
	r.expectEmptyCloud()
}
