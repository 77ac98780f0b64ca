package opennebula

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/omnebula/omnebula/internal/connection"
	one "github.com/omnebula/omnebula/internal/opennebula"
)

func TestProvidersDocumentFromCreationToDeletion(t *testing.T) {
	s := newServer(t)
	session, label, ctx := s.session(), "omnebula/v1/"+uniqueName(), t.Context()
	s.Expect(session.MayCreateDocument(ctx, documentType)).To(Succeed())
	s.Expect(session.OwnDocuments(ctx, documentType, nil)).NotTo(ContainElement(HaveField("Name", ContainSubstring("doctor"))))

	const body = `{"a":"$NAME \"b\" \\ \u003c é"}`
	id, err := session.CreateDocument(ctx, documentType, "default_"+uniqueName(), label, "{}")
	s.Expect(err).NotTo(HaveOccurred())
	s.own("document", id)
	s.own("document", s.must("one.document.allocate", `NAME="with/slash`+uniqueName()+`"`, documentType).BodyInt())
	s.Expect(session.MergeIntoDocument(ctx, id, one.Template{}.With("BODY", body))).To(Succeed())
	documents, err := session.OwnDocuments(ctx, documentType, &id)
	s.Expect(documents, err).To(ConsistOf(And(HaveField("ID", id), HaveField("Owner", s.user()), HaveField("Body()", body))))
	s.Expect(documents[0].HasLabel(label)).To(BeTrue())

	if s.otherAuth != "" {
		asOther := connection.Settings{Endpoint: s.endpoint, Credential: s.otherAuth}
		s.Expect(one.VisibleDocuments(ctx, asOther, documentType)).NotTo(ContainElement(HaveField("ID", id)))
		s.must("one.document.chmod", id, -1, -1, -1, 1, -1, -1, -1, -1, -1)
		s.Expect(one.VisibleDocuments(ctx, asOther, documentType)).To(ContainElement(HaveField("ID", id)))
		s.Expect(s.as(s.otherAuth).session().OwnDocuments(ctx, documentType, &id)).To(BeEmpty())
	}

	s.Expect(session.DeleteDocument(ctx, id)).To(Succeed())
	s.Expect(session.DeleteDocument(ctx, id)).To(Succeed())
	s.Expect(session.OwnDocuments(ctx, documentType, &id)).To(BeEmpty())
}
