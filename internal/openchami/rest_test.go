package openchami

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"
	"unicode/utf8"

	. "github.com/onsi/gomega"
)

func TestFailuresAreNamedAndHoldStill(t *testing.T) {
	for name, c := range map[string]struct {
		handler http.HandlerFunc
		kind    ErrorKind
		message string
	}{
		"the service's own 404":   {answer(404, `{"title":"Not Found","detail":"No such group: g"}`), NotFound, "SMD: No such group: g (HTTP status 404)"},
		"a wrong path":            {answer(404, "404 page not found"), Refused, "check the URL"},
		"a gateway's page":        {answer(503, "<html>down</html>"), Unanswered, "SMD answers with HTTP status 503"},
		"a login page":            {answer(200, "<html>sign in</html>"), Unanswered, "not of that service"},
		"another service's JSON":  {answer(200, `{"ok":true}`), Unanswered, "not of that service"},
		"nesting without end":     {answer(200, strings.Repeat("[", 100_000)), Unanswered, "not of that service"},
		"a huge answer":           {answer(200, strings.Repeat(" ", maxReply+1)), Unanswered, "limit of 1 MiB"},
		"a refusal that echoes":   {answer(401, "bad token the-token\r\n"), Unauthenticated, "SMD: bad token [hidden] (HTTP status 401)"},
		"an echoed join token":    {answer(400, `{"error":"bad params a?jointoken=abc b"}`), Refused, "bad params a?[hidden] b"},
		"a connection that drops": {func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, Unanswered, "closed without an answer"},
		"a time in the message": {func(w http.ResponseWriter, r *http.Request) {
			answer(500, "failed at "+time.Now().Format(time.RFC3339Nano))(w, r)
		}, Unanswered, "SMD: failed at"},
	} {
		t.Run(name, func(t *testing.T) {
			g, s := parallel(t), unpolled(t, served(t, c.handler))
			_, err := s.Group(t.Context(), "g")
			g.Expect(err).To(failWith(c.kind, c.message))
			g.Expect(s.Group(t.Context(), "g")).Error().To(MatchError(err.Error()))
		})
	}
}

func TestAWrongURLIsNotASuccessfulDeletion(t *testing.T) {
	g, s := parallel(t), unpolled(t, served(t, http.NotFound))
	g.Expect(s.DeleteGroup(t.Context(), "g")).To(failWith(Refused, "check the URL"))
	g.Expect(s.Boot().Delete(t.Context(), BootEntry{ID: "e"})).To(failWith(Refused, "check the URL"))
}

func TestRedirectsAreNotFollowed(t *testing.T) {
	g := parallel(t)
	var reached atomic.Bool
	elsewhere := served(t, func(http.ResponseWriter, *http.Request) { reached.Store(true) })
	s := unpolled(t, served(t, http.RedirectHandler(elsewhere.SMD, http.StatusTemporaryRedirect).ServeHTTP))
	g.Expect(s.DeleteGroup(t.Context(), "g")).To(failWith(Refused, "redirect"))
	g.Expect(reached.Load()).To(BeFalse())
}

func TestAnUntrustedServerGetsNothing(t *testing.T) {
	g, settings := parallel(t), served(t, answer(200, "{}"))
	settings.CA = ""
	g.Expect(unpolled(t, settings).DeleteGroup(t.Context(), "g")).To(failWith(NotSent, "spec.ca takes a private authority"))
}

func TestAServerThatHangsHoldsFewCallersAndNotForEver(t *testing.T) {
	g := parallel(t)
	arrived := make(chan struct{}, concurrentCalls+1)
	s := unpolled(t, served(t, func(_ http.ResponseWriter, r *http.Request) {
		arrived <- struct{}{}
		<-r.Context().Done()
	}))
	hasty := s.smd
	hasty.timeout = 50 * time.Millisecond
	for range concurrentCalls {
		go func() { _, _ = s.Group(t.Context(), "g") }()
		g.Eventually(arrived).Should(Receive())
	}
	g.Expect(s.DeleteGroup(t.Context(), "g")).To(failWith(Busy, "waiting for other calls"))

	hasty.slots = nil
	g.Expect(get[wireGroup](t.Context(), hasty, "/groups/g")).Error().To(MatchError("SMD: no answer in time"))
}

func TestWhatWouldReachOtherObjectsIsNeverSent(t *testing.T) {
	g, ctx := parallel(t), t.Context()
	s := unpolled(t, served(t, func(_ http.ResponseWriter, r *http.Request) { t.Errorf("sent %s %s", r.Method, r.URL) }))
	for _, name := range []string{"", "..", "a/members"} {
		g.Expect(s.DeleteGroup(ctx, name)).To(failWith(Refused, "not a name"))
	}
	g.Expect(s.SetDescription(ctx, "g", strings.Repeat("x", MaxDescription+1))).To(failWith(Refused, "255"))
	for _, store := range []BootStore{bootService{s.boot}, bss{s.boot}} {
		g.Expect(store.Put(ctx, BootEntry{Kernel: "http://k"})).To(failWith(Refused, "must name its node"))
		g.Expect(store.Delete(ctx, BootEntry{Kernel: "http://k"})).To(failWith(Refused, ""))
	}
}

func TestBaseURLs(t *testing.T) {
	g := parallel(t)
	for _, text := range []string{"https://site:8443", "https://SITE:8443/", "https://site:8443/hsm/v2", "https://site:8443/hsm/v2/"} {
		g.Expect(baseURL("f", text, "/hsm/v2")).To(Equal("https://site:8443/hsm/v2"))
	}
	for _, text := range []string{"", "site", "grpc://site", "https://u:secret@site", "https://site?", "https://site#a"} {
		g.Expect(baseURL("f", text, "")).Error().To(MatchError(And(HavePrefix("f must be"), Not(ContainSubstring("secret")))), text)
	}
}

func TestQuotedTextIsOneShortLineWithoutTheSecret(t *testing.T) {
	g, random := parallel(t), rand.New(rand.NewPCG(1, 2))
	pieces := []string{"s3 cr\"t", "\n", "\r\n", "\x1b[0m", "\xff", "é", " ", strings.Repeat("word ", 15), "eyJhbGc.eyJzdWI.c2ln"}
	for range 1000 {
		var text string
		for range random.IntN(20) {
			text += pieces[random.IntN(len(pieces))]
		}
		line := quotable(text, pieces[0])
		g.Expect(line).NotTo(MatchRegexp(`s3|eyJ|[\x00-\x1f]`), "%q", text)
		g.Expect(utf8.ValidString(line) && utf8.RuneCountInString(line) <= maxQuoted+3).To(BeTrue(), "%q", text)
	}
}

func TestPrintedSettingsHoldNoSecret(t *testing.T) {
	settings := Settings{Token: "secret", TokenSmith: TokenSmithSettings{Key: "secret"}, BMC: BMCSettings{Password: "secret"}}
	parallel(t).Expect(fmt.Sprintf("%+v %+v %+v %+v", settings, settings.BMC, settings.TokenSmith, &bmc{password: "secret"})).NotTo(ContainSubstring("secret"))
}
