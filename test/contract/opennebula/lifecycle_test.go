package opennebula

import (
	"fmt"
	"strings"
	"testing"

	gocaerrors "github.com/OpenNebula/one/src/oca/go/src/goca/errors"
	. "github.com/onsi/gomega"
)

func (s *server) leaseHolders() []int { return s.leaseHoldersOf(s.network().ID) }

func (s *server) leaseHoldersOf(network int) []int {
	s.t.Helper()
	return read[struct {
		VMs []int `xml:"AR_POOL>AR>LEASES>LEASE>VM"`
	}](s, "one.vn.info", network, false).VMs
}

func TestShortListKeepsLabelsAndAddressesOnly(t *testing.T) {
	s := newServer(t)
	id := s.held(s.nic() + "LABELS=\"a/b,c-1\"\nCUSTOM=1\nCONTEXT=[A=1]")
	full := s.vm(id)
	short, listed := s.listed(id)
	s.Expect(listed).To(BeTrue())
	s.Expect(short.state).To(Equal(hold))
	s.Expect(short.Created).To(And(Equal(full.Created), BeNumerically(">", 0)))
	s.Expect(short.ip()).To(And(Equal(full.ip()), Not(BeEmpty())))
	s.Expect(short.User.Get("LABELS")).To(Equal("a/b,c-1"))
	s.Expect(short.User.Get("CUSTOM")).To(BeEmpty())
	s.Expect(short.Template.Vector("CONTEXT")).To(BeEmpty())
	s.Expect(short.Template.Vector("OS")).To(BeEmpty())
	s.Expect(read[pool[vm]](s, "one.vmpool.infoextended", -2, id, id, -1).Items).To(ConsistOf(full))
}

func TestDoneVMLeavesTheListAndFreesItsLeaseButStillAnswers(t *testing.T) {
	s := newServer(t)
	id := s.started(small + s.disk() + s.nic())
	s.await(id, running)
	ip := s.vm(id).ip()
	s.Expect(s.leaseHolders()).To(ContainElement(id))

	s.must("one.vm.action", "terminate-hard", id)
	s.await(id, done)
	_, listed := s.listed(id)
	s.Expect(listed).To(BeFalse())
	s.Eventually(s.leaseHolders).ShouldNot(ContainElement(id))
	s.Expect(s.vm(id).ip()).To(Equal(ip))
	s.Expect(s.try("one.vm.action", "terminate-hard", id)).To(Succeed())
	s.Expect(read[pool[vm]](s, "one.vmpool.infoset", fmt.Sprintf("%d,%d", id, absent), false).Items).To(ConsistOf(HaveField("ID", id)))
}

func TestPoweredOffVMCanBeTerminated(t *testing.T) {
	s := newServer(t)
	id := s.started(small + s.disk())
	s.await(id, running)
	s.must("one.vm.action", "poweroff-hard", id)
	s.await(id, poweroff)
	s.must("one.vm.action", "terminate-hard", id)
	s.await(id, done)
}

func TestUnplaceableVMStaysPendingAndSaysWhy(t *testing.T) {
	const date = `^\w{3} \w{3} +\d+ \d\d:\d\d:\d\d \d{4}: `
	for name, tc := range map[string]struct{ attributes, message string }{
		"no matching host": {small + fmt.Sprintf(`SCHED_REQUIREMENTS="ID=%d"`, absent), "No host meets SCHED_REQUIREMENTS"},
		"no capacity":      {"CPU=0.1\nMEMORY=99999999", "Not enough MEMORY"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newServer(t)
			id, err := s.allocate(tc.attributes, false)
			if err != nil && strings.Contains(err.Error(), "quota") {
				t.Skip("the user's quota refuses the VM before the scheduler can")
			}
			s.Expect(err).NotTo(HaveOccurred())
			s.Eventually(func() string {
				v, _ := s.listed(id)
				return v.User.Get("SCHED_MESSAGE")
			}).Should(MatchRegexp(date + ".*" + tc.message))
			s.Expect(s.vm(id).state).To(Equal(pending))
			s.must("one.vm.action", "terminate-hard", id)
			s.Expect(s.vm(id).state).To(Equal(done))
		})
	}
}

func TestUpdateMergesOrReplacesUserAttributes(t *testing.T) {
	s := newServer(t)
	id := s.held("LABELS=mark")
	s.must("one.vm.update", id, "A=1", 1)
	s.Expect(s.vm(id).User.Get("LABELS")).To(Equal("mark"))
	s.must("one.vm.update", id, "B=2", 0)
	s.Expect(s.vm(id).User).To(ConsistOf(HaveField("Name", "B")))
}

func TestUpdateConfDropsTheUUIDUnlessItMerges(t *testing.T) {
	s := newServer(t)
	id := s.held("CONTEXT=[A=1]")
	s.must("one.vm.updateconf", id, "CONTEXT=[B=2]", 1)
	s.Expect(s.vm(id).Template.Vector("CONTEXT").Get("A")).To(Equal("1"))
	s.Expect(s.vm(id).Template.Vector("OS").Get("UUID")).NotTo(BeEmpty())
	s.must("one.vm.updateconf", id, "CONTEXT=[B=2]", 0)
	s.Expect(s.vm(id).Template.Vector("CONTEXT").Get("A")).To(BeEmpty())
	s.Expect(s.vm(id).Template.Vector("OS")).To(BeEmpty())
}

func TestImageHasAUniqueNameAndStaysWhileUsed(t *testing.T) {
	s := newServer(t)
	datastore := s.datastore()
	attributes := "TYPE=DATABLOCK\nSIZE=1\nFORMAT=raw\nNAME=" + uniqueName()
	id := s.must("one.image.allocate", attributes, datastore).BodyInt()
	t.Cleanup(func() {
		s.Eventually(func() error { return s.try("one.image.delete", id) }).Should(Succeed())
		s.Eventually(func() error { return s.try("one.image.info", id) }).Should(beRefused(gocaerrors.OneNoExistsError, "Error getting image"))
	})
	const ready = 1
	s.Eventually(func() int { return read[state](s, "one.image.info", id).Main }).Should(Equal(ready))

	s.Expect(s.try("one.image.allocate", attributes, datastore)).To(beRefused(gocaerrors.OneAllocateError, "NAME is already taken"))
	s.held(fmt.Sprintf("DISK=[IMAGE_ID=%d]", id))
	s.Expect(s.try("one.image.delete", id)).To(beRefused(gocaerrors.OneActionError, "VMs using it"))
}
