package web_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/omnebula/omnebula/internal/console"
	"github.com/omnebula/omnebula/internal/console/issuertest"
	"github.com/omnebula/omnebula/internal/console/web/browsertest"
	"github.com/omnebula/omnebula/internal/lifecycle/lifecycletest"
	"github.com/omnebula/omnebula/internal/secretrole/rolestest"
)

func TestLinkWorksOnce(t *testing.T) {
	g, s := NewWithT(t), serve(t, console.Options{})
	b := browsertest.Start(t)
	b.Open(s.URL)
	b.See("h1", "Sign in")

	link := s.console.Link()
	browsertest.Evaluate[string](b, "location.href = '"+link+"'")
	b.See("h1", "Clusters")
	g.Expect(browsertest.Evaluate[string](b, "location.href")).To(Equal(s.URL+"/"), "the token leaves the address")
	b.Click("Dark theme")
	b.Click("Sign out")
	b.See("h1", "signed out")

	b.Open("about:blank")
	b.Open(link)
	b.See("h1", "no longer works")
	g.Expect(browsertest.Evaluate[string](b, "getComputedStyle(document.body).colorScheme")).To(Equal("dark"), "the theme is remembered")
}

func TestTenantSignsInAndSeesOnlyItsNamespace(t *testing.T) {
	own, other := lifecycletest.Namespace(t, env), lifecycletest.Namespace(t, env)
	lifecycletest.Add(t, env, own, lifecycletest.Cluster{Name: "mine"})
	lifecycletest.Add(t, env, other, lifecycletest.Cluster{Name: "theirs"})
	alice := issuertest.User{Name: "alice", Groups: []string{own}}
	issuer.Set(alice)
	rolestest.Install(t, env)
	rolestest.Bind(t, env, own, issuertest.Prefix+own)
	s := serveShared(t, own, other)
	b := browsertest.Start(t)

	b.Open(s.URL + "/clusters/" + own + "/mine")
	b.Click("Sign in with your organisation")
	b.Click(alice.Name)
	b.See("#state", "RUNNING")
	b.See("header", alice.Email())

	b.Open(s.URL + "/clusters/" + other + "/theirs")
	b.See("main", "You do not have access")
	b.Click("Clusters")
	b.Await(names, ConsistOf("mine"))

	// As from another tab.
	browsertest.Evaluate[int](b, `fetch('/api/v1/session', {method: 'DELETE', headers: {'X-Console-Key': localStorage['omnebula.key.v1']}}).then((r) => r.status)`)
	b.See("h1", "Your session has ended")
	NewWithT(t).Expect(b.Origins()).To(ConsistOf(s.URL, issuer.URL))
}
