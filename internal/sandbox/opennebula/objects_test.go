package opennebula_test

import (
	"crypto/sha1" //nolint:gosec // OpenNebula's checksum.
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/OpenNebula/one/src/oca/go/src/goca"
	. "github.com/onsi/gomega"

	"github.com/omnebula/omnebula/internal/sandbox/opennebula"
)

func (r *rig) try(t *testing.T, auth, method string, args ...any) (*goca.Response, error) {
	return goca.NewDefaultClient(goca.OneConfig{Endpoint: r.url, Token: auth}).CallContext(t.Context(), method, args...)
}

func (r *rig) call(t *testing.T, method string, args ...any) *goca.Response {
	t.Helper()
	response, err := r.try(t, opennebula.TenantAuth, method, args...)
	r.Expect(err).NotTo(HaveOccurred())
	return response
}

func (r *rig) refusal(t *testing.T, method string, args ...any) string {
	t.Helper()
	_, err := r.try(t, opennebula.TenantAuth, method, args...)
	r.Expect(err).To(HaveOccurred())
	return err.Error()
}

func (r *rig) createWith(extra string) int {
	id, err := r.tryCreate(extra)
	r.ExpectWithOffset(1, err).NotTo(HaveOccurred())
	return id
}

func TestImagesAreDownloadedAndVerified(t *testing.T) {
	content := make([]byte, 32)
	copy(content, "QFI\xfb")
	content[27] = 1 // A virtual size of 4 GiB.
	files := http.NewServeMux()
	files.HandleFunc("/disk", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(content) })
	server := httptest.NewServer(files)
	t.Cleanup(server.Close)
	r := newRig(t, opennebula.Options{StepDelay: time.Second})
	source := "\nPATH=" + server.URL + "/disk\n"

	good := r.call(t, "one.image.allocate", fmt.Sprintf("NAME=good%sSHA1=%x", source, sha1.Sum(content)), 101).BodyInt() //nolint:gosec // As above.
	r.call(t, "one.image.allocate", "NAME=unchecked"+source+"SHA256=0", 1)
	r.call(t, "one.image.allocate", "NAME=corrupt"+source+"MD5=0", 1)
	r.call(t, "one.image.allocate", "NAME=other-protocol\nPATH=ftp://"+server.Listener.Addr().String(), 1)
	r.Expect(r.refusal(t, "one.image.allocate", "NAME=absent\nPATH="+server.URL+"/absent", 1)).To(ContainSubstring("Cannot parse image SIZE"))
	r.call(t, "one.image.update", good, "HOLD=1", 1)
	r.Expect(r.Images()).To(And(HaveLen(4), HaveEach(HaveField("State", "LOCKED"))))

	r.wait(time.Second)
	images := r.Images()
	r.Expect(images).To(HaveExactElements(
		HaveField("State", "READY"), HaveField("State", "READY"), HaveField("State", "ERROR"), HaveField("State", "ERROR")))
	r.Expect(images[0].Template.Get("HOLD")).To(Equal("1"))
	r.Expect(images[2].Template.Get("ERROR")).To(ContainSubstring("Error copying " + server.URL))
	disk := r.vm(r.createWith(fmt.Sprintf("DISK=[IMAGE_ID=%d]", good))).Template.Vector("DISK")
	r.Expect(disk).To(And(HaveKeyWithValue("SIZE", "4096"), HaveKeyWithValue("DATASTORE", opennebula.ArchiveDatastore)))
	r.Expect(r.refusal(t, "one.image.delete", good, true)).To(ContainSubstring("1 VMs using it"))
}

func TestAntiAffinityBetweenRoles(t *testing.T) {
	r := newRig(t, opennebula.Options{})
	r.SetHosts(opennebula.Host{Name: "left"}, opennebula.Host{Name: "right"})
	r.call(t, "one.vmgroup.allocate", `NAME=g ROLE=[NAME=a] ROLE=[NAME=b] ROLE=[NAME=c] ANTI_AFFINED="a,b,c"`)
	join := func(role string) opennebula.VM { return r.vm(r.createWith("VMGROUP=[VMGROUP_ID=0,ROLE=" + role + "]")) }

	a, b, secondA, c := join("a"), join("b"), join("a"), join("c")
	r.Expect([]string{a.Host, b.Host, secondA.Host, c.Host}).To(HaveExactElements("left", "right", "left", ""))
	r.Expect(c.UserTemplate.Get("SCHED_MESSAGE")).To(HaveSuffix("affinity constraints on hosts: 0,1"))
	r.Expect(r.refusal(t, "one.vmgroup.roleupdate", 0, 1, "ROLE=[POLICY=AFFINED]")).To(ContainSubstring("has VMs"))

	r.Expect(r.DestroyVM(b.ID)).To(Succeed())
	r.Expect(r.vm(c.ID).Host).To(Equal("right"))
	r.call(t, "one.vmgroup.roleupdate", 0, 1, "ROLE=[NAME=d]")
	d := join("a")
	r.Expect(r.VMGroups()).To(HaveExactElements(HaveField("VMs", HaveExactElements(a.ID, secondA.ID, c.ID, d.ID))))
}

func TestRequirementsChooseHostAndDatastore(t *testing.T) {
	r := newRig(t, opennebula.Options{})
	id := r.createWith(`SCHED_REQUIREMENTS="CLUSTER_ID = 101 & RACK = c" SCHED_DS_REQUIREMENTS="NAME = fast"`)
	r.Expect(r.vm(id)).To(And(HaveField("Host", "host2"), HaveField("SystemDatastore", 100)))
	r.Expect(r.vm(r.createWith(`SCHED_DS_REQUIREMENTS="ID = 1"`)).State).To(Equal("PENDING"))
}

func TestReservedAddressesReturnOnceTheReservationIsGone(t *testing.T) {
	r := newRig(t, opennebula.Options{StepDelay: time.Second})
	const six, address = 5, "2001:db8:6::20"
	id := r.call(t, "one.vn.reserve", six, "NAME=vip SIZE=1 AR_ID=0 IP6="+address).BodyInt()
	r.Expect(r.Reservations()).To(HaveExactElements(HaveField("IPs", HaveExactElements(address))))
	r.call(t, "one.vn.delete", id)
	r.Expect(r.refusal(t, "one.vn.delete", id)).To(ContainSubstring("wrong state"))
	nic := fmt.Sprintf("NIC=[NETWORK_ID=%d,IP6=%s]", six, address)
	r.Expect(r.tryCreate(nic)).Error().To(MatchError(ContainSubstring("Cannot get IP/MAC lease")))

	r.wait(time.Second)
	r.Expect(r.Reservations()).To(BeEmpty())
	r.Expect(r.vm(r.createWith(nic)).Template.Vector("CONTEXT")).To(HaveKeyWithValue("ETH0_IP6", address))
}

func TestGroupQuotaCountsAllMembersAndFloatingAddresses(t *testing.T) {
	r := newRig(t, opennebula.Options{})
	r.Expect(r.SetGroupQuota(opennebula.TenantUser, opennebula.Quota{Section: "NETWORK", ID: 1, Name: "LEASES", Limit: 2})).To(Succeed())
	r.Expect(r.try(t, opennebula.OtherAuth, "one.vn.reserve", 1, "NAME=theirs SIZE=1")).Error().NotTo(HaveOccurred())
	r.call(t, "one.vrouter.allocate", "NAME=r NIC=[NETWORK_ID=1,FLOATING_IP=YES]")
	r.Expect(r.tryCreate("")).Error().To(MatchError(ContainSubstring("group [1] limit of 2 reached for LEASES quota")))
	r.Expect(r.call(t, "one.group.info", -1, false).Body()).To(ContainSubstring("<LEASES_USED><![CDATA[2]]>"))
}

func TestChmodSharesADocument(t *testing.T) {
	r := newRig(t, opennebula.Options{})
	id := r.call(t, "one.document.allocate", "NAME=d", 7).BodyInt()
	r.Expect(r.try(t, opennebula.OtherAuth, "one.document.info", id)).Error().To(MatchError(ContainSubstring("Not authorized")))
	r.call(t, "one.document.chmod", id, -1, -1, -1, 1, -1, -1, -1, -1, -1)
	r.Expect(r.try(t, opennebula.OtherAuth, "one.document.info", id)).Error().NotTo(HaveOccurred())
	r.Expect(r.try(t, opennebula.OtherAuth, "one.document.delete", id)).Error().To(MatchError(ContainSubstring("MANAGE DOCUMENT")))
	r.Expect(r.refusal(t, "one.document.chmod", id, -1, -1, 1, -1, -1, -1, -1, -1, -1)).To(ContainSubstring("ADMIN DOCUMENT"))
}

func TestBackupAndLockBlockTerminate(t *testing.T) {
	r := newRig(t, opennebula.Options{})
	id := r.create()
	r.Expect(r.BackUpVM(id)).To(Succeed())
	r.Expect(r.one.VM(id).TerminateHard()).To(MatchError(ContainSubstring("wrong state BACKUP")))
	r.Expect(r.FinishBackup(id)).To(Succeed())
	r.Expect(r.LockVM(id)).To(Succeed())
	r.Expect(r.one.VM(id).TerminateHard()).To(MatchError(ContainSubstring("Not authorized")))
	r.Expect(r.refusal(t, "one.vm.unlock", id)).To(ContainSubstring("another user"))
	r.Expect(r.UnlockVM(id)).To(Succeed())
	r.Expect(r.one.VM(id).TerminateHard()).To(Succeed())
}

func TestExpiredTokenIsRefused(t *testing.T) {
	r := newRig(t, opennebula.Options{})
	auth := opennebula.TenantUser + ":" + r.call(t, "one.user.login", opennebula.TenantUser, "", -1, -1).Body()
	r.Expect(r.try(t, auth, "one.system.version")).Error().NotTo(HaveOccurred())
	r.Expect(r.ExpireTokens(opennebula.TenantUser)).To(Succeed())
	r.Expect(r.try(t, auth, "one.system.version")).Error().To(MatchError(ContainSubstring("authenticated")))
}
