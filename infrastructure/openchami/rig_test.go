package openchami

import (
	"context"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr/funcr"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/config"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/yaml"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/api/shared"
	chami "github.com/omnebula/omnebula/internal/openchami"
	"github.com/omnebula/omnebula/internal/provider"
	sim "github.com/omnebula/omnebula/internal/sandbox/openchami"
	"github.com/omnebula/omnebula/internal/testenv"
)

var env *testenv.Environment

func TestMain(m *testing.M) {
	os.Exit(testenv.Run(m, &env, infrav1.AddToScheme, controlplanev1.AddToScheme))
}

const (
	joinToken = "j0in-t0ken"
	joinData  = `apiVersion: v1alpha1
kind: SideroLinkConfig
apiUrl: https://omni.invalid:8090?jointoken=` + joinToken + `
---
apiVersion: v1alpha1
kind: EventSinkConfig
endpoint: '[fdae:41e4:649b:9303::1]:8091'
---
apiVersion: v1alpha1
kind: KmsgLogConfig
name: omni-kmsg
url: tcp://[fdae:41e4:649b:9303::1]:8092
`
	talosKernel = "/v1.12.6/kernel-amd64"
	never       = time.Hour
)

// rig is a management cluster: a namespace with a Cluster "prod" and a manager of its own, on a simulated site.
// The test plays Cluster API core and the control plane.
type rig struct {
	*WithT
	t         *testing.T
	site      *site
	namespace string
	timing    Timing
	workers   int
	conn      *infrav1.OpenCHAMIConnection
	infra     *infrav1.OpenCHAMICluster
	cluster   *clusterv1.Cluster
	stop      func()

	mu  sync.Mutex
	log strings.Builder
}

func newRig(t *testing.T, nodes int, adjust ...func(*rig)) *rig {
	t.Parallel()
	return startRig(t, newSite(t, sim.BootService, sim.Inventory(nodes)), adjust...)
}

func startRig(t *testing.T, s *site, adjust ...func(*rig)) *rig {
	r := &rig{WithT: NewWithT(t), t: t, site: s, namespace: env.Namespace(t), workers: 10, timing: Timing{
		Timing:     chami.Timing{CallTimeout: time.Minute, BusyPoll: 50 * time.Millisecond, IdlePoll: 200 * time.Millisecond},
		FirstRetry: 100 * time.Millisecond, SlowestRetry: 500 * time.Millisecond, Settle: 300 * time.Millisecond, PowerPatience: never,
	}}
	r.SetDefaultEventuallyTimeout(2 * time.Minute)
	r.SetDefaultEventuallyPollingInterval(100 * time.Millisecond)
	r.conn = &infrav1.OpenCHAMIConnection{ObjectMeta: r.meta("site"), Spec: s.connectionSpec()}
	r.infra = &infrav1.OpenCHAMICluster{ObjectMeta: r.meta("prod"), Spec: infrav1.OpenCHAMIClusterSpec{ConnectionRef: shared.LocalReference{Name: "site"}}}
	r.cluster = &clusterv1.Cluster{ObjectMeta: r.meta("prod"), Spec: clusterv1.ClusterSpec{InfrastructureRef: refTo(clusterKind, "prod")}}
	for _, change := range adjust {
		change(r)
	}
	r.grantRole()
	r.create(r.cluster, r.infra, r.conn,
		&corev1.Secret{ObjectMeta: r.meta("token"), StringData: map[string]string{"token": s.Token()}},
		&corev1.Secret{ObjectMeta: r.meta("join"), StringData: map[string]string{"value": joinData}})
	r.patchStatus(r.cluster, `{"initialization":{"infrastructureProvisioned":true}}`)
	r.start()
	t.Cleanup(func() {
		r.stop()
		r.Expect(r.logged()).NotTo(Or(ContainSubstring(sim.BMCPassword), ContainSubstring(joinToken)))
	})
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
	restConfig.Impersonate.UserName, restConfig.QPS = "manager", -1
	mgr, err := ctrl.NewManager(restConfig, ctrl.Options{
		Scheme:     env.Scheme,
		Logger:     funcr.New(func(_, line string) { r.record(line) }, funcr.Options{Verbosity: 4}),
		Metrics:    metricsserver.Options{BindAddress: "0"},
		Cache:      cache.Options{DefaultNamespaces: map[string]cache.Config{r.namespace: {}}},
		Controller: config.Controller{UsePriorityQueue: new(false), SkipNameValidation: new(true)},
	})
	r.Expect(err).NotTo(HaveOccurred())
	ctx, cancel := context.WithCancel(context.Background())
	r.t.Cleanup(cancel)
	r.Expect(Setup(ctx, mgr, provider.Options{Concurrency: r.workers}, r.timing)).To(Succeed())
	stopped := make(chan error, 1)
	go func() { stopped <- mgr.Start(ctx) }()
	r.stop = sync.OnceFunc(func() {
		cancel()
		if err := <-stopped; err != nil {
			r.t.Errorf("the manager failed: %v", err)
		}
	})
}

// record keeps what must hold no secret: the manager's log, and each condition that a test has seen.
func (r *rig) record(line string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.log.WriteString(line + "\n")
}

func (r *rig) logged() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.log.String()
}

func (r *rig) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: r.namespace, Name: name, Labels: map[string]string{clusterv1.ClusterNameLabel: "prod"}}
}

func refTo(kind, name string) clusterv1.ContractVersionedObjectReference {
	return clusterv1.ContractVersionedObjectReference{APIGroup: infrav1.GroupVersion.Group, Kind: kind, Name: name}
}

type machineOption = func(*infrav1.OpenCHAMIMachine, *clusterv1.Machine)

func (r *rig) addMachine(name string, adjust ...machineOption) *infrav1.OpenCHAMIMachine {
	machine := &clusterv1.Machine{ObjectMeta: r.meta(name), Spec: clusterv1.MachineSpec{
		ClusterName: "prod", InfrastructureRef: refTo("OpenCHAMIMachine", name), Bootstrap: clusterv1.Bootstrap{DataSecretName: new("join")},
	}}
	machine.Finalizers = []string{clusterv1.MachineFinalizer}
	m := &infrav1.OpenCHAMIMachine{ObjectMeta: r.meta(name)}
	m.Spec.NodeSelector.Groups = []infrav1.OpenCHAMIGroupLabel{sim.ComputeGroup}
	m.Spec.Boot.Talos = &infrav1.TalosImage{FactoryURL: "http://mirror.invalid", Version: "v1.12.6"}
	for _, change := range adjust {
		change(m, machine)
	}
	r.create(machine)
	m.OwnerReferences = []metav1.OwnerReference{{APIVersion: clusterv1.GroupVersion.String(), Kind: "Machine", Name: name, UID: machine.UID}}
	r.create(m)
	return m
}

func (r *rig) startedMachine(name string, adjust ...machineOption) *infrav1.OpenCHAMIMachine {
	r.t.Helper()
	m := r.addMachine(name, adjust...)
	r.await(m, "True NodeStarted")
	return m
}

func (r *rig) joinedMachine(name string) *infrav1.OpenCHAMIMachine {
	r.t.Helper()
	m := r.startedMachine(name)
	r.join(m)
	return m
}

func (r *rig) ownerOf(m *infrav1.OpenCHAMIMachine) *clusterv1.Machine {
	return &clusterv1.Machine{ObjectMeta: r.meta(m.Name)}
}

func (r *rig) join(m *infrav1.OpenCHAMIMachine) {
	r.t.Helper()
	r.patchStatus(r.ownerOf(m), `{"nodeRef":{"name":"nid-`+m.Name+`"}}`)
	r.await(m, "True NodeJoined")
}

// retire deletes the machine as core does once the control plane has given its word on the disks.
func (r *rig) retire(m *infrav1.OpenCHAMIMachine, disks infrav1.DiskState) {
	r.t.Helper()
	r.annotate(r.ownerOf(m), infrav1.DisksAnnotation, string(disks))
	r.delete(r.ownerOf(m), m)
}

func (r *rig) remove(m *infrav1.OpenCHAMIMachine) {
	r.t.Helper()
	r.retire(m, infrav1.DisksWiped)
	r.awaitRemoval(m)
}

func nodeOf(m *infrav1.OpenCHAMIMachine) string { return string(m.Spec.Allocation.Xname) }
