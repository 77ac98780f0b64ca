package web_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"sync/atomic"
	"testing"

	"github.com/go-logr/logr"
	. "github.com/onsi/gomega"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/console"
	"github.com/omnebula/omnebula/internal/console/issuertest"
	"github.com/omnebula/omnebula/internal/console/web/browsertest"
	"github.com/omnebula/omnebula/internal/testenv"
)

var (
	env    *testenv.Environment
	issuer *issuertest.Issuer
)

func TestMain(m *testing.M) {
	if err := run(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(m *testing.M) error {
	log.SetLogger(logr.Discard())
	dir, err := os.MkdirTemp("", "omnebula-issuer-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	if issuer, err = issuertest.Start(); err != nil {
		return err
	}
	defer issuer.Close()
	flags, err := issuer.APIServerFlags(dir)
	if err != nil {
		return err
	}
	if env, err = testenv.StartWithFlags(context.Background(), flags, addonsv1.AddToScheme, controlplanev1.AddToScheme, infrav1.AddToScheme); err != nil {
		return err
	}
	m.Run()
	return env.Stop()
}

// site is a console on loopback, whose network can fail.
type site struct {
	*httptest.Server
	console *console.Console
	down    atomic.Bool
}

func serve(t testing.TB, options console.Options) *site {
	t.Helper()
	s := &site{}
	s.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if s.down.Load() {
			panic(http.ErrAbortHandler)
		}
		s.console.ServeHTTP(w, r)
	}))
	options.Kubernetes, options.URL = env.Config, "http://"+s.Listener.Addr().String()
	var err error
	s.console, err = console.New(t.Context(), options)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	s.Start()
	t.Cleanup(func() {
		s.cut()
		s.Close()
	})
	return s
}

func serveShared(t testing.TB, namespaces ...string) *site {
	t.Helper()
	return serve(t, console.Options{Namespace: namespaces[0], TenantNamespaces: namespaces, OIDC: &console.OIDC{
		IssuerURL: issuer.URL, CA: issuer.CA, ClientID: issuertest.ClientID, ClientSecret: issuertest.ClientSecret, Scopes: []string{"email", "groups"},
	}})
}

func (s *site) cut() {
	s.down.Store(true)
	s.CloseClientConnections()
}

// signedIn returns a browser that shows the namespace's clusters in a local console.
func signedIn(t testing.TB, namespace string) (*browsertest.Browser, *site) {
	t.Helper()
	s := serve(t, console.Options{Namespace: namespace})
	b := browsertest.Start(t)
	b.Open(s.console.Link())
	b.Choose("Namespace", namespace)
	return b, s
}

func readCluster(t testing.TB, namespace, name string) *clusterv1.Cluster {
	t.Helper()
	cluster := &clusterv1.Cluster{}
	NewWithT(t).Expect(env.Client.Get(t.Context(), client.ObjectKey{Namespace: namespace, Name: name}, cluster)).To(Succeed())
	return cluster
}
