package opennebula

import (
	"errors"
	"strconv"

	gocaerrors "github.com/OpenNebula/one/src/oca/go/src/goca/errors"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"

	one "github.com/omnebula/omnebula/internal/opennebula"
)

// The last parameter of the update calls.
const (
	replace = 0
	merge   = 1
)

// object holds the fields that the checks read of anything but a VM. Each kind has some of them.
type object struct {
	ID       int          `xml:"ID"`
	Name     string       `xml:"NAME"`
	Owner    string       `xml:"UNAME"`
	State    int          `xml:"STATE"`
	Template one.Template `xml:"TEMPLATE"`
	VMs      []int        `xml:"VMS>ID"`
}

func isMissing(err error) bool {
	refusal, ok := errors.AsType[*gocaerrors.ResponseError](err)
	return ok && refusal.Code == gocaerrors.OneNoExistsError
}

// own has the test end only once the object is gone. A kind is the word in the method names, such as "vn".
func (s *server) own(kind string, id int) int {
	s.t.Cleanup(func() { s.delete(kind, id) })
	return id
}

func (s *server) delete(kind string, id int) {
	s.t.Helper()
	s.Eventually(func() error { return s.try("one."+kind+".delete", id) }).Should(Or(Succeed(), Satisfy(isMissing)))
	s.awaitMissing(kind, id)
}

func (s *server) awaitMissing(kind string, id int) {
	s.t.Helper()
	s.Eventually(func() error { return s.try("one."+kind+".info", id) }).Should(Satisfy(isMissing))
}

// made allocates an object with a new name.
func (s *server) made(kind, attributes string, args ...any) int {
	s.t.Helper()
	args = append([]any{"NAME=" + uniqueName() + "\n" + attributes}, args...)
	return s.own(kind, s.must("one."+kind+".allocate", args...).BodyInt())
}

func (s *server) info(kind string, id int) object {
	s.t.Helper()
	return read[object](s, "one."+kind+".info", id)
}

// pooled returns the object as the list of its kind has it.
func (s *server) pooled(kind string, id int, args ...any) (found object) {
	s.t.Helper()
	items := read[pool[object]](s, "one."+kind+"pool.info", append([]any{-2, -1, -1}, args...)...).Items
	s.Expect(items).To(ContainElement(HaveField("ID", id), &found))
	return found
}

func (s *server) xml(attributes one.Template) string {
	s.t.Helper()
	text, err := attributes.XML()
	s.Expect(err).NotTo(HaveOccurred())
	return text
}

func (s *server) number(text string) int {
	s.t.Helper()
	n, err := strconv.Atoi(text)
	s.Expect(err).NotTo(HaveOccurred())
	return n
}

// haveValues matches a template or a vector by some of its values. "" also stands for an absent one.
func haveValues(want map[string]string) types.GomegaMatcher {
	return WithTransform(func(attributes one.Template) map[string]string {
		got := map[string]string{}
		for name := range want {
			got[name] = attributes.Get(name)
		}
		return got
	}, Equal(want))
}
