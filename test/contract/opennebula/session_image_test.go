package opennebula

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	. "github.com/onsi/gomega"

	one "github.com/omnebula/omnebula/internal/opennebula"
)

func (s *server) importedBy(session *one.Session, attributes one.Template) *one.Image {
	s.t.Helper()
	name, ctx := uniqueName(), s.t.Context()
	attributes = attributes.With("NAME", name).With("PATH", s.diskURL()).With("TYPE", "OS").With("DEV_PREFIX", "vd")
	s.Expect(session.OwnImage(ctx, name)).To(BeNil())
	s.Expect(session.CreateImage(ctx, attributes, s.datastore())).To(Succeed())
	image, err := session.OwnImage(ctx, name)
	s.Expect(image, err).NotTo(BeNil())
	s.own("image", image.ID)
	return image
}

func TestProvidersClientSeesAnImageFromImportToRemoval(t *testing.T) {
	s := newServer(t)
	session, ctx := s.session(), t.Context()
	image := s.importedBy(session, one.Template{}.With("LABELS", "mark"))
	id, name := image.ID, image.Name

	// Clusters that share an image mark it at once, and without waiting for the copy.
	marks := map[string]string{"LABELS": "mark", "HOLD_A": "a", "HOLD_B": "b", "HOLD_C": "c"}
	var merges sync.WaitGroup
	for key, value := range marks {
		merges.Go(func() {
			if err := s.try("one.image.update", id, key+"="+value, merge); err != nil {
				t.Error(err)
			}
		})
	}
	merges.Wait()
	s.Eventually(session.OwnImage).WithArguments(ctx, name).Should(And(HaveField("State", one.ImageReady),
		HaveField("SizeMiB", BeNumerically(">", 0)), HaveField("Registered", BeNumerically(">", 0)), HaveField("Template", haveValues(marks))))

	user := s.held(fmt.Sprintf("DISK=[IMAGE_ID=%d]", id))
	s.Expect(session.OwnImage(ctx, name)).To(HaveField("VMs", ConsistOf(user)))
	s.Expect(session.DeleteImage(ctx, id)).To(MatchError(ContainSubstring("VMs using it")))
	s.remove(user)
	s.Eventually(session.DeleteImage).WithArguments(ctx, id).Should(Succeed())
	s.awaitMissing("image", id)
	s.Expect(session.OwnImage(ctx, name)).To(BeNil())
}

func TestProvidersClientReadsMarksAndRemovesAFailedImport(t *testing.T) {
	s := newServer(t)
	session, ctx := s.session(), t.Context()
	image := s.importedBy(session, one.Template{}.With("SHA1", strings.Repeat("0", 40)))
	id, name := image.ID, image.Name
	s.Eventually(session.OwnImage).WithArguments(ctx, name).Should(And(
		HaveField("State", one.ImageError), HaveField("Complaint()", HavePrefix("Error copying image in the datastore"))))
	s.Expect(session.MergeIntoImage(ctx, id, one.Template{}.With("HOLD", "1"))).To(Succeed())
	s.Expect(s.info("image", id).Template.Get("HOLD")).To(Equal("1"))
	s.Expect(session.DeleteImage(ctx, id)).To(Succeed())
	s.awaitMissing("image", id)
}

func TestProvidersClientFindsADatastoreByName(t *testing.T) {
	s := newServer(t)
	name := s.info("datastore", s.datastore()).Name
	s.Expect(s.session().DatastoreNamed(t.Context(), name)).To(HaveField("ID", s.datastore()))
}
