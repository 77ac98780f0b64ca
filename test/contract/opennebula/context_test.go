package opennebula

import (
	"fmt"
	"testing"

	gocaerrors "github.com/OpenNebula/one/src/oca/go/src/goca/errors"
	. "github.com/onsi/gomega"

	one "github.com/omnebula/omnebula/internal/opennebula"
)

var awkwardTexts = []string{`pa$word`, `$6$salt$hash`, `100$`, `$(id) ${X} $NAME`, `say "hi"`, `\"`, `C:\dir\$x`, "it's\n\tindented <&> é"}

// A value that the context takes from a user attribute is not expanded again.
func TestTextReachesTheContextIntactThroughAUserAttribute(t *testing.T) {
	s := newServer(t)
	attributes, context, want := smallXML(uniqueName()), one.Template{}, map[string]string{}
	for i, text := range awkwardTexts {
		attributes = attributes.With(fmt.Sprint("TEXT_", i), text)
		context = context.With(fmt.Sprint("KEY_", i), fmt.Sprint("$TEXT_", i))
		want[fmt.Sprint("KEY_", i)] = text
	}
	v := s.heldFromXML(attributes.WithVectors("CONTEXT", context))
	s.Expect(v.Template.Vector("CONTEXT")).To(haveValues(want))

	s.must("one.vm.updateconf", v.ID, "CONTEXT=[OTHER=1]", merge)
	s.Expect(s.vm(v.ID).Template.Vector("CONTEXT")).To(haveValues(want))
	s.must("one.vm.updateconf", v.ID, s.xml(v.Template), replace)
	s.Expect(s.vm(v.ID).Template.Vector("CONTEXT")).To(haveValues(want))
}

func TestContextCanHoldTheVMsOwnID(t *testing.T) {
	s := newServer(t)
	const context = `CONTEXT=[VMID="$VMID"]`
	instantiated, err := s.instantiate(s.template(small), context)
	s.Expect(err).NotTo(HaveOccurred())
	for _, id := range []int{s.held(context), instantiated} {
		s.Expect(s.vm(id).Template.Vector("CONTEXT").Get("VMID")).To(Equal(fmt.Sprint(id)))
	}
}

func TestNetworkKeysOfTheContextCannotBeChanged(t *testing.T) {
	s := newServer(t)
	id := s.held(s.nic() + "CONTEXT=[NETWORK=YES]")
	s.Expect(s.try("one.vm.updateconf", id, "CONTEXT=[ETH0_IP=192.0.2.1]", merge)).To(beRefused(gocaerrors.OneInternalError, "update NIC"))
}

func TestContextOfADoneVMCannotBeChanged(t *testing.T) {
	s := newServer(t)
	id := s.held("CONTEXT=[A=1]")
	s.remove(id)
	s.Expect(s.try("one.vm.updateconf", id, "CONTEXT=[A=2]", merge)).
		To(beRefused(gocaerrors.OneInternalError, "cannot be updated in state"))
}
