package console

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/client-go/rest"
)

func TestALinkSignsInOnce(t *testing.T) {
	g, s := NewWithT(t), startLocal(t)
	token, first, second := tokenOf(s.Link()), s.stranger(), s.stranger()
	g.Expect(get[Session](first, "/session")).To(Equal(Session{Mode: "local"}))

	answer := first.call("POST /session", token)
	g.Expect(answer.header.Get("Set-Cookie")).To(And(ContainSubstring("HttpOnly"), ContainSubstring("SameSite=Strict")))
	session := decoded[Session](answer)
	g.Expect(session.User).To(Equal("admin"))
	first.with(keyHeader, session.Key).call("GET /namespaces", nil).expect(http.StatusOK)

	g.Expect(second.call("POST /session", token).problem(http.StatusUnauthorized).Detail).To(ContainSubstring("press Enter"))
	second.call("POST /session", SignIn{}).problem(http.StatusUnauthorized)
	s.program(token.Token).call("GET /namespaces", nil).problem(http.StatusUnauthorized)

	late := tokenOf(s.Link())
	s.clock.Step(linkLifetime)
	second.call("POST /session", late).problem(http.StatusUnauthorized)
	g.Expect(s.logs.String()).To(BeEmpty())
}

func TestALocalSessionNeedsBothCookieAndKey(t *testing.T) {
	g, s := NewWithT(t), startLocal(t)
	owner := s.owner()

	// Any other server on this host is sent the cookie.
	cookieOnly := owner.with(keyHeader, "")
	cookieOnly.call("GET /clusters", nil).problem(http.StatusUnauthorized)
	g.Expect(get[Session](cookieOnly, "/session")).To(Equal(Session{Mode: "local"}))
	g.Expect(get[Session](owner, "/session")).To(And(HaveField("SignedIn", true), HaveField("Key", "")))

	s.stranger().with(keyHeader, owner.header.Get(keyHeader)).call("GET /clusters", nil).problem(http.StatusUnauthorized)
	owner.with(keyHeader, s.owner().header.Get(keyHeader)).call("GET /clusters", nil).problem(http.StatusUnauthorized)
}

func TestAProgramCallsALocalConsoleWithItsToken(t *testing.T) {
	g, s := NewWithT(t), startLocal(t, func(o *Options) { o.APIToken = "for-programs" })
	g.Expect(get[Session](s.program("for-programs"), "/session").User).To(Equal("admin"))
	link := decoded[Link](s.program("for-programs").call("POST /links", nil))
	s.stranger().call("POST /session", tokenOf(link.URL)).expect(http.StatusOK)

	s.program("another").call("GET /clusters", nil).problem(http.StatusUnauthorized)
	startLocal(t).program("").call("GET /clusters", nil).problem(http.StatusUnauthorized)
}

func TestALocalSessionAndItsStreamsEnd(t *testing.T) {
	for name, end := range map[string]func(*site, *visitor){
		"at sign-out":    func(_ *site, owner *visitor) { owner.call("DELETE /session", nil).expect(http.StatusOK) },
		"after 12 hours": func(s *site, _ *visitor) { s.clock.Step(sessionLifetime) },
		"when newer ones crowd it out": func(s *site, _ *visitor) {
			for range maxSessionsPerUser {
				s.owner()
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := startLocal(t)
			owner := s.owner()
			copied := s.stranger().with(keyHeader, owner.header.Get(keyHeader)).with("Cookie", owner.client.Jar.Cookies(s.url)[0].String())
			stream := copied.follow("/events/services?namespace=default")
			end(s, owner)
			NewWithT(t).Expect(stream.ending().Status).To(Equal(http.StatusUnauthorized))
			copied.call("GET /clusters", nil).problem(http.StatusUnauthorized)
		})
	}
}

func TestShutdownEndsStreamsCleanly(t *testing.T) {
	g, s := NewWithT(t), startLocal(t)
	stream := s.owner().follow("/events/services?namespace=default")
	g.Expect(s.stop()).To(Succeed())
	g.Expect(stream.ending()).To(BeZero())
}

func TestAUsersStreamsAreBounded(t *testing.T) {
	const path = "/events/services?namespace=default"
	s := startLocal(t)
	owner := s.owner()
	var last *events
	for range maxStreamsPerUser {
		last = owner.follow(path)
	}
	owner.call("GET "+path, nil).problem(http.StatusTooManyRequests)
	last.close()
	NewWithT(t).Eventually(func() int {
		response := owner.send(t.Context(), http.MethodGet, owner.base+apiPrefix+path, "")
		defer func() { _ = response.Body.Close() }()
		return response.StatusCode
	}).Should(Equal(http.StatusOK))
}

func TestARefusedKubeconfigIsNoReasonToSignInAgain(t *testing.T) {
	s := startLocal(t, func(o *Options) {
		o.Kubernetes = rest.AnonymousClientConfig(env.Config)
		o.Kubernetes.BearerToken = "revoked"
	})
	NewWithT(t).Expect(s.owner().call("GET /clusters", nil).problem(http.StatusBadGateway).Detail).To(ContainSubstring("does not accept your credential"))
}

func TestSessionsAndLinksAreBounded(t *testing.T) {
	g, now, store := NewWithT(t), time.Now(), newSessions()
	first := &session{subject: "first"}
	store.open(first, now)
	for range 2 * maxSessionsPerUser {
		store.open(&session{subject: "busy"}, now)
	}
	g.Expect(store.find(first.id, now)).To(Equal(first), "one user's sessions crowd out only their own")
	for i := range maxSessions {
		store.open(&session{subject: fmt.Sprint(i)}, now)
	}
	g.Expect(store.byID).To(HaveLen(maxSessions))
	g.Expect(first.ended).To(BeClosed())
	store.open(&session{}, now.Add(sessionLifetime))
	g.Expect(store.byID).To(HaveLen(1))

	var issued links
	oldest := issued.issue(now)
	for range maxLinks {
		issued.issue(now)
	}
	g.Expect(issued.unused).To(HaveLen(maxLinks))
	g.Expect(issued.redeem(oldest, now)).To(BeFalse())
}
