package openchami

import (
	"testing"

	. "github.com/onsi/gomega"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/nodepool"
	sim "github.com/omnebula/omnebula/internal/sandbox/openchami"
)

const cloudConfig = "#cloud-config\nruncmd:\n- kubeadm join --token " + joinToken + "\n"

func otherSystem(m *infrav1.OpenCHAMIMachine, _ *clusterv1.Machine) {
	m.Spec.Boot = infrav1.OpenCHAMIBoot{Kernel: "http://images.invalid/vmlinuz", Initrd: "http://images.invalid/initramfs"}
}

func consenting(m *infrav1.OpenCHAMIMachine, _ *clusterv1.Machine) {
	m.Spec.CloudInit = &infrav1.OpenCHAMICloudInitConsent{Exposure: "Public"}
}

func TestCloudInitDataIsServedByConsentAndOnlyUntilTheNodeJoins(t *testing.T) {
	t.Parallel()
	for stack, write := range map[sim.Stack]string{
		sim.BootService: string(sim.Metadata) + " POST /groups",
		sim.BSS:         string(sim.CloudInit) + " PUT /admin/groups/{name}",
	} {
		t.Run(string(stack), func(t *testing.T) {
			t.Parallel()
			s := newSite(t, stack, sim.Inventory(1))
			before, r := s.Dump(), startRig(t, s)
			r.setSecret("join", "value", cloudConfig)
			m := r.addMachine("a", otherSystem)
			r.await(m, "False CloudInitRefused", "anyone")
			r.Expect(s.Dump()).To(Equal(before))

			r.Expect(s.LoseReplies(write, 1)).To(Succeed())
			r.patch(m, `{"spec":{"cloudInit":{"exposure":"Public"},"wipe":"NotRequired"}}`)
			r.await(m, "True NodeStarted")
			r.Expect(s.Dump().Metadata).To(ConsistOf(ContainSubstring(nodepool.Label(firstNode.Xname))))
			r.Expect(s.Host(firstNode.Xname).Boot.Script).To(And(ContainSubstring("omnebula.provider_id="+m.Spec.ProviderID), Not(ContainSubstring(joinToken))))

			r.join(m)
			r.Expect(s.Dump().Metadata).To(BeEmpty())
			r.Expect(s.Script(firstNode.Xname)).To(ContainSubstring("vmlinuz"), "such a system may have no disk")
			r.retire(m, infrav1.DisksUnknown)
			r.awaitRemoval(m)
			r.Expect(s.Dump()).To(Equal(before))
		})
	}
}

func TestCloudInitDataThatWouldBeAlteredIsRefused(t *testing.T) {
	r := newRig(t, 1)
	r.setSecret("join", "value", cloudConfig+"hostname: '{{ ds.meta_data.local_hostname }}'\n")
	m := r.addMachine("a", otherSystem, consenting)
	r.await(m, "False CloudInitRefused", "line 4")
	r.Expect(r.site.claims()).To(BeEmpty())

	r.setSecret("join", "value", cloudConfig)
	r.await(m, "True NodeStarted")
	r.retire(m, infrav1.DisksUnknown)
	r.awaitRemoval(m)
	r.Expect(r.site.Dump().Metadata).To(BeEmpty())
	r.Expect(r.site.claims()).To(ConsistOf(HaveField("Tags", ContainElement(nodepool.UnwipedTag))), "nothing wipes such a node")
}

func TestUnsettingCloudInitLetsAMachineGoWithoutItsMetadataService(t *testing.T) {
	r := newRig(t, 1)
	r.setSecret("join", "value", cloudConfig)
	m := r.addMachine("a", otherSystem, consenting)
	r.await(m, "True NodeStarted")
	r.stop()
	r.patch(r.conn, `{"spec":{"metadata":null}}`)
	r.retire(m, infrav1.DisksUnknown)
	r.start()
	r.await(m, "False CloudInitRefused", "no metadata service")

	r.patch(m, `{"spec":{"allocation":{"cloudInit":false}}}`)
	r.awaitRemoval(m)
	r.Expect(r.site.Dump().Metadata).To(HaveLen(1))
}

func TestANodeIsNotStartedBeforeTheMetadataServiceCanKnowItsGroup(t *testing.T) {
	r := newRig(t, 1, func(r *rig) { r.timing.GroupCache = never })
	r.setSecret("join", "value", cloudConfig)
	m := r.addMachine("a", otherSystem, consenting)
	r.await(m, "False CloudInitPending")
	r.Expect(r.site.Dump().Metadata).To(BeEmpty())
	r.retire(m, infrav1.DisksUnknown)
	r.awaitRemoval(m)
	r.Expect(r.site.claims()).To(BeEmpty(), "a node that was never started needs no wipe")
	r.site.expectSwitched(firstNode.Xname)
}

func TestUnderAnothersClaimOnlyTheMachinesOwnDataIsWithdrawn(t *testing.T) {
	t.Parallel()
	for _, stack := range []sim.Stack{sim.BootService, sim.BSS} {
		t.Run(string(stack), func(t *testing.T) {
			t.Parallel()
			s := newSite(t, stack, sim.Inventory(2))
			r := startRig(t, s)
			r.setSecret("join", "value", cloudConfig)
			served, replaced := r.startedMachine("served", otherSystem, consenting), r.startedMachine("replaced", otherSystem, consenting)
			s.stealClaim(nodeOf(served))
			s.stealClaim(nodeOf(replaced))
			r.remove(served)
			r.Expect(s.Dump().Metadata).To(ConsistOf(ContainSubstring(nodepool.Label(nodeOf(replaced)))))

			// The service's data now differs from the machine's, as when the claim's new holder has published its own.
			r.setSecret("join", "value", "#cloud-config\nruncmd: []\n")
			r.remove(replaced)
			r.Expect(s.Dump().Metadata).To(HaveLen(1))
		})
	}
}
