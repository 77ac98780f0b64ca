package opennebula

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"

	gocaerrors "github.com/OpenNebula/one/src/oca/go/src/goca/errors"
	. "github.com/onsi/gomega"

	"github.com/omnebula/omnebula/internal/connection"
	sim "github.com/omnebula/omnebula/internal/sandbox/opennebula"
	"github.com/omnebula/omnebula/internal/sandbox/opennebula/tap"
)

func serve(t *testing.T, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func TestRefusalKind(t *testing.T) {
	for _, tc := range []struct {
		code    gocaerrors.OneErrCode
		message string
		want    ErrorKind
	}{
		{256, "User couldn't be authenticated, aborting call.", Unauthenticated},
		{512, "User [3] : user [3] limit of 1 reached for VMS quota in VM.", QuotaExceeded},
		{512, "User [2] : Not authorized to perform MANAGE VM [2].", Forbidden},
		{1024, "Error getting virtual machine [9999].", NotFound},
		{8192, "DISK 0: Image with ID: 99 does not exist", NotFound},
		{8192, "Cannot get IP/MAC lease from virtual network 2.", NoLease},
		{16384, "Cannot get IP/MAC lease from virtual network 2.", NoLease},
		{2048, "Could not terminate VM 11, wrong state PROLOG.", WrongState},
		{8192, "DISK 0: SIZE of 100MB is less than the image [0] size of 1024MB.", Refused},
	} {
		if got := refusalKind(tc.code, tc.message); got != tc.want {
			t.Errorf("%d %q: got %s, want %s", tc.code, tc.message, got, tc.want)
		}
	}
}

func TestBadAnswersAreNeverAnEmptyList(t *testing.T) {
	reply := func(values string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			_, _ = fmt.Fprintf(w, "<methodResponse><params><param><value><array><data>%s</data></array></value></param></params></methodResponse>", values)
		}
	}
	const success = "<value><boolean>1</boolean></value>"
	for name, tc := range map[string]struct {
		handler http.HandlerFunc
		message string
	}{
		"a web page":       {func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "<html>Sign in</html>") }, "RPC2"},
		"a short array":    {reply(success), "RPC2"},
		"another document": {reply(success + "<value><string>&lt;X/&gt;</string></value><value><i4>0</i4></value>"), "unreadable"},
		"a gateway error":  {func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) }, "502"},
		"a redirect":       {func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/x", http.StatusTemporaryRedirect) }, "307"},
		"a dropped call":   {func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, "closed without an answer"},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			c, err := newClient(connection.Settings{Endpoint: serve(t, tc.handler), Credential: "u:p"}, time.Minute)
			g.Expect(err).NotTo(HaveOccurred())
			_, err = c.list(t.Context(), nil)
			g.Expect(err).To(MatchError(ContainSubstring(tc.message)))
			g.Expect(KindOf(err)).To(Equal(Unanswered))
		})
	}
}

func TestCallThatNeverLeftHadNoEffect(t *testing.T) {
	g := NewWithT(t)
	untrusted := httptest.NewTLSServer(http.NotFoundHandler())
	t.Cleanup(untrusted.Close)
	c, err := newClient(connection.Settings{Endpoint: untrusted.URL, Credential: "u:p"}, time.Minute)
	g.Expect(err).NotTo(HaveOccurred())
	_, err = c.call(t.Context(), "one.vm.allocate")
	g.Expect(KindOf(err)).To(Equal(NotSent))
}

func TestCallHasADeadline(t *testing.T) {
	g := NewWithT(t)
	hang := func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	}
	c, err := newClient(connection.Settings{Endpoint: serve(t, http.HandlerFunc(hang)), Credential: "u:p"}, 50*time.Millisecond)
	g.Expect(err).NotTo(HaveOccurred())
	_, err = c.call(t.Context(), "one.vm.allocate")
	g.Expect(err).To(MatchError("no answer in time"))
}

func TestUnusableSettings(t *testing.T) {
	for _, settings := range []connection.Settings{
		{Endpoint: "grpc://127.0.0.1", Credential: "u:p"},
		{Endpoint: "http://127.0.0.1", Credential: "password"},
		{Endpoint: "http://127.0.0.1", Credential: "u:p\nv:q"},
	} {
		if _, err := newClient(settings, time.Minute); err == nil {
			t.Errorf("%s with %q was accepted", settings.Endpoint, settings.Credential)
		}
	}
}

func TestHungEndpointHoldsFewCallers(t *testing.T) {
	g := NewWithT(t)
	wire, err := tap.New(serve(t, sim.New(sim.Options{})))
	g.Expect(err).NotTo(HaveOccurred())
	timing := Timing{CallTimeout: time.Hour, BusyPoll: time.Hour, IdlePoll: time.Hour}
	session, err := Open(connection.Settings{Endpoint: serve(t, wire), Credential: sim.TenantAuth}, timing, func(...string) {})
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(session.Close)

	wire.Hang()
	var callers sync.WaitGroup
	defer callers.Wait()
	defer wire.Clear()
	for range defaultConcurrentCalls - 1 {
		callers.Go(func() { _ = session.TerminateVM(t.Context(), 1) })
	}
	g.Eventually(wire.Counts, time.Minute).Should(HaveKeyWithValue("one.vm.action", defaultConcurrentCalls-1))
	g.Expect(KindOf(session.TerminateVM(t.Context(), 1))).To(Equal(Busy))
}
