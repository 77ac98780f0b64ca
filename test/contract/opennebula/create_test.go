package opennebula

import (
	"encoding/base64"
	"fmt"
	"strconv"
	"strings"
	"testing"

	gocaerrors "github.com/OpenNebula/one/src/oca/go/src/goca/errors"
	. "github.com/onsi/gomega"

	one "github.com/omnebula/omnebula/internal/opennebula"
)

const uuid = "6f1c2a9e-0b7d-4c55-9a31-7d2e8f4b6a10"

func smallXML(name string) one.Template {
	return one.Template{}.With("NAME", name).With("CPU", "0.1").With("MEMORY", "64")
}

func (s *server) heldFromXML(attributes one.Template) vm {
	s.t.Helper()
	source, err := attributes.XML()
	s.Expect(err).NotTo(HaveOccurred())
	id, err := s.create("one.vm.allocate", source, true)
	s.Expect(err).NotTo(HaveOccurred())
	return s.vm(id)
}

func TestIdentityAndAddressExistOnceCreateReturns(t *testing.T) {
	s := newServer(t)
	image, network := s.image(), s.network()
	v := s.heldFromXML(smallXML(uniqueName()).
		WithVectors("OS", one.Template{}.With("UUID", uuid)).
		WithVectors("DISK", one.Template{}.With("IMAGE", image.Name).With("IMAGE_UNAME", image.Owner)).
		WithVectors("NIC", one.Template{}.With("NETWORK", network.Name).With("NETWORK_UNAME", network.Owner)).
		WithVectors("CONTEXT", one.Template{}.With("NETWORK", "YES")))

	s.Expect(v.Template.Vector("OS").Get("UUID")).To(Equal(uuid))
	s.Expect(v.Template.Vector("DISK").Get("IMAGE_ID")).To(Equal(strconv.Itoa(image.ID)))
	s.Expect(v.ip()).To(MatchRegexp(`^(\d+\.){3}\d+$`))
	s.Expect(v.Template.Vector("CONTEXT").Get("ETH0_IP")).To(Equal(v.ip()))
	s.Expect(v.Template.Vector("CONTEXT").Get("ETH0_MAC")).To(Equal(v.Template.Vector("NIC").Get("MAC")))
}

func TestSameCallTwiceMakesTwoVMs(t *testing.T) {
	s := newServer(t)
	attributes := smallXML(uniqueName()).WithVectors("OS", one.Template{}.With("UUID", uuid))
	s.Expect(s.heldFromXML(attributes).ID).NotTo(Equal(s.heldFromXML(attributes).ID))
}

func TestOnlyTheContextExpandsDollars(t *testing.T) {
	s := newServer(t)
	const awkward = "a\"b\\c\t<&>'é\nd"
	name, userData := uniqueName(), base64.StdEncoding.EncodeToString([]byte(strings.Repeat("pa$word ]]>\r\n", 5000)))
	v := s.heldFromXML(smallXML(name).With("NOTE", "$NAME "+awkward).WithVectors("CONTEXT",
		one.Template{}.With("HOST", "$NAME").With("EATEN", "pa$word x").With("TEXT", awkward).With("USER_DATA", userData)))

	context := v.Template.Vector("CONTEXT")
	s.Expect(v.User.Get("NOTE")).To(Equal("$NAME " + awkward))
	s.Expect(context.Get("HOST")).To(Equal(name))
	s.Expect(context.Get("EATEN")).To(Equal("pa x"))
	s.Expect(context.Get("TEXT")).To(Equal(awkward))
	s.Expect(context.Get("USER_DATA")).To(Equal(userData))
}

func TestExtraTemplateReplacesWholeAttributes(t *testing.T) {
	s := newServer(t)
	base := s.template(small + s.nic() + s.nic() + "VCPU=2\nLABELS=base\nOS=[ARCH=x86_64]\nCONTEXT=[OLD=1]")
	id, err := s.instantiate(base, fmt.Sprintf("<TEMPLATE><LABELS>extra</LABELS><OS><UUID>%s</UUID></OS>"+
		"<CONTEXT><NEW>1</NEW></CONTEXT><NIC><NETWORK_ID>%d</NETWORK_ID></NIC></TEMPLATE>", uuid, s.network().ID))
	s.Expect(err).NotTo(HaveOccurred())

	v := s.vm(id)
	s.Expect(v.Template.Get("VCPU")).To(Equal("2"))
	s.Expect(v.User.Get("LABELS")).To(Equal("extra"))
	s.Expect(v.Template.Vectors("NIC")).To(HaveLen(1))
	s.Expect(v.Template.Vector("OS")).To(Equal(one.Template{}.With("UUID", uuid)))
	s.Expect(v.Template.Vector("CONTEXT").Get("NEW")).To(Equal("1"))
	s.Expect(v.Template.Vector("CONTEXT").Get("OLD")).To(BeEmpty())
}

func TestTemplatePoolCarriesUnexpandedAttributes(t *testing.T) {
	s := newServer(t)
	id := s.template(small + `CONTEXT=[SET_HOSTNAME="$NAME"]`)
	var found one.Object
	s.Expect(s.visible("one.templatepool.info")).To(ContainElement(HaveField("ID", id), &found))
	s.Expect(found.Owner).To(Equal(s.user()))
	s.Expect(found.Template.Vector("CONTEXT").Get("SET_HOSTNAME")).To(Equal("$NAME"))
}

func TestDiskGrowsButDoesNotShrink(t *testing.T) {
	s := newServer(t)
	size, err := strconv.Atoi(s.vm(s.held(s.disk())).Template.Vector("DISK").Get("SIZE"))
	s.Expect(err).NotTo(HaveOccurred())
	sized := func(mb int) string { return fmt.Sprintf("DISK=[IMAGE_ID=%d,SIZE=%d]", s.image().ID, mb) }
	s.Expect(s.vm(s.held(sized(size + 1))).Template.Vector("DISK").Get("SIZE")).To(Equal(strconv.Itoa(size + 1)))
	s.Expect(s.allocate(small+sized(size-1), true)).Error().To(beRefused(gocaerrors.OneInternalError, "is less than the image"))
}

func TestNameWithoutOwnerMeansTheCallersOwn(t *testing.T) {
	s := newServer(t)
	network := s.network()
	if network.Owner == s.user() {
		t.Skip("the user owns the network")
	}
	s.Expect(s.allocate(small+`NIC=[NETWORK="`+network.Name+`"]`, true)).Error().
		To(beRefused(gocaerrors.OneInternalError, "does not own a network"))
}

// One cause has a different code in each of the two calls, so only the message can classify it.
func TestRefusedCreateSaysWhyAndMakesNothing(t *testing.T) {
	s := newServer(t)
	base, label := s.template(small), uniqueName()
	takenIP := fmt.Sprintf("NIC=[NETWORK_ID=%d,IP=%s]", s.network().ID, s.vm(s.held(s.nic())).ip())
	for extra, message := range map[string]string{
		fmt.Sprintf("DISK=[IMAGE_ID=%d]", absent):  "does not exist",
		fmt.Sprintf("NIC=[NETWORK_ID=%d]", absent): "does not exist",
		"DISK=[IMAGE=" + uniqueName() + "]":        "does not own an image",
		takenIP:                                    "Cannot get IP/MAC lease",
		`CONTEXT=[A="100$"]`:                       "Error parsing",
		"OS=[BOOT=disk0]":                          "Wrong OS/BOOT value",
	} {
		extra += "\nLABELS=" + label
		s.Expect(s.allocate(small+extra, true)).Error().To(beRefused(gocaerrors.OneInternalError, message))
		s.Expect(s.instantiate(base, extra)).Error().To(beRefused(gocaerrors.OneAllocateError, message))
	}
	s.Expect(s.instantiate(absent, "")).Error().To(beRefused(gocaerrors.OneNoExistsError, "Error getting virtual machine template"))
	s.Expect(s.must("one.vmpool.info", -3, -1, -1, -1).Body()).NotTo(ContainSubstring(label))
}
