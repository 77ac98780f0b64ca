package opennebula

import (
	"testing"

	. "github.com/onsi/gomega"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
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

func (r *rig) share(kind string, id int) {
	r.t.Helper()
	r.byHand("one."+kind+".chmod", id, -1, -1, -1, 1, 1, -1, 1, 1, -1)
}

func (r *rig) shareRouter(infra *infrav1.OpenNebulaCluster) {
	r.t.Helper()
	for _, vm := range r.routerVMs(infra) {
		r.share("vm", vm.ID)
	}
	r.share("vrouter", r.cloud.Routers()[0].ID)
}

func (r *rig) awaitOtherInstallation(infra *infrav1.OpenNebulaCluster, madeOn string) {
	r.t.Helper()
	r.Eventually(func() (string, error) {
		err := r.refresh(infra)
		return infra.Annotations[shared.InstallationAnnotation], err
	}).ShouldNot(Equal(madeOn))
}

func TestAUserWhoSeesOnlyPartOfAClusterDoesNotTakeItOver(t *testing.T) {
	r := newRig(t)
	infra := r.readyCluster("edge", flatNetwork+"router: {image: {name: talos}}, controlPlaneAntiAffinity: {hosts: 3}")
	madeOn := infra.Annotations[shared.InstallationAnnotation]
	r.shareRouter(infra)
	for _, template := range r.cloud.Templates() {
		if template.Name != sim.BaseTemplate {
			r.share("template", template.ID)
		}
	}
	r.switchUser(sim.OtherAuth)
	r.await(infra, shared.InstallationChangedReason, "this object's annotation")
	r.Expect(infra.Annotations).To(HaveKeyWithValue(shared.InstallationAnnotation, madeOn))

	r.share("vmgroup", r.cloud.VMGroups()[0].ID)
	r.awaitOtherInstallation(infra, madeOn)
}

func TestANewUserTakesOverARouterFromAUsersTemplate(t *testing.T) {
	r := newRig(t)
	r.byHand("one.template.allocate", `NAME=vr VROUTER=YES CPU=1 MEMORY=512 DISK=[IMAGE_ID=0]`)
	infra := r.readyCluster("edge", flatNetwork+"router: {template: {name: vr}}")
	madeOn := infra.Annotations[shared.InstallationAnnotation]
	r.shareRouter(infra)
	r.switchUser(sim.OtherAuth)
	r.awaitOtherInstallation(infra, madeOn)
}
