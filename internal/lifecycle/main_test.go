package lifecycle

import (
	"context"
	"net/http"
	"os"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/client-go/rest"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/omnebula/omnebula/internal/lifecycle/lifecycletest"
	"github.com/omnebula/omnebula/internal/testenv"
)

var env *testenv.Environment

func TestMain(m *testing.M) {
	SetDefaultEventuallyTimeout(2 * time.Minute)
	os.Exit(lifecycletest.Run(m, &env))
}

// bench is a furnished namespace, and a Service with an administrator's rights.
type bench struct {
	Gomega
	*Service
	t   testing.TB
	ctx context.Context
	web Ref
}

func newBench(t testing.TB) *bench {
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	t.Cleanup(cancel)
	b := &bench{Gomega: NewWithT(t), t: t, ctx: ctx, web: Ref{Namespace: lifecycletest.Namespace(t, env), Name: "web"}}
	b.connect(env.Config, nil)
	return b
}

type tripper func(*http.Request) (*http.Response, error)

func (f tripper) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

// connect replaces the Service. If there is an interceptor, each of its requests goes through that.
func (b *bench) connect(config *rest.Config, intercept func(*http.Request, http.RoundTripper) (*http.Response, error)) {
	if config = rest.CopyConfig(config); intercept != nil {
		config.Wrap(func(next http.RoundTripper) http.RoundTripper {
			return tripper(func(request *http.Request) (*http.Response, error) { return intercept(request, next) })
		})
	}
	var err error
	b.Service, err = New(config)
	b.Expect(err).NotTo(HaveOccurred())
}

// addWeb adds a cluster at v1.34.3 with the groups apps (2) and gpu (1).
func (b *bench) addWeb(stage lifecycletest.Stage) {
	lifecycletest.Add(b.t, env, b.web.Namespace, lifecycletest.Cluster{
		Name: b.web.Name, Kubernetes: "v1.34.3", Stage: stage, Groups: []lifecycletest.Group{{Name: "apps", Count: 2}, {Name: "gpu", Count: 1}},
	})
}

func (b *bench) bring(stage lifecycletest.Stage) {
	lifecycletest.Bring(b.t, env, b.web.Namespace, b.web.Name, stage)
}

func (b *bench) stored() *clusterv1.Cluster {
	cluster := &clusterv1.Cluster{}
	b.ExpectWithOffset(1, env.Client.Get(b.ctx, b.web.key(), cluster)).To(Succeed())
	return cluster
}

// meddle is someone else's edit.
func (b *bench) meddle(edit func(*clusterv1.Cluster)) {
	cluster := b.stored()
	before := cluster.DeepCopy()
	edit(cluster)
	b.ExpectWithOffset(1, env.Client.Patch(b.ctx, cluster, client.MergeFrom(before))).To(Succeed())
}

func (b *bench) planned(p *Plan, err error) *Plan {
	b.ExpectWithOffset(1, err).NotTo(HaveOccurred())
	return p
}

func (b *bench) applied(p *Plan, err error) *Plan {
	b.ExpectWithOffset(1, err).NotTo(HaveOccurred())
	b.ExpectWithOffset(1, b.Apply(b.ctx, p)).To(Succeed())
	return p
}

// waiting starts Wait, and returns once that has looked and is not done.
func (b *bench) waiting(p *Plan) (first Progress, result <-chan error) {
	reports, done := make(chan Progress, 1000), make(chan error, 1)
	go func() { done <- b.Wait(b.ctx, p, func(progress Progress) { reports <- progress }) }()
	select {
	case first = <-reports:
	case err := <-done:
		b.t.Helper()
		b.t.Fatalf("the wait ended before the controllers had acted: %v", err)
	}
	return first, done
}

// carryOut applies a plan, and makes sure that the wait ends with the controllers' work and not before.
func (b *bench) carryOut(p *Plan, err error) {
	b.t.Helper()
	_, done := b.waiting(b.applied(p, err))
	b.bring(lifecycletest.Running)
	b.ExpectWithOffset(1, <-done).To(Succeed())
}

func errorOf[T any](_ T, err error) error { return err }
