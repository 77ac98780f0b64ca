package opennebula

import (
	. "github.com/onsi/gomega"

	one "github.com/omnebula/omnebula/internal/opennebula"
)

type state struct {
	Main int `xml:"STATE"`
	LCM  int `xml:"LCM_STATE"`
}

var (
	pending    = state{1, 0}
	hold       = state{2, 0}
	running    = state{3, 3}
	done       = state{6, 0}
	poweroff   = state{8, 0}
	undeployed = state{9, 0}
)

type vm struct {
	state
	ID       int          `xml:"ID"`
	Name     string       `xml:"NAME"`
	Created  int64        `xml:"STIME"`
	Hosts    []int        `xml:"HISTORY_RECORDS>HISTORY>HID"`
	Template one.Template `xml:"TEMPLATE"`
	User     one.Template `xml:"USER_TEMPLATE"`
}

func (v vm) ip() string { return v.Template.Vector("NIC").Get("IP") }

// create makes a call that creates a VM. If it does, the test ends only once the VM is DONE.
func (s *server) create(method string, args ...any) (int, error) {
	response, err := s.call(method, args...)
	if err != nil {
		return 0, err
	}
	s.t.Cleanup(func() { s.remove(response.BodyInt()) })
	return response.BodyInt(), nil
}

func (s *server) remove(id int) {
	s.Eventually(func() state {
		_ = s.try("one.vm.action", "terminate-hard", id) // Refused in passing states; the next round asks again.
		return s.vm(id).state
	}).Should(Equal(done))
}

func (s *server) allocate(attributes string, onHold bool) (int, error) {
	return s.create("one.vm.allocate", "NAME="+uniqueName()+"\n"+attributes, onHold)
}

// held creates a small VM that is never placed.
func (s *server) held(attributes string) int {
	s.t.Helper()
	id, err := s.allocate(small+attributes, true)
	s.Expect(err).NotTo(HaveOccurred())
	return id
}

func (s *server) started(attributes string) int {
	s.t.Helper()
	id, err := s.allocate(attributes, false)
	s.Expect(err).NotTo(HaveOccurred())
	return id
}

func (s *server) instantiate(templateID int, extra string) (int, error) {
	return s.create("one.template.instantiate", templateID, uniqueName(), true, extra, false)
}

func (s *server) template(attributes string) int {
	s.t.Helper()
	id := s.must("one.template.allocate", "NAME="+uniqueName()+"\n"+attributes).BodyInt()
	s.t.Cleanup(func() { s.must("one.template.delete", id, false) })
	return id
}

func (s *server) vm(id int) vm {
	s.t.Helper()
	return read[vm](s, "one.vm.info", id, false)
}

func (s *server) await(id int, want state) {
	s.t.Helper()
	s.Eventually(func() state { return s.vm(id).state }).Should(Equal(want))
}

// listed returns the VM as the short list of all live VMs has it.
func (s *server) listed(id int) (vm, bool) {
	s.t.Helper()
	for _, v := range read[pool[vm]](s, "one.vmpool.info", -2, -1, -1, -1).Items {
		if v.ID == id {
			return v, true
		}
	}
	return vm{}, false
}
