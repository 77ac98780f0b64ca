package helmrelease

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/internal/chart/charttest"
	"github.com/omnebula/omnebula/internal/provider"
	"github.com/omnebula/omnebula/internal/testenv"
	"github.com/omnebula/omnebula/internal/workload"
	"github.com/omnebula/omnebula/internal/workload/workloadtest"
)

var env *testenv.Environment

func TestMain(m *testing.M) { os.Exit(testenv.Run(m, &env, addonsv1.AddToScheme)) }

var demo = charttest.ConfigMapChart("demo", "1.0.0")

// rig is a namespace with the Cluster "east", a repository and a manager. Releases go to a namespace of the same name.
type rig struct {
	*WithT
	t          *testing.T
	namespace  string
	east       *workloadtest.Server
	repository *charttest.Repository
	demo       addonsv1.HelmChart
	stop       func()

	// writes counts the manager's requests to east that can change something.
	writes atomic.Int32
	// intercept, if set, sees each of the manager's requests to east, and can keep it from getting there.
	intercept atomic.Pointer[func(*http.Request) (pass bool)]
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	r := &rig{WithT: NewWithT(t), t: t, namespace: env.Namespace(t), repository: charttest.NewHTTP(t, charttest.Options{})}
	r.SetDefaultEventuallyTimeout(5 * time.Minute)
	r.SetDefaultEventuallyPollingInterval(100 * time.Millisecond)
	r.demo = r.repository.Publish(t, demo)
	r.east = r.observed(workloadtest.Start(t, env.Cluster, "east"))
	r.east.AddCluster(t, env.Client, r.namespace, "east", map[string]string{"tier": "prod"})
	r.start()
	return r
}

// observed returns the server with a kubeconfig that leads through a proxy.
func (r *rig) observed(server *workloadtest.Server) *workloadtest.Server {
	target, err := url.Parse(server.Config.Host)
	r.Expect(err).NotTo(HaveOccurred())
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.ErrorLog = log.New(io.Discard, "", 0)
	proxy.Transport, err = rest.TransportFor(server.Config)
	r.Expect(err).NotTo(HaveOccurred())
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if intercept := r.intercept.Load(); intercept != nil && !(*intercept)(request) {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		if request.Method != http.MethodGet && !request.URL.Query().Has("dryRun") {
			r.writes.Add(1)
		}
		proxy.ServeHTTP(w, request)
	}))
	r.t.Cleanup(front.Close)
	return &workloadtest.Server{Cluster: server.Cluster, Kubeconfig: fmt.Appendf(nil, `{kind: Config, apiVersion: v1, current-context: c,
		clusters: [{name: c, cluster: {server: %q}}], users: [{name: c, user: {}}], contexts: [{name: c, context: {cluster: c, user: c}}]}`, front.URL)}
}

func (r *rig) start() {
	r.stop = env.StartManager(r.t, func(ctx context.Context, mgr ctrl.Manager) error {
		pool, err := workload.NewPool(mgr)
		if err != nil {
			return err
		}
		return Setup(ctx, mgr, pool, provider.Options{Concurrency: 2})
	}, r.namespace)
}

func (r *rig) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: r.namespace, Name: name}
}

func (r *rig) configMap(name string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: r.meta(name)}
}

type change = func(*addonsv1.ClusterHelmReleaseSpec)

func (r *rig) newRelease(name string, changes ...change) *addonsv1.ClusterHelmRelease {
	release := &addonsv1.ClusterHelmRelease{ObjectMeta: r.meta(name)}
	release.Spec.ClusterRef.Name, release.Spec.Chart, release.Spec.Namespace = "east", r.demo, r.namespace
	for _, change := range changes {
		change(&release.Spec)
	}
	return release
}

// release makes a ClusterHelmRelease of the demo chart for east.
func (r *rig) release(name string, changes ...change) *addonsv1.ClusterHelmRelease {
	r.t.Helper()
	release := r.newRelease(name, changes...)
	r.create(release)
	return release
}

func (r *rig) of(chart charttest.Chart) change {
	return func(spec *addonsv1.ClusterHelmReleaseSpec) { spec.Chart = r.repository.Publish(r.t, chart) }
}

func every(interval time.Duration) change {
	return func(spec *addonsv1.ClusterHelmReleaseSpec) { spec.SyncInterval = &metav1.Duration{Duration: interval} }
}

func valuesFrom(kind addonsv1.ValuesSourceKind, name, key, targetPath string) change {
	return func(spec *addonsv1.ClusterHelmReleaseSpec) {
		source := addonsv1.ValuesSource{Kind: kind, Key: key, TargetPath: targetPath}
		source.Name = name
		spec.ValuesFrom = append(spec.ValuesFrom, source)
	}
}

func (r *rig) create(obj client.Object) {
	r.t.Helper()
	r.Expect(env.Client.Create(r.t.Context(), obj)).To(Succeed())
}

func (r *rig) delete(obj client.Object) {
	r.t.Helper()
	r.Expect(env.Client.Delete(r.t.Context(), obj)).To(Succeed())
}

func (r *rig) patch(c client.Client, obj client.Object, patch string) {
	r.t.Helper()
	r.Expect(c.Patch(r.t.Context(), obj, client.RawPatch(types.MergePatchType, []byte(patch)))).To(Succeed())
}

// await waits until Ready has the reason and the texts for the present generation, and updates release.
func (r *rig) await(release *addonsv1.ClusterHelmRelease, reason string, texts ...string) {
	r.t.Helper()
	r.Eventually(func(g Gomega) {
		fresh := &addonsv1.ClusterHelmRelease{}
		g.Expect(env.Client.Get(r.t.Context(), client.ObjectKeyFromObject(release), fresh)).To(Succeed())
		ready := conditions.Get(fresh, clusterv1.ReadyCondition)
		g.Expect(ready).NotTo(BeNil())
		g.Expect(ready).To(And(HaveField("Reason", reason), HaveField("ObservedGeneration", fresh.Generation)), ready.Message)
		g.Expect(conditions.IsTrue(fresh, clusterv1.ReadyCondition)).To(Equal(reason == clusterv1.ReadyReason))
		for _, text := range texts {
			g.Expect(ready.Message).To(ContainSubstring(text))
		}
		*release = *fresh
	}).Should(Succeed())
}

func (r *rig) awaitGone(c client.Client, obj client.Object) {
	r.t.Helper()
	r.Eventually(func() error { return c.Get(r.t.Context(), client.ObjectKeyFromObject(obj), obj) }).Should(MatchError(apierrors.IsNotFound, "IsNotFound"))
}

// dataIn returns a function that reads the ConfigMap of the release "app".
func (r *rig) dataIn(server *workloadtest.Server) func() (map[string]string, error) {
	return func() (map[string]string, error) {
		found := r.configMap("app")
		err := server.Client.Get(r.t.Context(), client.ObjectKeyFromObject(found), found)
		return found.Data, err
	}
}

// revisions returns entries such as "app 2 deployed", from Helm's records in east.
func (r *rig) revisions() []string {
	list := &corev1.SecretList{}
	r.Expect(r.east.Client.List(r.t.Context(), list, client.InNamespace(r.namespace), client.MatchingLabels{"owner": "helm"})).To(Succeed())
	var entries []string
	for _, secret := range list.Items {
		entries = append(entries, secret.Labels["name"]+" "+secret.Labels["version"]+" "+secret.Labels["status"])
	}
	return entries
}
