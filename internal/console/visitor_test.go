package console

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/omnebula/omnebula/internal/console/issuertest"
)

// visitor is a browser or a program. It follows no redirect.
type visitor struct {
	t      testing.TB
	base   string
	client *http.Client
	header http.Header
}

type reply struct {
	t      testing.TB
	status int
	header http.Header
	body   string
}

func (s *site) stranger() *visitor {
	jar, _ := cookiejar.New(nil)
	return &visitor{t: s.t, base: s.url.String(), header: http.Header{}, client: &http.Client{
		Jar: jar, Transport: provider.Transport(),
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

func (s *site) program(token string) *visitor {
	return s.stranger().with("Authorization", "Bearer "+token)
}

func tokenOf(link string) SignIn {
	_, token, _ := strings.Cut(link, "#token=")
	return SignIn{Token: token}
}

// owner opens a local console's link.
func (s *site) owner() *visitor {
	v := s.stranger()
	return v.with(keyHeader, decoded[Session](v.call("POST /session", tokenOf(s.Link()))).Key)
}

// signIn goes through the issuer, as the page does.
func (s *site) signIn(user issuertest.User) *visitor {
	s.t.Helper()
	v := s.stranger()
	NewWithT(s.t).Expect(v.visit(v.beginSignIn(user, "/"))).To(Equal("/"), s.logs.String())
	return v.with(keyHeader, get[Session](v, "/session").Key)
}

// beginSignIn returns the address to which the issuer sends the browser back.
func (v *visitor) beginSignIn(user issuertest.User, next string) string {
	provider.Set(user)
	return v.visit(v.visit(v.base+loginPath+"?next="+url.QueryEscape(next)) + "&user=" + user.Name)
}

// visit returns where an address redirects to.
func (v *visitor) visit(address string) string {
	v.t.Helper()
	return v.fetch(http.MethodGet, address, "").expect(http.StatusSeeOther).header.Get("Location")
}

// with returns the same browser, sending one more header.
func (v *visitor) with(name, value string) *visitor {
	other := *v
	other.header = maps.Clone(v.header)
	other.header.Set(name, value)
	return &other
}

func (v *visitor) send(ctx context.Context, method, address, body string) *http.Response {
	v.t.Helper()
	request, err := http.NewRequestWithContext(ctx, method, address, strings.NewReader(body))
	NewWithT(v.t).Expect(err).NotTo(HaveOccurred())
	request.Header, request.Host = v.header.Clone(), v.header.Get("Host")
	request.Header.Set("Content-Type", "application/json")
	response, err := v.client.Do(request)
	NewWithT(v.t).Expect(err).NotTo(HaveOccurred())
	return response
}

func (v *visitor) fetch(method, address, body string) reply {
	v.t.Helper()
	response := v.send(v.t.Context(), method, address, body)
	defer func() { _ = response.Body.Close() }()
	content, err := io.ReadAll(response.Body)
	NewWithT(v.t).Expect(err).NotTo(HaveOccurred())
	return reply{t: v.t, status: response.StatusCode, header: response.Header, body: string(content)}
}

// call takes a route such as "GET /clusters", and a body that is text or is sent as JSON.
func (v *visitor) call(route string, body any) reply {
	v.t.Helper()
	text, isText := body.(string)
	if !isText && body != nil {
		data, err := json.Marshal(body)
		NewWithT(v.t).Expect(err).NotTo(HaveOccurred())
		text = string(data)
	}
	method, path, _ := strings.Cut(route, " ")
	return v.fetch(method, v.base+apiPrefix+path, text)
}

func (r reply) expect(status int) reply {
	r.t.Helper()
	NewWithT(r.t).Expect(r.status).To(Equal(status), r.body)
	return r
}

func (r reply) problem(status int) Problem {
	r.t.Helper()
	NewWithT(r.t).Expect(r.expect(status).header.Get("Content-Type")).To(Equal(problemType))
	return parsed[Problem](r.t, r.body)
}

func parsed[T any](t testing.TB, text string) (value T) {
	t.Helper()
	NewWithT(t).Expect(json.Unmarshal([]byte(text), &value)).To(Succeed())
	return value
}

func decoded[T any](r reply) T {
	r.t.Helper()
	return parsed[T](r.t, r.expect(http.StatusOK).body)
}

func get[T any](v *visitor, path string) T {
	v.t.Helper()
	return decoded[T](v.call("GET "+path, nil))
}

// events is an open stream.
type events struct {
	t     testing.TB
	lines *bufio.Reader
	close func()
}

func (v *visitor) follow(path string) *events {
	v.t.Helper()
	ctx, cancel := context.WithTimeout(v.t.Context(), 3*time.Minute)
	response := v.send(ctx, http.MethodGet, v.base+apiPrefix+path, "") //nolint:bodyclose // Cancelling closes it.
	v.t.Cleanup(cancel)
	NewWithT(v.t).Expect(response).To(HaveHTTPHeaderWithValue("Content-Type", "text/event-stream"))
	return &events{t: v.t, lines: bufio.NewReader(response.Body), close: cancel}
}

// next returns an empty name at the stream's end.
func (e *events) next() (name, data string) {
	e.t.Helper()
	for {
		line, err := e.lines.ReadString('\n')
		if err != nil {
			NewWithT(e.t).Expect(err).To(Equal(io.EOF))
			return "", ""
		}
		switch field, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), ": "); field {
		case "event":
			name = value
		case "data":
			return name, value
		}
	}
}

// until returns the first snapshot that holds the text.
func (e *events) until(text string) string {
	e.t.Helper()
	for {
		name, data := e.next()
		NewWithT(e.t).Expect(name).To(Equal("snapshot"), data)
		if strings.Contains(data, text) {
			return data
		}
	}
}

// ending skips the snapshots, and returns the problem with which the stream ends.
func (e *events) ending() (problem Problem) {
	e.t.Helper()
	for name, data := e.next(); name != ""; name, data = e.next() {
		if name == "problem" {
			problem = parsed[Problem](e.t, data)
		}
	}
	return problem
}
