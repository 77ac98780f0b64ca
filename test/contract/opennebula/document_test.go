package opennebula

import (
	"testing"

	gocaerrors "github.com/OpenNebula/one/src/oca/go/src/goca/errors"
	. "github.com/onsi/gomega"

	one "github.com/omnebula/omnebula/internal/opennebula"
)

// documentType is one that no part of OpenNebula uses.
const documentType = 31337

func TestDocumentsKeepTheirTextAndAreListedByType(t *testing.T) {
	s := newServer(t)
	const body = `{"a":"$NAME \"b\" \\ <&> é"}` + "\n{}"
	text := s.xml(one.Template{}.With("NAME", uniqueName()).With("BODY", body))
	id := s.own("document", s.must("one.document.allocate", text, documentType).BodyInt())
	namesake := s.own("document", s.must("one.document.allocate", text, documentType+1).BodyInt())

	s.Expect(s.pooled("document", id, documentType).Template.Get("BODY")).To(Equal(body))
	s.Expect(read[pool[object]](s, "one.documentpool.info", -2, -1, -1, documentType).Items).NotTo(ContainElement(HaveField("ID", namesake)))
}

func TestDocumentUpdateMergesOrReplaces(t *testing.T) {
	s := newServer(t)
	id := s.made("document", "A=1\nB=1", documentType)
	s.must("one.document.update", id, "B=2", merge)
	s.Expect(s.info("document", id).Template).To(haveValues(map[string]string{"A": "1", "B": "2"}))
	s.must("one.document.update", id, "B=3", replace)
	s.Expect(s.info("document", id).Template).To(haveValues(map[string]string{"A": "", "B": "3"}))
}

func TestDocumentLockIsTakenOnceOnlyWhenTested(t *testing.T) {
	s := newServer(t)
	const use, test = 1, true
	id := s.made("document", "A=1", documentType)
	s.must("one.document.lock", id, use, test)
	defer s.must("one.document.unlock", id)
	s.Expect(s.try("one.document.lock", id, use, test)).To(beRefused(gocaerrors.OneActionError, ""))
	s.Expect(s.try("one.document.lock", id, use, !test)).To(Succeed())
	s.Expect(s.try("one.document.update", id, "A=2", merge)).To(beRefused(gocaerrors.OneAuthorizationError, "MANAGE DOCUMENT"))
	s.Expect(s.info("document", id).Template.Get("A")).To(Equal("1"))
}

func TestAnotherUsersDocumentIsHidden(t *testing.T) {
	s := newServer(t)
	if s.otherAuth == "" {
		t.Skip("ONE_OTHER_AUTH is not set")
	}
	id, other := s.made("document", "", documentType), s.as(s.otherAuth)
	s.Expect(read[pool[object]](other, "one.documentpool.info", -2, -1, -1, documentType).Items).NotTo(ContainElement(HaveField("ID", id)))
	s.Expect(other.try("one.document.info", id)).To(beRefused(gocaerrors.OneAuthorizationError, "USE DOCUMENT"))
}
