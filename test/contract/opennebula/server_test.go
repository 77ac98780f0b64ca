package opennebula

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/xml"
	"errors"
	"fmt"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/OpenNebula/one/src/oca/go/src/goca"
	gocaerrors "github.com/OpenNebula/one/src/oca/go/src/goca/errors"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"

	one "github.com/omnebula/omnebula/internal/opennebula"
	simulator "github.com/omnebula/omnebula/internal/sandbox/opennebula"
)

const (
	small = "CPU=0.1\nMEMORY=64\n"
	// absent is an ID that no server has reached.
	absent = 1 << 30

	callTimeout = time.Minute
	patience    = 5 * time.Minute
)

// server is one user's view of the OpenNebula under test.
type server struct {
	*WithT
	t                         *testing.T
	endpoint, auth, otherAuth string
}

func newServer(t *testing.T) *server {
	t.Parallel()
	s := &server{WithT: NewWithT(t), t: t, endpoint: os.Getenv("ONE_XMLRPC")}
	s.SetDefaultEventuallyTimeout(patience)
	if s.endpoint != "" {
		s.SetDefaultEventuallyPollingInterval(500 * time.Millisecond)
		s.auth, s.otherAuth = credentials("ONE_AUTH"), credentials("ONE_OTHER_AUTH")
		s.Expect(strings.Contains(s.auth, ":")).To(BeTrue(), "ONE_AUTH must be user:password, or name a file that holds it")
		return s
	}
	simulated := httptest.NewServer(simulator.New(simulator.Options{StepDelay: 10 * time.Millisecond}))
	t.Cleanup(simulated.Close)
	s.endpoint, s.auth, s.otherAuth = simulated.URL, simulator.TenantAuth, simulator.OtherAuth
	return s
}

func credentials(variable string) string {
	value := os.Getenv(variable)
	if content, err := os.ReadFile(value); err == nil {
		value = string(content)
	}
	return strings.TrimSpace(strings.TrimPrefix(value, "\ufeff"))
}

func (s *server) as(auth string) *server {
	other := *s
	other.auth = auth
	return &other
}

func (s *server) user() string {
	name, _, _ := strings.Cut(s.auth, ":")
	return name
}

// call does not use the test's context, which has ended by the time of the clean-up.
func (s *server) call(method string, args ...any) (*goca.Response, error) {
	ctx, cancel := context.WithTimeout(context.Background(), callTimeout)
	defer cancel()
	return goca.NewDefaultClient(goca.OneConfig{Endpoint: s.endpoint, Token: s.auth}).CallContext(ctx, method, args...)
}

func (s *server) try(method string, args ...any) error {
	_, err := s.call(method, args...)
	return err
}

func (s *server) must(method string, args ...any) *goca.Response {
	s.t.Helper()
	response, err := s.call(method, args...)
	s.Expect(err).NotTo(HaveOccurred())
	return response
}

func read[T any](s *server, method string, args ...any) (document T) {
	s.t.Helper()
	s.Expect(xml.Unmarshal([]byte(s.must(method, args...).Body()), &document)).To(Succeed())
	return document
}

// beRefused matches a refusal with that code whose message holds the text.
func beRefused(code gocaerrors.OneErrCode, text string) types.GomegaMatcher {
	return MatchError(func(err error) bool {
		refusal, ok := errors.AsType[*gocaerrors.ResponseError](err)
		return ok && refusal.Code == code && strings.Contains(refusal.Msg, text)
	}, fmt.Sprintf("code %d and a message with %q", code, text))
}

func uniqueName() string {
	return "omnebula-contract-" + strings.ToLower(rand.Text()[:10])
}

type pool[T any] struct {
	Items []T `xml:",any"`
}

func (s *server) visible(method string) []one.Object {
	s.t.Helper()
	return read[pool[one.Object]](s, method, -2, -1, -1).Items
}

func (s *server) named(method, name string) one.Object {
	s.t.Helper()
	var found []one.Object
	s.Expect(s.visible(method)).To(ContainElement(HaveField("Name", name), &found))
	return found[0]
}

func (s *server) image() one.Object {
	return s.named("one.imagepool.info", cmp.Or(os.Getenv("ONE_IMAGE"), simulator.TalosImage))
}

func (s *server) network() one.Object {
	return s.named("one.vnpool.info", cmp.Or(os.Getenv("ONE_NETWORK"), simulator.PrivateNetwork))
}

func (s *server) disk() string { return fmt.Sprintf("DISK=[IMAGE_ID=%d]\n", s.image().ID) }
func (s *server) nic() string  { return fmt.Sprintf("NIC=[NETWORK_ID=%d]\n", s.network().ID) }
