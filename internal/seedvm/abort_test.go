package seedvm

import (
	"context"
	"testing"

	. "github.com/onsi/gomega"

	sim "github.com/omnebula/omnebula/internal/sandbox/opennebula"
	"github.com/omnebula/omnebula/internal/sandbox/opennebula/tap"
)

func TestAbortRemovesTheVMOnlyAfterTheCluster(t *testing.T) {
	r := newRig(t)
	r.Expect(r.interrupt(context.Canceled, r.provisioning)).To(MatchError(context.Canceled))

	r.set("stuck")
	r.Expect(r.abort()).To(MatchError(And(ContainSubstring("a machine will not go"), ContainSubstring("Seed VM 0 stays"))))
	r.Expect(r.cloud.VMs()).To(HaveLen(1))
	r.Expect(r.cluster.has("made")).To(BeTrue())

	r.unset("stuck")
	r.Expect(r.abort()).To(Succeed())
	r.Expect(r.cluster.has("made")).To(BeFalse())
	r.expectNothingLeft()
}

func TestAbortNeedsNoAgentIfTheKeyNeverLeft(t *testing.T) {
	r := newRig(t)
	r.settings.Image = r.url + "/linux.qcow2"
	r.cloud.SetNoCapacity(true)
	r.tap.LoseReplies(tap.Loss{Methods: tap.CreateMethods(), Count: 1, ThenDown: true})
	r.Expect(r.interrupt(context.Canceled, r.cutOff)).To(MatchError(context.Canceled))
	r.tap.Clear()
	r.Expect(r.cloud.VMs()).To(HaveLen(1))
	r.Expect(r.abort()).To(Succeed())
	r.expectNothingLeft()
}

func TestASilentVMTimesOutWithWhatItNeeds(t *testing.T) {
	r := newRig(t)
	r.settings.Image = sim.TalosImage
	r.Expect(r.interrupt(context.DeadlineExceeded, func() bool { return r.shown.has(silence) })).To(MatchError(MatchRegexp(
		`(?s)^BOOTSTRAPPING_FAILURE: .*must reach OneGate.*Nothing of the cluster was made`)))
	r.Expect(r.abort()).To(Succeed())
	r.expectNothingLeft()
}

func TestALostVMIsNeverReplaced(t *testing.T) {
	r := newRig(t)
	r.Expect(r.interrupt(context.Canceled, r.provisioning)).To(MatchError(context.Canceled))

	r.cloud.BecomeAnotherInstallation()
	r.Expect(r.cloud.SetPassword(sim.TenantUser, testPassword)).To(Succeed())
	r.Expect(r.launch()).To(MatchError(ContainSubstring("use the same OpenNebula and user")))
	r.Expect(r.abort()).To(MatchError(ContainSubstring("use the same OpenNebula and user")))
	r.Expect(r.cloud.CreatedVMs()).To(BeZero())
	r.cloud.RestoreInstallation()

	r.Expect(r.cloud.DestroyVM(0)).To(Succeed())
	r.Expect(r.launch()).To(MatchError(ContainSubstring("omnebula adopt")))
	r.Expect(r.abort()).To(MatchError(ContainSubstring("omnebula adopt")))
	r.Expect(r.cloud.CreatedVMs()).To(Equal(1))
	r.Expect(Exists(r.folder)).To(BeTrue())
}
