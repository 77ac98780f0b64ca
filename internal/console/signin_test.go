package console

import (
	"math/rand/v2"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	. "github.com/onsi/gomega"

	"github.com/omnebula/omnebula/internal/console/issuertest"
)

func TestTwoUsersSignInAsThemselves(t *testing.T) {
	g, s := NewWithT(t), startShared(t)
	g.Expect(get[Session](s.stranger(), "/session")).To(Equal(Session{Mode: "oidc"}))
	alice, bob := s.signIn(issuertest.User{Name: "alice", Groups: []string{"shop"}}), s.signIn(issuertest.User{Name: "bob"})
	g.Expect(get[Session](alice, "/session")).To(And(HaveField("User", "oidc:alice@example.com"), HaveField("Groups", ContainElement("oidc:shop"))))
	g.Expect(get[Session](bob, "/session").User).To(Equal("oidc:bob@example.com"))

	alice.with(keyHeader, "").call("DELETE /session", nil).problem(http.StatusUnauthorized)
	alice.call("POST /links", nil).problem(http.StatusNotFound)
	s.stranger().call("POST /session", tokenOf(s.Link())).problem(http.StatusNotFound)
	alice.call("DELETE /session", nil).expect(http.StatusOK)
	alice.call("GET /namespaces", nil).problem(http.StatusUnauthorized)
	bob.call("GET /namespaces", nil).expect(http.StatusOK)

	const startOfEveryJWT = "eyJ"
	g.Expect(s.logs.String()).To(ContainSubstring("oidc:alice@example.com"))
	for _, secret := range []string{startOfEveryJWT, issuertest.ClientSecret, bob.header.Get(keyHeader), bob.client.Jar.Cookies(s.url)[0].Value} {
		g.Expect(s.logs.String()).NotTo(ContainSubstring(secret))
	}
}

func TestFaultyTokensSignNobodyIn(t *testing.T) {
	for cause, claims := range map[string]jwt.MapClaims{
		"token is expired":   {"exp": time.Now().Add(-time.Minute).Unix()},
		"expected audience":  {"aud": "another-client"},
		"different provider": {"iss": "https://issuer.invalid"},
	} {
		t.Run(cause, func(t *testing.T) {
			g, s, user := NewWithT(t), startShared(t), issuertest.User{Name: "faulty", Claims: claims}
			v := s.stranger()
			g.Expect(v.visit(v.beginSignIn(user, "/"))).To(Equal("/?signin=failed"))
			g.Expect(get[Session](v, "/session").SignedIn).To(BeFalse())
			g.Expect(s.logs.String()).To(And(ContainSubstring(cause), Not(ContainSubstring("eyJ"))))
			g.Expect(s.program(provider.IDToken(user)).call("GET /clusters", nil).problem(http.StatusUnauthorized).Detail).To(ContainSubstring(cause))
		})
	}
}

func TestASignInBelongsToTheBrowserThatBeganIt(t *testing.T) {
	g, s, user := NewWithT(t), startShared(t), issuertest.User{Name: "alice"}
	mine, other := s.stranger(), s.stranger()
	back := mine.beginSignIn(user, "/clusters/shop/web")
	g.Expect(other.visit(back)).To(Equal("/?signin=expired"), "it has begun none")
	g.Expect(other.visit(other.base + callbackPath + "?state=&code=x")).To(Equal("/?signin=expired"))
	othersBack := other.beginSignIn(user, "/")
	g.Expect(other.visit(back)).To(Equal("/?signin=expired"), "the state differs")
	g.Expect(mine.visit(back)).To(Equal("/clusters/shop/web"))
	g.Expect(mine.visit(back)).To(Equal("/?signin=expired"), "it is used up")

	code := func(address string) string {
		parsed, err := url.Parse(address)
		g.Expect(err).NotTo(HaveOccurred())
		return parsed.Query().Get("code")
	}
	swapped := strings.Replace(othersBack, code(othersBack), code(mine.beginSignIn(user, "/")), 1)
	g.Expect(other.visit(swapped)).To(Equal("/?signin=failed"), "the code is tied to another verifier")
	g.Expect(get[Session](other, "/session").SignedIn).To(BeFalse())
}

func TestOtherFailedSignInsSayWhy(t *testing.T) {
	g, s := NewWithT(t), startShared(t)
	v := s.stranger()
	g.Expect(v.visit(v.visit(v.visit(v.base+loginPath) + "&user=unknown"))).To(Equal("/?signin=denied"))
	for cause, claims := range map[string]jwt.MapClaims{"nonce": {"nonce": "another"}, "check its OIDC settings": {"email_verified": false}} {
		g.Expect(v.visit(v.beginSignIn(issuertest.User{Name: "faulty", Claims: claims}, "/"))).To(Equal("/?signin=failed"))
		g.Expect(s.logs.String()).To(ContainSubstring(cause))
	}
}

func TestAnExpiredTokenEndsTheSessionAndItsStreams(t *testing.T) {
	namespace, user := newTenant(t, "expiring")
	for name, open := range map[string]func(*site, issuertest.User) *visitor{
		"a program's": func(s *site, user issuertest.User) *visitor { return s.program(provider.IDToken(user)) },
		"without a refresh token": func(s *site, user issuertest.User) *visitor {
			user.NoRefresh = true
			return s.signIn(user)
		},
		"of a removed account": func(s *site, user issuertest.User) *visitor {
			defer provider.Remove(user.Name)
			return s.signIn(user)
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := startShared(t)
			v := open(s, user)
			stream := v.follow("/events/clusters?namespace=" + namespace)
			s.clock.Step(2 * time.Hour)
			NewWithT(t).Expect(stream.ending().Status).To(Equal(http.StatusUnauthorized))
			v.call("GET /clusters", nil).problem(http.StatusUnauthorized)
		})
	}
}

func TestARefreshKeepsTheSessionAndBringsNewGroups(t *testing.T) {
	g, s := NewWithT(t), startShared(t)
	namespace, user := newTenant(t, "staying")
	v := s.signIn(user)
	stream := v.follow("/events/services?namespace=" + namespace)
	renewUntil := func(hours time.Duration) {
		user.Claims = jwt.MapClaims{"exp": time.Now().Add(hours * time.Hour).Unix()}
		provider.Set(user)
		s.clock.Step(2 * time.Hour)
	}

	renewUntil(3)
	var together sync.WaitGroup
	statuses := make([]int, 8)
	for i := range statuses { // The refresh token works once.
		together.Go(func() { statuses[i] = v.call("GET /namespaces", nil).status })
	}
	together.Wait()
	g.Expect(statuses).To(HaveEach(http.StatusOK))
	createInstance(t, namespace, "after-the-refresh")
	stream.until("after-the-refresh")

	user.Groups = nil
	renewUntil(5)
	g.Expect(stream.ending().Status).To(Equal(http.StatusForbidden))
}

func TestASignInReturnsOnlyToTheConsole(t *testing.T) {
	g := NewWithT(t)
	for _, kept := range []string{"/", "/clusters/shop/web.v2", "/?namespace=shop", "/services?namespace=*", "/#/catalog"} {
		g.Expect(pageOrHome(kept)).To(Equal(kept))
	}
	for _, refused := range []string{"", "//example.com", `/\example.com`, "/\t/example.com", "/.//example.com", "https://example.com", "/a\n", "/" + strings.Repeat("a", maxNextBytes)} {
		g.Expect(pageOrHome(refused)).To(Equal("/"), refused)
	}
	random, base := rand.New(rand.NewPCG(1, 2)), &url.URL{Scheme: "https", Host: "console.example.com"}
	asABrowserReads := strings.NewReplacer(`\`, "/", "\t", "", "\n", "")
	for range 20000 {
		const alphabet = "//\\\t\n.:@#?a "
		next := make([]byte, random.IntN(7))
		for i := range next {
			next[i] = alphabet[random.IntN(len(alphabet))]
		}
		target, err := base.Parse(asABrowserReads.Replace(pageOrHome(string(next))))
		if err != nil || target.Host != base.Host {
			t.Fatalf("%q leads to %v: %v", next, target, err)
		}
	}
	v := startShared(t).stranger()
	g.Expect(v.visit(v.beginSignIn(issuertest.User{Name: "alice"}, "//example.com"))).To(Equal("/"))
}
