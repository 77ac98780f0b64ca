package opennebula

import (
	"fmt"
	"net/netip"
	"testing"

	gocaerrors "github.com/OpenNebula/one/src/oca/go/src/goca/errors"
	. "github.com/onsi/gomega"

	one "github.com/omnebula/omnebula/internal/opennebula"
)

type addressRange struct {
	ID   int    `xml:"AR_ID"`
	IP   string `xml:"IP"`
	Size int    `xml:"SIZE"`
}

type network struct {
	Owner    string         `xml:"UNAME"`
	Parent   string         `xml:"PARENT_NETWORK_ID"`
	Used     int            `xml:"USED_LEASES"`
	Ranges   []addressRange `xml:"AR_POOL>AR"`
	Template one.Template   `xml:"TEMPLATE"`
}

func (s *server) networkWithID(id int) network {
	s.t.Helper()
	return read[network](s, "one.vn.info", id, false)
}

func (s *server) reserve(attributes string) (int, error) {
	response, err := s.call("one.vn.reserve", s.network().ID, attributes)
	if err != nil {
		return 0, err
	}
	return s.own("vn", response.BodyInt()), nil
}

func (s *server) reserved(attributes string) int {
	s.t.Helper()
	id, err := s.reserve("NAME=" + uniqueName() + "\n" + attributes)
	s.Expect(err).NotTo(HaveOccurred())
	return id
}

// freeIP returns an address of the network that was free a moment ago. OpenNebula hands a freed address out last.
func (s *server) freeIP() string {
	s.t.Helper()
	id := s.held(s.nic())
	ip := s.vm(id).ip()
	s.remove(id)
	s.Eventually(s.leaseHolders).ShouldNot(ContainElement(id))
	return ip
}

// lease tries to take that very address for a VM.
func (s *server) lease(ip string) error {
	_, err := s.allocate(fmt.Sprintf("%sNIC=[NETWORK_ID=%d,IP=%s]", small, s.network().ID, ip), true)
	return err
}

var getNoLease = beRefused(gocaerrors.OneInternalError, "Cannot get IP/MAC lease")

func TestReservationHoldsItsAddressUntilDeleted(t *testing.T) {
	s := newServer(t)
	id := s.reserved("SIZE=1")
	reservation := s.networkWithID(id)
	s.Expect(reservation.Owner).To(Equal(s.user()))
	s.Expect(reservation.Parent).To(Equal(fmt.Sprint(s.network().ID)))
	s.Expect(reservation.Template.Get("NETWORK_MASK")).To(Equal(s.network().Template.Get("NETWORK_MASK")))
	s.Expect(reservation.Ranges).To(ConsistOf(HaveField("Size", 1)))
	ip := reservation.Ranges[0].IP
	s.Expect(netip.ParseAddr(ip)).Error().NotTo(HaveOccurred())
	s.Expect(s.lease(ip)).To(getNoLease)

	s.delete("vn", id)
	s.Eventually(s.lease).WithArguments(ip).Should(Succeed())
}

func TestReservationIsKnownByItsUniqueNameAlone(t *testing.T) {
	s := newServer(t)
	attributes := "SIZE=1\nLABELS=mark\nNAME=" + uniqueName()
	id, err := s.reserve(attributes)
	s.Expect(err).NotTo(HaveOccurred())
	s.Expect(s.pooled("vn", id).Template.Get("LABELS")).NotTo(Equal("mark"))
	s.Expect(s.reserve(attributes)).Error().To(MatchError(ContainSubstring("NAME is already taken")))

	s.must("one.vn.update", id, "LABELS=mark", merge)
	s.Expect(s.pooled("vn", id).Template.Get("LABELS")).To(Equal("mark"))
}

func TestChosenAddressIsReservedFromItsRangeOnce(t *testing.T) {
	s := newServer(t)
	ip := s.freeIP()
	chosen := fmt.Sprintf("SIZE=1\nIP=%s\n", ip)
	s.Expect(s.reserve(chosen + "NAME=" + uniqueName())).Error().To(beRefused(gocaerrors.OneActionError, "AR_ID must be specified"))

	chosen += fmt.Sprintf("AR_ID=%d\n", s.networkWithID(s.network().ID).Ranges[0].ID)
	s.Expect(s.networkWithID(s.reserved(chosen)).Ranges).To(ConsistOf(HaveField("IP", ip)))
	name := uniqueName()
	s.Expect(s.reserve(chosen + "NAME=" + name)).Error().To(beRefused(gocaerrors.OneActionError, ""))
	s.Eventually(s.visible).WithArguments("one.vnpool.info").ShouldNot(ContainElement(HaveField("Name", name)))
}

func TestReservationStaysWhileAVMUsesIt(t *testing.T) {
	s := newServer(t)
	id := s.reserved("SIZE=1")
	nic := fmt.Sprintf("NIC=[NETWORK_ID=%d]", id)
	s.Expect(s.vm(s.held(nic)).ip()).To(Equal(s.networkWithID(id).Ranges[0].IP))
	s.Expect(s.networkWithID(id).Used).To(Equal(1))
	s.Expect(s.allocate(small+nic, true)).Error().To(getNoLease)
	s.Expect(s.try("one.vn.delete", id)).To(beRefused(gocaerrors.OneActionError, "leases in use"))
}
