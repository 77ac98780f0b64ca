package opennebula

import (
	"testing"

	gocaerrors "github.com/OpenNebula/one/src/oca/go/src/goca/errors"
	. "github.com/onsi/gomega"
)

func TestBadCredentialsAreAnAuthenticationError(t *testing.T) {
	s := newServer(t)
	s.Expect(s.must("one.system.version").Body()).To(MatchRegexp(`^\d+\.\d+\.\d+`))
	// The user is made up, since a wrong password could lock a real account.
	stranger := s.as(uniqueName() + ":wrong")
	refused := beRefused(gocaerrors.OneAuthenticationError, "couldn't be authenticated")
	s.Expect(stranger.try("one.vmpool.info", -2, -1, -1, -1)).To(refused)
	s.Expect(stranger.try("one.vm.info", absent, false)).To(refused)
}

type account struct {
	Name string `xml:"NAME"`
	Seed string `xml:"TEMPLATE>TOKEN_PASSWORD"`
}

func TestAccountHasAStableRandomValue(t *testing.T) {
	s := newServer(t)
	self := read[account](s, "one.user.info", -1, false)
	s.Expect(self.Name).To(Equal(s.user()))
	// Comparing first keeps the value out of a failure's message.
	s.Expect(len(self.Seed)).To(BeNumerically(">=", 32))
	stable := read[account](s, "one.user.info", -1, false) == self
	s.Expect(stable).To(BeTrue())
	if s.otherAuth != "" {
		shared := read[account](s.as(s.otherAuth), "one.user.info", -1, false).Seed == self.Seed
		s.Expect(shared).To(BeFalse())
	}
}

func TestTokenStandsInForThePasswordUntilWithdrawn(t *testing.T) {
	s := newServer(t)
	token := s.must("one.user.login", s.user(), "", 600, -1).Body()
	// Withdrawing the empty token would withdraw all of the user's.
	s.Expect(token).NotTo(BeEmpty())
	withToken := s.as(s.user() + ":" + token)
	accepted := withToken.try("one.system.version")
	s.must("one.user.login", s.user(), token, 0, -1)
	s.Expect(accepted).To(Succeed())
	s.Expect(withToken.try("one.system.version")).To(beRefused(gocaerrors.OneAuthenticationError, "couldn't be authenticated"))
}

func TestAnotherUsersVMIsUnlistedButNotMissing(t *testing.T) {
	s := newServer(t)
	if s.otherAuth == "" {
		t.Skip("ONE_OTHER_AUTH is not set")
	}
	id, other := s.held(""), s.as(s.otherAuth)
	_, listed := other.listed(id)
	s.Expect(listed).To(BeFalse())
	s.Expect(other.try("one.vm.info", id, false)).To(beRefused(gocaerrors.OneAuthorizationError, "Not authorized to perform USE VM"))
	s.Expect(other.try("one.vm.action", "terminate-hard", id)).To(beRefused(gocaerrors.OneAuthorizationError, "MANAGE VM"))
}

func TestMissingVMHasItsOwnCode(t *testing.T) {
	s := newServer(t)
	missing := beRefused(gocaerrors.OneNoExistsError, "Error getting virtual machine")
	s.Expect(s.try("one.vm.info", absent, false)).To(missing)
	s.Expect(s.try("one.vm.action", "terminate-hard", absent)).To(missing)
}

func TestLockBindsItsOwnerButHidesNothing(t *testing.T) {
	s := newServer(t)
	id := s.held("")
	s.must("one.vm.lock", id, 1)
	defer s.must("one.vm.unlock", id)
	s.Expect(s.try("one.vm.action", "terminate-hard", id)).To(beRefused(gocaerrors.OneAuthorizationError, "MANAGE VM"))
	s.Expect(s.vm(id).state).To(Equal(hold))
	_, listed := s.listed(id)
	s.Expect(listed).To(BeTrue())
}

func TestRestrictedAttributeIsForbidden(t *testing.T) {
	s := newServer(t)
	const extra = "CONTEXT=[FILES=/nonexistent]"
	refused := beRefused(gocaerrors.OneAuthorizationError, "restricted attribute")
	s.Expect(s.allocate(small+extra, true)).Error().To(refused)
	s.Expect(s.instantiate(s.template(small), extra)).Error().To(refused)
}
