package opennebula

import (
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/omnebula/omnebula/internal/connection"
	one "github.com/omnebula/omnebula/internal/opennebula"
)

func (s *server) session() *one.Session {
	s.t.Helper()
	timing := one.Timing{CallTimeout: callTimeout, BusyPoll: 100 * time.Millisecond, IdlePoll: 200 * time.Millisecond}
	session, err := one.Open(connection.Settings{Endpoint: s.endpoint, Credential: s.auth}, timing, func(...string) {})
	s.Expect(err).NotTo(HaveOccurred())
	s.t.Cleanup(session.Close)
	s.Eventually(session.Installation).ShouldNot(BeEmpty())
	return session
}

// This takes the provider's own client through a machine's life, with each of the calls that it makes.
func TestProvidersClientSeesAVMFromCreationToDone(t *testing.T) {
	s := newServer(t)
	base, label, ctx := s.template(small), uniqueName(), t.Context()
	session := s.session()
	s.Eventually(session.ImageNamed).WithArguments(ctx, s.image().Name).Should(HaveField("ID", s.image().ID))
	s.Eventually(session.NetworkNamed).WithArguments(ctx, s.network().Name).Should(HaveField("ID", s.network().ID))
	s.Eventually(session.TemplateWithID).WithArguments(ctx, base).Should(HaveField("Owner", s.user()))

	id, err := session.CreateVM(ctx, one.VMRequest{Name: label, BaseID: &base, Attributes: one.Template{}.With("LABELS", label).
		WithVectors("DISK", one.Template{}.With("IMAGE_ID", fmt.Sprint(s.image().ID))).
		WithVectors("NIC", one.Template{}.With("NETWORK_ID", fmt.Sprint(s.network().ID)))})
	s.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { s.remove(id) })

	labelled := func() ([]one.VM, error) {
		inventory, err := session.Inventory()
		if err != nil {
			return nil, err
		}
		return inventory.Labelled(label), nil
	}
	s.Eventually(labelled).Should(ConsistOf(And(
		HaveField("ID", id), HaveField("Phase()", one.Running),
		HaveField("NICs", ConsistOf(one.NIC{NetworkID: fmt.Sprint(s.network().ID), IP: s.vm(id).ip()})))))

	s.Expect(session.TerminateVM(ctx, id)).To(Succeed())
	s.Eventually(labelled).Should(BeEmpty())
	s.Expect(session.ReadVM(ctx, id)).To(HaveField("Phase()", one.Done))
	s.Expect(session.ReadVM(ctx, absent)).Error().To(WithTransform(one.KindOf, Equal(one.NotFound)))
}

func TestProvidersClientAdoptsAVMByItsLabelsAlone(t *testing.T) {
	s := newServer(t)
	session, label := s.session(), uniqueName()
	id := s.started(small + "LABELS=old\nNOTE=\"kept $NAME\"\nCONTEXT=[A=1]")
	s.await(id, running)
	before := s.vm(id)
	s.Expect(session.SetLabels(t.Context(), id, []string{"old", label})).To(Succeed())

	short, _ := s.listed(id)
	s.Expect(one.SplitLabels(short.User.Get("LABELS"))).To(ConsistOf("old", label))
	s.Expect(s.vm(id).User.Get("NOTE")).To(Equal("kept $NAME"))
	s.Expect(session.ReadVMDetails(t.Context(), id)).To(And(HaveField("Template", before.Template), HaveField("UUID()", Not(BeEmpty()))))
}

func TestProvidersClientKnowsWhenItsTokenEnds(t *testing.T) {
	s := newServer(t)
	token := s.must("one.user.login", s.user(), "", 86400, -1).Body()
	s.Expect(token).NotTo(BeEmpty())
	defer s.must("one.user.login", s.user(), token, 0, -1)
	withToken, withPassword := s.as(s.user()+":"+token).session(), s.session()
	s.Expect(withToken.CredentialExpiry()).To(BeTemporally("~", time.Now().Add(24*time.Hour), time.Hour))

	// Rotating the credential must not look like a move to another installation.
	installation, err := withPassword.Installation()
	s.Expect(err).NotTo(HaveOccurred())
	s.Expect(withToken.Installation()).To(Equal(installation))
}
