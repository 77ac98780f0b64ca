package console

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr"
	. "github.com/onsi/gomega"
	"k8s.io/client-go/rest"
	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/controller-runtime/pkg/log"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	bootstrapv1 "github.com/omnebula/omnebula/api/bootstrap/v1alpha1"
	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/console/issuertest"
	"github.com/omnebula/omnebula/internal/secretrole/rolestest"
	"github.com/omnebula/omnebula/internal/testenv"
)

var (
	env      *testenv.Environment
	provider *issuertest.Issuer
)

func TestMain(m *testing.M) {
	log.SetLogger(logr.Discard())
	SetDefaultEventuallyTimeout(2 * time.Minute)
	SetDefaultEventuallyPollingInterval(50 * time.Millisecond)
	code, err := runTests(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, "the test environment:", err)
		code = 1
	}
	os.Exit(code)
}

func runTests(m *testing.M) (code int, err error) {
	if provider, err = issuertest.Start(); err != nil {
		return 0, err
	}
	defer provider.Close()
	dir, err := os.MkdirTemp("", "omnebula-issuer-")
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	flags, err := provider.APIServerFlags(dir)
	if err != nil {
		return 0, err
	}
	env, err = testenv.StartWithFlags(context.Background(), flags, addonsv1.AddToScheme, bootstrapv1.AddToScheme, controlplanev1.AddToScheme, infrav1.AddToScheme)
	if err != nil {
		return 0, err
	}
	return m.Run(), env.Stop()
}

// site is a console that serves on loopback until its test ends.
type site struct {
	*Console
	t     testing.TB
	clock *clocktesting.FakeClock
	logs  *logBuffer
	// stop shuts it down, and returns what Serve did.
	stop func() error
}

// startLocal starts a console with an administrator's kubeconfig.
func startLocal(t testing.TB, edits ...func(*Options)) *site {
	t.Helper()
	g := NewWithT(t)
	listener, err := Listen("127.0.0.1:0", false)
	g.Expect(err).NotTo(HaveOccurred())
	s := &site{t: t, clock: clocktesting.NewFakeClock(time.Now()), logs: &logBuffer{}}
	options := Options{
		Kubernetes: env.Config, URL: "http://" + listener.Addr().String(), Namespace: "default",
		Clock: s.clock, Log: slog.New(slog.NewTextHandler(s.logs, nil)),
	}
	for _, edit := range edits {
		edit(&options)
	}
	s.Console, err = New(t.Context(), options)
	g.Expect(err).NotTo(HaveOccurred())
	ctx, cancel := context.WithCancel(t.Context())
	served := make(chan error, 1)
	go func() { served <- s.Serve(ctx, listener) }()
	s.stop = sync.OnceValue(func() error {
		cancel()
		return <-served
	})
	t.Cleanup(func() { g.Expect(s.stop()).To(Succeed()) })
	return s
}

// startShared starts a shared console. It is given an administrator's kubeconfig too, which must make no difference.
func startShared(t testing.TB, edits ...func(*Options)) *site {
	t.Helper()
	// The API server asks the issuer for its keys some time after it is ready.
	NewWithT(t).Eventually(func() error {
		config := *rest.AnonymousClientConfig(env.Config)
		config.BearerToken = provider.IDToken(issuertest.User{Name: "probe"})
		_, err := (&caller{config: &config}).whoAmI(t.Context())
		return err
	}).Should(Succeed())
	return startLocal(t, append([]func(*Options){func(o *Options) { o.OIDC = testOIDC() }}, edits...)...)
}

func testOIDC() *OIDC {
	return &OIDC{IssuerURL: provider.URL, ClientID: issuertest.ClientID, ClientSecret: issuertest.ClientSecret, CA: provider.CA, Scopes: DefaultScopes}
}

// newTenant makes a namespace with the shipped roles, and a user of the group that they are bound to.
func newTenant(t testing.TB, name string) (namespace string, user issuertest.User) {
	t.Helper()
	namespace = env.Namespace(t)
	rolestest.Install(t, env)
	rolestest.Bind(t, env, namespace, issuertest.Prefix+namespace)
	return namespace, issuertest.User{Name: name, Groups: []string{namespace}}
}

type logBuffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (l *logBuffer) Write(line []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(line)
}

func (l *logBuffer) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}
