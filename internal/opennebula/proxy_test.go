package opennebula

import (
	"encoding/base64"
	"encoding/pem"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/omnebula/omnebula/internal/connection"
	sim "github.com/omnebula/omnebula/internal/sandbox/opennebula"
)

const proxyCredential = "me:p@ss:w/rd"

// forwardProxy passes requests and tunnels on to one server, and counts them.
func forwardProxy(t *testing.T, server *httptest.Server, passed *atomic.Int32) http.HandlerFunc {
	target := server.Listener.Addr().String()
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Proxy-Authorization") != "Basic "+base64.StdEncoding.EncodeToString([]byte(proxyCredential)) {
			w.WriteHeader(http.StatusProxyAuthRequired)
			return
		}
		if r.Host != target {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		passed.Add(1)
		if r.Method != http.MethodConnect {
			(&httputil.ReverseProxy{Rewrite: func(*httputil.ProxyRequest) {}}).ServeHTTP(w, r)
			return
		}
		far, err := net.Dial("tcp", target)
		if err != nil {
			t.Error(err)
			return
		}
		defer func() { _ = far.Close() }()
		near, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			t.Error(err)
			return
		}
		defer func() { _ = near.Close() }()
		_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(far, near) }()
		_, _ = io.Copy(near, far)
	}
}

func TestCallsGoThroughTheProxy(t *testing.T) {
	authority := httptest.NewTLSServer(nil) // All of httptest's servers have its certificate.
	authority.Close()
	ca := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: authority.Certificate().Raw}))
	for name, start := range map[string]struct {
		server, proxy func(http.Handler) *httptest.Server
	}{
		"plain":            {httptest.NewServer, httptest.NewServer},
		"a tunnel":         {httptest.NewTLSServer, httptest.NewServer},
		"a proxy with TLS": {httptest.NewTLSServer, httptest.NewTLSServer},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			var passed atomic.Int32
			server := start.server(sim.New(sim.Options{}))
			t.Cleanup(server.Close)
			proxy := start.proxy(forwardProxy(t, server, &passed))
			t.Cleanup(proxy.Close)
			try := func(credential string) error {
				c, err := newClient(connection.Settings{Endpoint: server.URL, CA: ca, Credential: sim.TenantAuth, Proxy: proxy.URL, ProxyCredential: credential}, time.Minute)
				g.Expect(err).NotTo(HaveOccurred())
				_, err = c.call(t.Context(), "one.system.version")
				return err
			}

			g.Expect(try(proxyCredential)).To(Succeed())
			g.Expect(passed.Load()).To(BeEquivalentTo(1))
			for _, wrong := range []string{"", "me:hunter2"} {
				g.Expect(try(wrong)).To(Equal(&Error{Kind: NotSent, Message: "through " + proxy.URL + ": " + errProxyCredential.Error()}))
			}
			proxy.Close()
			g.Expect(try(proxyCredential)).To(Equal(&Error{Kind: NotSent, Message: "through " + proxy.URL + ": connection refused"}))
		})
	}
}

func TestUnusableProxy(t *testing.T) {
	for _, settings := range []connection.Settings{
		{Proxy: "socks5://127.0.0.1"},
		{Proxy: "http://me:hunter2@127.0.0.1"},
		{Proxy: "http://127.0.0.1", ProxyCredential: "hunter2"},
	} {
		_, err := proxyOf(settings)
		NewWithT(t).Expect(err).To(MatchError(Not(ContainSubstring("hunter2"))))
	}
}
