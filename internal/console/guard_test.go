package console

import (
	"net/http"
	"net/http/httptest"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/client-go/rest"
)

func TestOnlyTheConsolesOwnHostIsServed(t *testing.T) {
	local := startLocal(t)
	shared := startShared(t, func(o *Options) { o.URL = "https://console.example.com/" })
	for _, c := range []struct {
		site       *site
		host, path string
		want       int
	}{
		{local, local.url.Host, "/", http.StatusOK},
		{local, "localhost:9000", "/", http.StatusOK},
		{local, "[::1]:9000", "/", http.StatusOK},
		{local, "rebound.example.com:" + local.url.Port(), "/", http.StatusMisdirectedRequest},
		{local, "localhost.example.com", apiPrefix + "/session", http.StatusMisdirectedRequest},
		{shared, "Console.example.com:443", "/", http.StatusOK},
		{shared, "console.example.com:8443", "/", http.StatusMisdirectedRequest},
		{shared, "localhost", loginPath, http.StatusMisdirectedRequest},
		{shared, "192.0.2.1:8080", healthPath, http.StatusOK},
	} {
		request, answer := httptest.NewRequest(http.MethodGet, c.path, nil), httptest.NewRecorder()
		request.Host = c.host
		request.Header.Set("X-Forwarded-Host", c.site.url.Host)
		c.site.ServeHTTP(answer, request)
		NewWithT(t).Expect(answer.Code).To(Equal(c.want), c.host+c.path)
	}
}

func TestCookiesBehindTLSAreSecure(t *testing.T) {
	g, answer := NewWithT(t), httptest.NewRecorder()
	s := startShared(t, func(o *Options) { o.URL = "https://console.example.com" })
	s.ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "http://console.example.com"+loginPath, nil))
	g.Expect(answer.Header().Get("Set-Cookie")).To(And(HavePrefix("__Host-"), ContainSubstring("; Secure")))
	g.Expect(answer.Header().Get("Location")).To(ContainSubstring("redirect_uri=https%3A%2F%2Fconsole.example.com%2Fauth%2Fcallback"))
	g.Expect(answer.Header()).To(HaveKey("Strict-Transport-Security"))
}

func TestAnotherSiteChangesNothing(t *testing.T) {
	g, s := NewWithT(t), startLocal(t)
	owner, token := s.owner(), tokenOf(s.Link())
	for _, header := range [][2]string{{"Sec-Fetch-Site", "cross-site"}, {"Sec-Fetch-Site", "same-site"}, {"Origin", "http://127.0.0.1:1"}, {"Origin", "null"}} {
		owner.with(header[0], header[1]).call("DELETE /session", nil).problem(http.StatusForbidden)
		s.stranger().with(header[0], header[1]).call("POST /session", token).problem(http.StatusForbidden)
	}
	preflight := s.stranger().with("Origin", "https://example.com").with("Access-Control-Request-Method", "DELETE").call("OPTIONS /session", nil)
	g.Expect(preflight.header).NotTo(HaveKey(HavePrefix("Access-Control-")))

	g.Expect(get[Session](owner, "/session").SignedIn).To(BeTrue())
	s.stranger().with("Origin", s.url.String()).with("Sec-Fetch-Site", "same-origin").call("POST /session", token).expect(http.StatusOK)
}

func TestPagesAndHeaders(t *testing.T) {
	g, v := NewWithT(t), startLocal(t).stranger()
	home := v.fetch(http.MethodGet, v.base, "").expect(http.StatusOK)
	g.Expect(home.header.Get("Content-Type")).To(HavePrefix("text/html"))
	g.Expect(v.fetch(http.MethodGet, v.base+"/clusters/team/web.v2", "").body).To(Equal(home.body))
	v.with("If-None-Match", home.header.Get("ETag")).fetch(http.MethodGet, v.base, "").expect(http.StatusNotModified)
	for _, missing := range []string{"/assets/missing.js", "/assets/", "/assets/..%2findex.html", loginPath} {
		v.fetch(http.MethodGet, v.base+missing, "").expect(http.StatusNotFound)
	}
	session, refusal := v.call("GET /session", nil), v.call("GET /clusters", nil)
	for _, r := range []reply{home, session, refusal} {
		g.Expect(r.header.Get("Content-Security-Policy")).To(And(HavePrefix("default-src 'none'"), Not(ContainSubstring("unsafe"))))
		g.Expect(r.header.Get("X-Content-Type-Options")).To(Equal("nosniff"))
	}
	g.Expect([]string{session.header.Get("Cache-Control"), refusal.header.Get("Cache-Control")}).To(HaveEach("no-store"))
}

func TestALocalConsoleListensOnLoopbackOnly(t *testing.T) {
	for _, address := range []string{":0", "0.0.0.0:0", "[::]:0", "192.0.2.1:0", "console.example.com:0"} {
		_, err := Listen(address, false)
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring("not a loopback address")), address)
	}
}

func TestUnsafeOptionsAreRefused(t *testing.T) {
	for want, edit := range map[string]func(*Options){
		"not a loopback address":         func(o *Options) { o.OIDC = nil },
		"sessions could be read":         func(o *Options) { o.URL = "http://console.example.com" },
		"with no path":                   func(o *Options) { o.URL += "/console" },
		"needs an API server with https": func(o *Options) { o.Kubernetes = &rest.Config{Host: "http://127.0.0.1:1"} },
		"no token of its own":            func(o *Options) { o.APIToken = "token" },
		"Kubernetes accepts no other":    func(o *Options) { o.OIDC.IssuerURL = "http://127.0.0.1:1" },
		"holds no PEM certificate":       func(o *Options) { o.OIDC.CA = []byte("text") },
		"cannot use the issuer":          func(o *Options) { o.OIDC.CA = env.Config.CAData },
	} {
		options := Options{Kubernetes: env.Config, URL: "https://console.example.com", OIDC: testOIDC()}
		edit(&options)
		_, err := New(t.Context(), options)
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring(want)))
	}
}
