package console

import (
	"net/http"
	"net/netip"
	"net/url"
	"strings"
)

const contentSecurityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

var securityHeaders = map[string]string{
	"Content-Security-Policy":      contentSecurityPolicy,
	"X-Content-Type-Options":       "nosniff",
	"X-Frame-Options":              "DENY",
	"Referrer-Policy":              "no-referrer",
	"Cross-Origin-Opener-Policy":   "same-origin",
	"Cross-Origin-Resource-Policy": "same-origin",
	"Cache-Control":                "no-store",
}

// guard sets the headers of every answer, and turns away what another site makes a browser send.
func (c *Console) guard(next http.Handler) http.Handler {
	crossOrigin := http.NewCrossOriginProtection()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range securityHeaders {
			w.Header().Set(name, value)
		}
		if c.secure() {
			w.Header().Set("Strict-Transport-Security", "max-age=31536000")
		}
		switch {
		case r.URL.Path == healthPath: // Probes address the console by its IP.
			next.ServeHTTP(w, r)
		case !c.answersTo(r.Host):
			newProblem(http.StatusMisdirectedRequest, "this console does not answer to that host name; a proxy must pass the Host header on").write(w)
		case crossOrigin.Check(r) != nil:
			newProblem(http.StatusForbidden, "the request comes from another site").write(w)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// answersTo keeps out a site that points its own name at the console's address.
func (c *Console) answersTo(host string) bool {
	asked := &url.URL{Scheme: c.url.Scheme, Host: host}
	if c.issuer == nil {
		return isLoopback(asked.Hostname()) // Any port, for the near end of an SSH tunnel.
	}
	return strings.EqualFold(withoutDefaultPort(asked), withoutDefaultPort(c.url))
}

func withoutDefaultPort(address *url.URL) string {
	if address.Scheme == "https" {
		return strings.TrimSuffix(address.Host, ":443")
	}
	return strings.TrimSuffix(address.Host, ":80")
}

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}

func (c *Console) secure() bool { return c.url.Scheme == "https" }

// cookie returns one of the console's cookies, without a value.
func (c *Console) cookie(name string, sameSite http.SameSite) *http.Cookie {
	name = "omnebula-" + name
	if port := c.url.Port(); port != "" {
		name += "-" + port // A browser shares cookies between the ports of a host.
	}
	if c.secure() {
		name = "__Host-" + name // No sibling domain can set it.
	}
	return &http.Cookie{Name: name, Path: "/", HttpOnly: true, Secure: c.secure(), SameSite: sameSite}
}

func cookieValue(r *http.Request, cookie *http.Cookie) string {
	sent, err := r.Cookie(cookie.Name)
	if err != nil {
		return ""
	}
	return sent.Value
}
