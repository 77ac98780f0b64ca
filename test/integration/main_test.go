// Package integration_test runs the bootstrap and control-plane providers, with their own roles, on a real API
// server and against simulated Omnis. A stand-in plays Cluster API core and an infrastructure provider.
//
// All tests share the API server and the managers. Each has a rig: a namespace, an Omni and its machines.
package integration_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2/textlogger"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/yaml"

	"github.com/omnebula/omnebula/bootstrap"
	"github.com/omnebula/omnebula/controlplane"
	"github.com/omnebula/omnebula/internal/provider"
	"github.com/omnebula/omnebula/internal/testenv"
)

// unseenLabel keeps a Machine out of the providers' caches, as if those were behind.
const unseenLabel = "test.omnebula.invalid/unseen"

var env *testenv.Environment

func TestMain(m *testing.M) {
	// The tests mostly wait, so the number of processors is too low a default.
	if err := errors.Join(flag.Set("test.parallel", "8"), run(m)); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(m *testing.M) (err error) {
	logger := logr.Discard()
	if os.Getenv("TESTENV_LOG") != "" {
		logger = textlogger.NewLogger(textlogger.NewConfig())
	}
	ctrl.SetLogger(logger)
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	if env, err = testenv.Start(ctx, controlplane.AddToScheme, addTestMachineToScheme); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, env.Stop()) }()
	if err := installTestMachineCRDs(ctx); err != nil {
		return err
	}

	var running sync.WaitGroup
	defer running.Wait()
	defer cancel()
	for _, build := range []func(context.Context) (ctrl.Manager, error){
		providerManager("bootstrap", bootstrap.Setup), providerManager("controlplane", controlplane.Setup), coreManager,
	} {
		mgr, err := build(ctx)
		if err != nil {
			return err
		}
		running.Go(func() {
			if err := mgr.Start(ctx); err != nil {
				fmt.Fprintln(os.Stderr, "a manager failed:", err)
			}
		})
	}
	m.Run() // The test binary exits with its result.
	return nil
}

func managerOptions() ctrl.Options {
	return ctrl.Options{
		Scheme:     env.Scheme,
		Metrics:    metricsserver.Options{BindAddress: "0"},
		Client:     client.Options{Cache: &client.CacheOptions{DisableFor: []client.Object{&corev1.Secret{}}, Unstructured: true}},
		Controller: config.Controller{UsePriorityQueue: new(false), SkipNameValidation: new(true), MaxConcurrentReconciles: 10},
	}
}

func providerManager(name string, setup func(context.Context, ctrl.Manager, provider.Options) error) func(context.Context) (ctrl.Manager, error) {
	return func(ctx context.Context) (ctrl.Manager, error) {
		seen, err := labels.Parse("!" + unseenLabel)
		if err = errors.Join(err, grantRole(ctx, name)); err != nil {
			return nil, err
		}
		restConfig := rest.CopyConfig(env.Config)
		restConfig.Impersonate.UserName = name
		restConfig.Wrap(func(next http.RoundTripper) http.RoundTripper { return tap{next} })
		options := managerOptions()
		options.Cache.ByObject = map[client.Object]cache.ByObject{&clusterv1.Machine{}: {Label: seen}}
		mgr, err := ctrl.NewManager(restConfig, options)
		if err != nil {
			return nil, err
		}
		return mgr, setup(ctx, mgr, provider.Options{})
	}
}

// grantRole gives a provider's user the generated role and no more.
func grantRole(ctx context.Context, name string) error {
	manifest, err := os.ReadFile("../../config/" + name + "/rbac/role.yaml")
	role := &rbacv1.ClusterRole{}
	if err = errors.Join(err, yaml.Unmarshal(manifest, role)); err != nil {
		return err
	}
	role.ObjectMeta = metav1.ObjectMeta{Name: name}
	binding := &rbacv1.ClusterRoleBinding{
		ObjectMeta: role.ObjectMeta,
		RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: name},
		Subjects:   []rbacv1.Subject{{Kind: "User", Name: name}},
	}
	return errors.Join(env.Client.Create(ctx, role), env.Client.Create(ctx, binding))
}

// tap shows the providers' Kubernetes writes to the rig of their namespace.
type tap struct{ next http.RoundTripper }

func (t tap) RoundTrip(request *http.Request) (*http.Response, error) {
	_, path, _ := strings.Cut(request.URL.Path, "/namespaces/")
	namespace, resource, _ := strings.Cut(path, "/")
	r := rigOf(namespace)
	if r == nil || request.Method == http.MethodGet || strings.HasPrefix(resource, "events") {
		return t.next.RoundTrip(request)
	}
	return r.writes.pass(request.Method+" "+resource, func() (*http.Response, error) { return t.next.RoundTrip(request) })
}

// wireFault is what becomes of a write.
type wireFault int

const (
	delivered wireFault = iota
	requestLost
	replyLost
)

// writeLog records writes by method and resource, such as "POST machines", and breaks chosen ones.
type writeLog struct {
	mu     sync.Mutex
	seen   []string
	faults map[string]wireFault
}

func (l *writeLog) pass(write string, send func() (*http.Response, error)) (*http.Response, error) {
	l.mu.Lock()
	l.seen = append(l.seen, write)
	fault := l.faults[write]
	l.mu.Unlock()
	if fault == requestLost {
		return nil, errors.New("the request was lost")
	}
	response, err := send()
	if err == nil && fault == replyLost {
		return nil, errors.Join(errors.New("the reply was lost"), response.Body.Close())
	}
	return response, err
}

func (l *writeLog) setFault(write string, fault wireFault) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.faults[write] = fault
}

// matching returns the writes so far that start with the prefix.
func (l *writeLog) matching(prefix string) (writes []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, write := range l.seen {
		if strings.HasPrefix(write, prefix) {
			writes = append(writes, write)
		}
	}
	return writes
}
