package opennebula

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/OpenNebula/one/src/oca/go/src/goca"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/yaml"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/api/shared"
	one "github.com/omnebula/omnebula/internal/opennebula"
	"github.com/omnebula/omnebula/internal/provider"
	sim "github.com/omnebula/omnebula/internal/sandbox/opennebula"
	"github.com/omnebula/omnebula/internal/sandbox/opennebula/tap"
	"github.com/omnebula/omnebula/internal/testenv"
)

var env *testenv.Environment

func TestMain(m *testing.M) {
	os.Exit(testenv.Run(m, &env, infrav1.AddToScheme, ipamv1.AddToScheme, controlplanev1.AddToScheme))
}

const (
	userData = "#cloud-config\npassword: 'pa$word' \"$6$x\" \\\n"
	listVMs  = "one.vmpool.info"
	allocate = "one.vm.allocate"
	never    = time.Hour
)

// cloud is a simulated OpenNebula behind a tap.
type cloud struct {
	*sim.Simulator
	tap *tap.Tap
	// url goes through the tap, directURL does not.
	url, directURL string
	// delayNextCreate makes the next create go unanswered and unserved; its request lands in delayed.
	delayNextCreate atomic.Bool
	delayed         chan []byte
	// beforeNextAction runs once, just before a one.vm.action is served.
	beforeNextAction atomic.Pointer[func()]
}

func newCloud(t *testing.T) *cloud {
	c := &cloud{Simulator: sim.New(sim.Options{}), delayed: make(chan []byte, 1)}
	direct := httptest.NewServer(c.Simulator)
	t.Cleanup(direct.Close)
	var err error
	if c.tap, err = tap.New(direct.URL); err != nil {
		t.Fatal(err)
	}
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if bytes.Contains(body, []byte(allocate)) && c.delayNextCreate.CompareAndSwap(true, false) {
			c.delayed <- body
			panic(http.ErrAbortHandler)
		}
		if bytes.Contains(body, []byte("one.vm.action")) {
			if before := c.beforeNextAction.Swap(nil); before != nil {
				(*before)()
			}
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		c.tap.ServeHTTP(w, r)
	}))
	t.Cleanup(front.Close)
	t.Cleanup(c.tap.Clear)
	c.url, c.directURL = front.URL+"/RPC2", direct.URL
	return c
}

func (c *cloud) serve(request []byte) {
	c.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, "/", bytes.NewReader(request)))
}

// rig is a namespace with a provisioned Cluster "prod" and a manager of its own. The test plays Cluster API core.
type rig struct {
	*WithT
	t         *testing.T
	cloud     *cloud
	namespace string
	timing    Timing
	stop      func()
	cluster   *clusterv1.Cluster
}

func newRig(t *testing.T, adjust ...func(*rig)) *rig {
	t.Parallel()
	return startRig(t, adjust...)
}

func startRig(t *testing.T, adjust ...func(*rig)) *rig {
	r := &rig{WithT: NewWithT(t), t: t, cloud: newCloud(t), namespace: env.Namespace(t), timing: Timing{
		Timing:     one.Timing{CallTimeout: time.Minute, BusyPoll: 50 * time.Millisecond, IdlePoll: 200 * time.Millisecond},
		FirstRetry: 100 * time.Millisecond, SlowestRetry: 500 * time.Millisecond, Settle: never,
	}}
	r.SetDefaultEventuallyTimeout(90 * time.Second)
	r.SetDefaultEventuallyPollingInterval(100 * time.Millisecond)
	for _, change := range adjust {
		change(r)
	}
	r.grantRole()
	r.start()
	r.cluster = &clusterv1.Cluster{ObjectMeta: r.meta("prod"), Spec: clusterv1.ClusterSpec{InfrastructureRef: refTo("OpenNebulaCluster", "prod")}}
	r.create(r.cluster,
		&corev1.Secret{ObjectMeta: r.meta("one"), StringData: map[string]string{"auth": " " + sim.TenantAuth + "\r\n"}},
		&corev1.Secret{ObjectMeta: r.meta("join"), StringData: map[string]string{"value": userData}},
		&infrav1.OpenNebulaCluster{ObjectMeta: r.meta("prod"), Spec: infrav1.OpenNebulaClusterSpec{ConnectionRef: shared.LocalReference{Name: "one"}}},
		r.connection("one", r.cloud.url))
	r.cluster.Status.Initialization.InfrastructureProvisioned = new(true)
	r.Expect(env.Client.Status().Update(t.Context(), r.cluster)).To(Succeed())
	return r
}

// grantRole gives the manager's user the generated role and no more.
func (r *rig) grantRole() {
	manifest, err := os.ReadFile("../../config/infrastructure/rbac/role.yaml")
	r.Expect(err).NotTo(HaveOccurred())
	var generated rbacv1.ClusterRole
	r.Expect(yaml.Unmarshal(manifest, &generated)).To(Succeed())
	r.create(&rbacv1.Role{ObjectMeta: r.meta("manager"), Rules: generated.Rules}, &rbacv1.RoleBinding{
		ObjectMeta: r.meta("manager"),
		RoleRef:    rbacv1.RoleRef{Kind: "Role", Name: "manager"},
		Subjects:   []rbacv1.Subject{{Kind: "User", Name: "manager"}},
	})
}

func (r *rig) start() {
	restConfig := rest.CopyConfig(env.Config)
	restConfig.Impersonate.UserName = "manager"
	mgr, err := ctrl.NewManager(restConfig, ctrl.Options{
		Scheme:     env.Scheme,
		Metrics:    metricsserver.Options{BindAddress: "0"},
		Cache:      cache.Options{DefaultNamespaces: map[string]cache.Config{r.namespace: {}}},
		Controller: config.Controller{UsePriorityQueue: new(false), SkipNameValidation: new(true)},
	})
	r.Expect(err).NotTo(HaveOccurred())
	ctx, cancel := context.WithCancel(context.Background())
	r.Expect(Setup(ctx, mgr, provider.Options{Concurrency: 10}, r.timing)).To(Succeed())
	stopped := make(chan error, 1)
	go func() { stopped <- mgr.Start(ctx) }()
	r.stop = sync.OnceFunc(func() {
		cancel()
		if err := <-stopped; err != nil {
			r.t.Errorf("the manager failed: %v", err)
		}
	})
	r.t.Cleanup(r.stop)
}

func (r *rig) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: r.namespace, Name: name, Labels: map[string]string{clusterv1.ClusterNameLabel: "prod"}}
}

func refTo(kind, name string) clusterv1.ContractVersionedObjectReference {
	return clusterv1.ContractVersionedObjectReference{APIGroup: infrav1.GroupVersion.Group, Kind: kind, Name: name}
}

func (r *rig) connection(name, endpoint string) *infrav1.OpenNebulaConnection {
	conn := &infrav1.OpenNebulaConnection{ObjectMeta: r.meta(name)}
	conn.Spec.Endpoint, conn.Spec.SecretRef.Name = endpoint, "one"
	return conn
}

func named(name string) *infrav1.OpenNebulaReference { return &infrav1.OpenNebulaReference{Name: name} }

func quantity(text string) *resource.Quantity { return new(resource.MustParse(text)) }

func (r *rig) addMachine(name string, adjust ...func(*infrav1.OpenNebulaMachine, *clusterv1.Machine)) *infrav1.OpenNebulaMachine {
	machine := &clusterv1.Machine{ObjectMeta: r.meta(name), Spec: clusterv1.MachineSpec{
		ClusterName: "prod", InfrastructureRef: refTo("OpenNebulaMachine", name), Bootstrap: clusterv1.Bootstrap{DataSecretName: new("join")},
	}}
	m := &infrav1.OpenNebulaMachine{ObjectMeta: r.meta(name)}
	m.Spec.OpenNebulaMachineSettings = infrav1.OpenNebulaMachineSettings{
		Image: imageNamed(sim.TalosImage), VCPU: 2, Memory: quantity("2Gi"),
		Networks: []infrav1.OpenNebulaNetworkInterface{{OpenNebulaReference: *named(sim.PrivateNetwork)}},
	}
	for _, change := range adjust {
		change(m, machine)
	}
	r.create(machine)
	m.OwnerReferences = []metav1.OwnerReference{{APIVersion: clusterv1.GroupVersion.String(), Kind: "Machine", Name: name, UID: machine.UID}}
	r.create(m)
	return m
}

func withoutBootstrapData(_ *infrav1.OpenNebulaMachine, machine *clusterv1.Machine) {
	machine.Spec.Bootstrap = clusterv1.Bootstrap{ConfigRef: refTo("OmniConfig", machine.Name)}
}

// runningMachine returns a ready machine and the ID of its VM.
func (r *rig) runningMachine(name string) (*infrav1.OpenNebulaMachine, int) {
	r.t.Helper()
	m := r.addMachine(name)
	r.awaitReady(m)
	return m, *recordedID(m)
}

func (r *rig) create(objects ...client.Object) {
	r.t.Helper()
	for _, obj := range objects {
		r.Expect(env.Client.Create(r.t.Context(), obj)).To(Succeed())
	}
}

func (r *rig) delete(objects ...client.Object) {
	r.t.Helper()
	for _, obj := range objects {
		r.Expect(env.Client.Delete(r.t.Context(), obj)).To(Succeed())
	}
}

func (r *rig) patch(obj client.Object, mergePatch string) {
	r.t.Helper()
	r.Expect(env.Client.Patch(r.t.Context(), obj, client.RawPatch("application/merge-patch+json", []byte(mergePatch)))).To(Succeed())
}

func (r *rig) setCredential(auth string) {
	r.patch(&corev1.Secret{ObjectMeta: r.meta("one")}, `{"stringData":{"auth":"`+auth+`"}}`)
}

// byHand makes a call as a person would, unseen by the tap.
func (r *rig) byHand(method string, args ...any) int {
	r.t.Helper()
	response, err := goca.NewDefaultClient(goca.OneConfig{Endpoint: r.cloud.directURL, Token: sim.TenantAuth}).CallContext(r.t.Context(), method, args...)
	r.Expect(err).NotTo(HaveOccurred())
	return response.BodyInt()
}

func (r *rig) refresh(obj client.Object) error {
	return env.Client.Get(r.t.Context(), client.ObjectKeyFromObject(obj), obj)
}

type conditioned interface {
	client.Object
	conditions.Getter
}

// await waits for a Ready condition that, written "Status Reason: message", holds all the parts.
func (r *rig) await(obj conditioned, parts ...string) {
	r.t.Helper()
	r.Eventually(func(g Gomega) {
		g.Expect(r.refresh(obj)).To(Succeed())
		ready := conditions.Get(obj, clusterv1.ReadyCondition)
		g.Expect(ready).NotTo(BeNil())
		for _, part := range parts {
			g.Expect(string(ready.Status) + " " + ready.Reason + ": " + ready.Message).To(ContainSubstring(part))
		}
	}).Should(Succeed())
}

func (r *rig) awaitReady(obj conditioned) {
	r.t.Helper()
	r.await(obj, "True ")
}

func (r *rig) awaitRemoval(objects ...client.Object) {
	r.t.Helper()
	for _, obj := range objects {
		r.Eventually(func() error { return r.refresh(obj) }).Should(MatchError(apierrors.IsNotFound, "IsNotFound"))
	}
}

// awaitPolls gives the controller n more looks at OpenNebula in which to do something wrong.
func (r *rig) awaitPolls(n int) {
	r.t.Helper()
	target := r.cloud.tap.Counts()[listVMs] + n
	r.Eventually(func() int { return r.cloud.tap.Counts()[listVMs] }).Should(BeNumerically(">=", target))
}

func (r *rig) expectEmptyCloud() {
	r.t.Helper()
	r.Expect(r.cloud.VMs()).To(BeEmpty())
	r.Expect(r.cloud.UsedLeases()).To(BeZero())
}

// unsharedCalls leaves out the lists, which all machines of a connection share.
func (r *rig) unsharedCalls() tap.Counts {
	counts := r.cloud.tap.Counts()
	for method := range counts {
		if strings.HasSuffix(method, "pool.info") || method == "one.user.info" {
			delete(counts, method)
		}
	}
	return counts
}

func imageNamed(name string) *infrav1.OpenNebulaImageSource {
	return &infrav1.OpenNebulaImageSource{Name: name}
}
