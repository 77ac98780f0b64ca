// Package testenv gives a package's tests a real kube-apiserver with the CRDs of Cluster API core and of Omnebula.
//
//	var env *testenv.Environment
//
//	func TestMain(m *testing.M) { os.Exit(testenv.Run(m, &env, infrav1.AddToScheme)) }
//
// No controller and no webhook runs: nothing is garbage-collected, and core's kinds are not defaulted.
package testenv

import (
	"context"
	"errors"
	"fmt"
	"os"
	"testing"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2/textlogger"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/omnebula/omnebula/internal/localcluster"
)

// Environment is a running API server.
type Environment struct {
	// Config is an administrator's configuration.
	Config *rest.Config
	// Scheme holds the built-in kinds, CRDs, Cluster API core and whatever was passed to Run or Start.
	Scheme *runtime.Scheme
	// Client reads from the server, not from a cache.
	Client client.WithWatch
	// Cluster applies manifests and starts further API servers.
	Cluster *localcluster.Cluster

	dir string
}

// Run starts an environment, stores it in *env, runs the tests, stops it, and returns the exit code.
// Controllers' logs are shown only if TESTENV_LOG is set.
func Run(m *testing.M, env **Environment, addToScheme ...func(*runtime.Scheme) error) int {
	logger := logr.Discard()
	if os.Getenv("TESTENV_LOG") != "" {
		logger = textlogger.NewLogger(textlogger.NewConfig())
	}
	log.SetLogger(logger)

	var err error
	if *env, err = Start(context.Background(), addToScheme...); err != nil {
		fmt.Fprintln(os.Stderr, "starting the test environment:", err)
		return 1
	}
	code := m.Run()
	if err := (*env).Stop(); err != nil {
		fmt.Fprintln(os.Stderr, "stopping the test environment:", err)
		return 1
	}
	return code
}

// Start starts an environment for a caller that manages its life itself. Most use Run.
func Start(ctx context.Context, addToScheme ...func(*runtime.Scheme) error) (*Environment, error) {
	return StartWithFlags(ctx, nil, addToScheme...)
}

// StartWithFlags is Start with further flags for kube-apiserver.
func StartWithFlags(ctx context.Context, flags []string, addToScheme ...func(*runtime.Scheme) error) (*Environment, error) {
	env := &Environment{Scheme: runtime.NewScheme()}
	builder := runtime.NewSchemeBuilder(clientgoscheme.AddToScheme, apiextensionsv1.AddToScheme, clusterv1.AddToScheme)
	builder.Register(addToScheme...)
	if err := builder.AddToScheme(env.Scheme); err != nil {
		return nil, err
	}
	if err := env.start(ctx, flags); err != nil {
		return nil, errors.Join(err, env.Stop())
	}
	return env, nil
}

func (e *Environment) start(ctx context.Context, flags []string) error {
	crds, err := loadCRDs(ctx)
	if err != nil {
		return err
	}
	if e.dir, err = os.MkdirTemp("", "omnebula-testenv-"); err != nil {
		return err
	}
	if e.Cluster, err = localcluster.Start(ctx, localcluster.Options{Dir: e.dir, Bare: true, APIServerFlags: flags}); err != nil {
		return err
	}
	if err := e.Cluster.ApplyObjects(ctx, crds...); err != nil {
		return err
	}
	e.Config = e.Cluster.RESTConfig()
	if e.Client, err = client.NewWithWatch(e.Config, client.Options{Scheme: e.Scheme}); err != nil {
		return err
	}
	return lagWatches(e.Config)
}

// Stop ends the server and removes its files.
func (e *Environment) Stop() error {
	var err error
	if e.Cluster != nil {
		err = e.Cluster.Stop()
	}
	return errors.Join(err, os.RemoveAll(e.dir))
}

// Namespace creates a namespace that no other test uses, and returns its name.
func (e *Environment) Namespace(t testing.TB) string {
	t.Helper()
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "test-"}}
	if err := e.Client.Create(t.Context(), namespace); err != nil {
		t.Fatalf("creating a namespace: %v", err)
	}
	return namespace.Name
}
