package openchami

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	sim "github.com/omnebula/omnebula/internal/sandbox/openchami"
)

const exchange = string(sim.TokenSmith) + " POST /service-identity/session"

func TestStoredTokens(t *testing.T) {
	g, ctx := parallel(t), t.Context()
	site, settings := simulated(t, 1)
	read := func(token string) error {
		settings.Token = token
		_, err := readOnce(ctx, settings)
		return err
	}
	g.Expect(read("Bearer " + site.Token())).To(Succeed())
	g.Expect(read(site.NewToken(-time.Hour))).To(failWith(Unauthenticated, "the token expired at"))
	g.Expect(read(site.NewBootstrapToken())).To(failWith(Unauthenticated, "spec.tokenSmith takes a client certificate"))
	for _, mangled := range []string{`"` + site.Token() + `"`, site.Token() + "\nmore"} {
		g.Expect(read(mangled)).To(MatchError(And(ContainSubstring("the JWT alone"), Not(ContainSubstring("eyJ")))))
	}
}

// certified returns a session that uses TokenSmith, and a way to move its clock.
func certified(t *testing.T, site *sim.Server, settings Settings) (*Session, func(time.Duration)) {
	certificate, key := site.ServiceIdentity("omnebula")
	settings.Token, settings.TokenSmith = "", TokenSmithSettings{URL: site.TokenSmithURL(), Certificate: string(certificate), Key: string(key)}
	s, now := unpolled(t, settings), time.Now()
	s.smd.tokens.(*tokenSmith).now = func() time.Time { return now }
	return s, func(d time.Duration) { now = now.Add(d) }
}

func TestTokenSmithCannotLockTheSessionOut(t *testing.T) {
	g := parallel(t)
	site, settings := simulated(t, 1)
	s, pass := certified(t, site, settings)
	use := func() error { return s.DeleteGroup(t.Context(), "none") }

	g.Expect(site.LoseReplies(exchange, 1)).To(Succeed())
	g.Expect(use()).To(failWith(NotSent, "TokenSmith"))
	g.Expect(use()).To(failWith(NotSent, "TokenSmith"))
	g.Expect(site.Calls()).To(HaveKeyWithValue(exchange, 1), "failures are not repeated at once")

	pass(time.Second)
	g.Expect(use()).To(Succeed())
	pass(time.Minute)
	g.Expect(use()).To(Succeed())
	g.Expect(site.Calls()).To(HaveKeyWithValue(exchange, 2), "a token is reused")

	site.ExpireTokens()
	g.Expect(use()).To(Succeed(), "a refused token is replaced within the call")

	other, _ := certified(t, site, settings)
	g.Expect(other.DeleteGroup(t.Context(), "none")).To(Succeed(), "a second manager")
	pass(90 * 24 * time.Hour)
	g.Expect(use()).To(Succeed())
	g.Expect(site.RevokedFamilies()).To(BeZero())
}

func TestATokenOutlivesAShortOutageOfTokenSmith(t *testing.T) {
	g := parallel(t)
	site, settings := simulated(t, 1)
	s, pass := certified(t, site, settings)
	use := func() error { return s.DeleteGroup(t.Context(), "none") }
	g.Expect(use()).To(Succeed())

	site.SetDown(sim.TokenSmith, true)
	pass(45 * time.Minute)
	g.Expect(use()).To(Succeed())
	pass(20 * time.Minute)
	g.Expect(use()).To(failWith(NotSent, "TokenSmith"))
	site.SetDown(sim.TokenSmith, false)
	pass(time.Second)
	g.Expect(use()).To(Succeed())
}

func TestAStrangersCertificateIsRefused(t *testing.T) {
	g := parallel(t)
	site, settings := simulated(t, 1)
	stranger, _ := simulated(t, 1)
	certificate, key := stranger.ServiceIdentity("omnebula")
	settings.TokenSmith = TokenSmithSettings{URL: site.TokenSmithURL(), Certificate: string(certificate), Key: string(key)}
	// The server's alert can lose a race with its closing of the connection.
	g.Eventually(func() error {
		_, err := readOnce(t.Context(), settings)
		return err
	}).Should(failWith(Unauthenticated, "TokenSmith must trust the client certificate"))

	settings.TokenSmith.Key = "none"
	g.Expect(readOnce(t.Context(), settings)).Error().To(MatchError(ContainSubstring("tls.crt and tls.key")))
}
