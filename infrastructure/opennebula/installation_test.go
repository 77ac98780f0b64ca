package opennebula

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/omnebula/omnebula/api/shared"
	sim "github.com/omnebula/omnebula/internal/sandbox/opennebula"
)

const dropInstallation = `{"metadata":{"annotations":{"` + shared.InstallationAnnotation + `":null}}}`

// switchUser changes the credential, and accepts the change on the connection alone.
func (r *rig) switchUser(auth string) {
	r.t.Helper()
	r.setCredential(auth)
	acceptInstallation(r)
}

func TestAnotherUsersSilenceReleasesNeitherVMGroupNorImage(t *testing.T) {
	r := newRig(t)
	infra, img := r.declare(spreadOver(3), "True "), r.handMadeImage("linux", r.linuxSource())
	r.awaitReady(img)
	r.switchUser(sim.OtherAuth)
	r.delete(infra, img)
	r.await(infra, shared.InstallationChangedReason, "this object's annotation")
	r.await(img, shared.InstallationChangedReason, "this object's annotation")

	r.switchUser(sim.TenantAuth)
	r.awaitRemoval(infra, img)
	r.Expect(r.cloud.VMGroups()).To(BeEmpty())
	r.Expect(r.cloud.Images()).To(BeEmpty())
}

func TestWhatIsGivenUpIsMadeAnew(t *testing.T) {
	r := newRig(t)
	source := r.linuxSource()
	infra, img := r.readyCluster("edge", flatNetwork+"virtualIP: {}"), r.handMadeImage("linux", source)
	r.awaitReady(img)
	address := infra.Status.VirtualIP
	r.byHand("one.vn.delete", r.cloud.Reservations()[0].ID)
	r.Eventually(r.cloud.Reservations).Should(BeEmpty())
	r.switchUser(sim.OtherAuth)
	r.await(infra, shared.InstallationChangedReason, "this object's annotation")
	r.delete(img)
	r.await(img, shared.InstallationChangedReason, "this object's annotation")

	r.patch(infra, dropInstallation)
	r.patch(img, dropInstallation)
	r.awaitRemoval(img)
	r.Eventually(r.cloud.Reservations).Should(HaveExactElements(HaveField("IPs", ConsistOf(address))))
}

func TestAUserWhoSeesOnlyPartOfAClusterDoesNotTakeItOver(t *testing.T) {
	r := newRig(t)
	infra := r.readyCluster("edge", flatNetwork+"router: {image: {name: talos}}, controlPlaneAntiAffinity: {hosts: 3}")
	madeOn := infra.Annotations[shared.InstallationAnnotation]
	share := func(kind string, id int) { r.byHand("one."+kind+".chmod", id, -1, -1, -1, 1, 1, -1, 1, 1, -1) }
	for _, vm := range r.routerVMs(infra) {
		share("vm", vm.ID)
	}
	share("vrouter", r.cloud.Routers()[0].ID)
	for _, template := range r.cloud.Templates() {
		if template.Name != sim.BaseTemplate {
			share("template", template.ID)
		}
	}
	r.switchUser(sim.OtherAuth)
	r.await(infra, shared.InstallationChangedReason, "this object's annotation")
	r.Expect(infra.Annotations).To(HaveKeyWithValue(shared.InstallationAnnotation, madeOn))

	share("vmgroup", r.cloud.VMGroups()[0].ID)
	r.Eventually(func() (string, error) {
		err := r.refresh(infra)
		return infra.Annotations[shared.InstallationAnnotation], err
	}).ShouldNot(Equal(madeOn))
}
