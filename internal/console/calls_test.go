package console

import (
	"crypto/tls"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/client-go/rest"

	"github.com/omnebula/omnebula/internal/clusterstate"
	"github.com/omnebula/omnebula/internal/console/issuertest"
	"github.com/omnebula/omnebula/internal/lifecycle/lifecycletest"
)

// tap stands before the API server, and notes the calls that a shared console makes.
type tap struct {
	config *rest.Config
	mu     sync.Mutex
	calls  []*http.Request
}

func startTap(t *testing.T) *tap {
	t.Helper()
	g, p := NewWithT(t), &tap{config: rest.CopyConfig(env.Config)}
	target, err := url.Parse(env.Config.Host)
	g.Expect(err).NotTo(HaveOccurred())
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.ModifyResponse = func(answer *http.Response) error {
		// An API server whose cache is not filled yet asks for the same call again.
		if answer.StatusCode != http.StatusTooManyRequests {
			p.mu.Lock()
			defer p.mu.Unlock()
			p.calls = append(p.calls, answer.Request)
		}
		return nil
	}
	proxy.ErrorLog = log.New(io.Discard, "", 0)
	proxy.Transport, err = rest.TransportFor(rest.AnonymousClientConfig(env.Config))
	g.Expect(err).NotTo(HaveOccurred())
	server := httptest.NewUnstartedServer(proxy)
	server.TLS = &tls.Config{ClientAuth: tls.RequestClientCert}
	server.StartTLS()
	t.Cleanup(server.Close)
	p.config.Host, p.config.CAData = server.URL, provider.CA // Every httptest server has the same certificate.
	return p
}

// take returns the calls since the last take.
func (p *tap) take() (calls []*http.Request) {
	p.mu.Lock()
	defer p.mu.Unlock()
	calls, p.calls = p.calls, nil
	return calls
}

func TestASharedConsoleSendsOnlyTheUsersToken(t *testing.T) {
	g, tapped := NewWithT(t), startTap(t)
	config := tapped.config
	g.Expect(config.CertData).NotTo(BeEmpty())
	config.BearerTokenFile = filepath.Join(t.TempDir(), "token")
	g.Expect(os.WriteFile(config.BearerTokenFile, []byte("the-consoles-own"), 0o600)).To(Succeed())
	config.Username, config.Password = "console", "password"
	config.Impersonate = rest.ImpersonationConfig{UserName: "admin", Groups: []string{"system:masters"}}
	config.WrapTransport = func(next http.RoundTripper) http.RoundTripper {
		t.Error("a wrapper of the console's own configuration was used, and could add a credential")
		return next
	}
	s := startShared(t, func(o *Options) { o.Kubernetes = config })
	s.stranger().call("GET /clusters", nil).problem(http.StatusUnauthorized)
	s.program("forged").call("GET /clusters", nil).problem(http.StatusUnauthorized)
	g.Expect(tapped.take()).To(BeEmpty())

	token := provider.IDToken(issuertest.User{Name: "nobody"})
	s.program(token).with("Impersonate-User", "admin").call("GET /clusters?namespace=default", nil).problem(http.StatusForbidden)
	g.Expect(tapped.take()).To(HaveEach(And(
		HaveField("Header", HaveKeyWithValue("Authorization", []string{"Bearer " + token})),
		HaveField("Header", Not(HaveKey(HavePrefix("Impersonate-")))),
		HaveField("TLS.PeerCertificates", BeEmpty()))))
}

// firstPage makes the calls with which the page opens, and returns the clusters.
func firstPage(v *visitor) []clusterstate.Summary {
	v.call("GET /session", nil).expect(http.StatusOK)
	v.call("GET /namespaces", nil).expect(http.StatusOK)
	return get[List[clusterstate.Summary]](v, "/clusters").Items
}

func tenantWithFleet(t testing.TB, size int) issuertest.User {
	t.Helper()
	namespace, user := newTenant(t, "alice")
	lifecycletest.Furnish(t, env, namespace)
	lifecycletest.Fleet(t, env, namespace, size)
	return user
}

func TestTheFirstPagesCallsDoNotGrowWithTheClusters(t *testing.T) {
	g, tapped := NewWithT(t), startTap(t)
	s := startShared(t, func(o *Options) { o.Kubernetes = tapped.config })
	calls := map[int]int{}
	for _, size := range []int{2, 200} {
		v := s.signIn(tenantWithFleet(t, size))
		tapped.take()
		g.Expect(firstPage(v)).To(HaveLen(size))
		calls[size] = len(tapped.take())
	}
	t.Logf("calls to Kubernetes, by the number of clusters: %v", calls)
	g.Expect(calls[200]).To(And(Equal(calls[2]), BeNumerically(">", 0)))
}

func BenchmarkFirstPage(b *testing.B) {
	const size = 200
	// Loops follow each other faster than a person reloads a page, and would run into a rate limit; env.Config has none.
	v := startShared(b).signIn(tenantWithFleet(b, size))
	for b.Loop() {
		NewWithT(b).Expect(firstPage(v)).To(HaveLen(size))
	}
}
