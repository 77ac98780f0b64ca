package integration_test

import (
	"fmt"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	bootstrapv1 "github.com/omnebula/omnebula/api/bootstrap/v1alpha1"
	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/sandbox/guest"
	omnisim "github.com/omnebula/omnebula/internal/sandbox/omni"
	"github.com/omnebula/omnebula/internal/sandbox/omni/omnitest"
)

// rigs holds the running tests' rigs by namespace.
var rigs sync.Map

func rigOf(namespace string) *rig {
	stored, _ := rigs.Load(namespace)
	r, _ := stored.(*rig)
	return r
}

// rig is one test's world. Its objects describe the Cluster "prod", and can be changed until apply.
type rig struct {
	*WithT
	t         *testing.T
	namespace string
	omni      *omnisim.Server
	// omniCluster is the cluster's default name in Omni.
	omniCluster string
	fleet       *guest.Fleet
	hardware    *hardware
	writes      *writeLog

	secret       *corev1.Secret
	connection   *controlplanev1.OmniConnection
	cluster      *clusterv1.Cluster
	controlPlane *controlplanev1.OmniControlPlane
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	r := &rig{
		WithT: NewWithT(t), t: t, namespace: env.Namespace(t),
		hardware: &hardware{machines: map[string]guest.Machine{}}, writes: &writeLog{faults: map[string]wireFault{}},
	}
	r.SetDefaultEventuallyTimeout(90 * time.Second)
	r.SetDefaultEventuallyPollingInterval(150 * time.Millisecond)
	r.SetDefaultConsistentlyDuration(time.Second)
	r.SetDefaultConsistentlyPollingInterval(150 * time.Millisecond)
	r.omni, r.omniCluster = r.startOmni(), r.namespace+"_prod"
	var err error
	const brief = 50 * time.Millisecond
	r.fleet, err = guest.Start(t.Context(), guest.Options{Omni: r.omni, Sources: []guest.Source{r.hardware}, PollInterval: brief, StepDelay: brief})
	r.must(err)
	t.Cleanup(r.fleet.Close)
	r.describe()
	rigs.Store(r.namespace, r)
	t.Cleanup(func() {
		rigs.Delete(r.namespace)
		r.retire()
	})
	return r
}

// runningRig has a cluster of one control-plane VM.
func runningRig(t *testing.T) *rig {
	r := newRig(t)
	r.apply()
	r.awaitSettled()
	return r
}

// startOmni returns an Omni for which a silent machine stays connected, until SetDisconnectAfter says otherwise.
func (r *rig) startOmni() *omnisim.Server {
	server, err := omnisim.Start(r.t.Context(), omnisim.Options{DisconnectAfter: omnisim.Never, EtcdAuditAfter: 100 * time.Millisecond})
	r.must(err)
	r.t.Cleanup(server.Close)
	return server
}

func (r *rig) describe() {
	r.secret = &corev1.Secret{ObjectMeta: r.meta("omni"), StringData: map[string]string{"serviceAccountKey": r.omni.ServiceAccountKey() + "\r\n"}}
	r.connection = &controlplanev1.OmniConnection{ObjectMeta: r.meta("omni")}
	r.connection.Spec.Endpoint, r.connection.Spec.CA, r.connection.Spec.SecretRef.Name = r.omni.Endpoint(), string(r.omni.CA()), "omni"
	r.cluster = &clusterv1.Cluster{ObjectMeta: r.meta("prod")}
	r.cluster.Spec.ControlPlaneRef = refTo(controlplanev1.GroupVersion.Group, controlplanev1.OmniControlPlaneKind, "prod")
	r.controlPlane = &controlplanev1.OmniControlPlane{ObjectMeta: r.meta("prod")}
	spec := &r.controlPlane.Spec
	spec.ConnectionRef.Name, spec.Version, spec.Talos.Version = "omni", "v"+omnitest.KubernetesVersion, "v"+omnitest.TalosVersion
	spec.MachineTemplate.Spec.InfrastructureRef = refTo(infrav1.GroupVersion.Group, "TestMachineTemplate", "vm")
}

// apply creates the rig's objects.
func (r *rig) apply() {
	r.t.Helper()
	template := r.object(fmt.Sprintf("{apiVersion: %s, kind: TestMachineTemplate, metadata: {name: vm}, spec: {template: {spec: {disposable: true}}}}", infrav1.GroupVersion))
	r.create(r.secret, r.connection, template, r.cluster, r.controlPlane)
	r.cluster.Status.Initialization.InfrastructureProvisioned = new(true)
	r.must(env.Client.Status().Update(r.t.Context(), r.cluster))
}

// node is a Machine with what belongs to it.
type node struct {
	// id is its ID in Omni.
	id             string
	machine        *clusterv1.Machine
	config         *bootstrapv1.OmniConfig
	infrastructure *TestMachine
}

func (r *rig) nodeNamed(name string) node {
	return node{
		machine: &clusterv1.Machine{ObjectMeta: r.meta(name)}, config: &bootstrapv1.OmniConfig{ObjectMeta: r.meta(name)},
		infrastructure: &TestMachine{ObjectMeta: r.meta(name)},
	}
}

// addWorker creates a worker without waiting for it.
func (r *rig) addWorker(name string, spec testMachineSpec, adjust ...func(node)) node {
	r.t.Helper()
	n := r.nodeNamed(name)
	n.infrastructure.Spec, n.machine.Finalizers = spec, []string{clusterv1.MachineFinalizer}
	n.machine.Spec = clusterv1.MachineSpec{
		ClusterName:       "prod",
		InfrastructureRef: refTo(infrav1.GroupVersion.Group, "TestMachine", name),
		Bootstrap:         clusterv1.Bootstrap{ConfigRef: refTo(bootstrapv1.GroupVersion.Group, bootstrapv1.OmniConfigKind, name)},
	}
	for _, change := range adjust {
		change(n)
	}
	r.create(n.infrastructure, n.config, n.machine)
	n.id = string(n.infrastructure.UID)
	return n
}

func (r *rig) runningWorker(name string, spec testMachineSpec) node {
	r.t.Helper()
	n := r.addWorker(name, spec)
	r.awaitMember(n)
	return n
}

func (r *rig) controlPlaneNodes() (nodes []node) {
	r.t.Helper()
	machines := &clusterv1.MachineList{}
	r.must(env.Client.List(r.t.Context(), machines, client.InNamespace(r.namespace), client.HasLabels{clusterv1.MachineControlPlaneLabel}))
	for _, machine := range machines.Items {
		n := r.nodeNamed(machine.Name)
		r.must(client.IgnoreNotFound(r.refresh(n.infrastructure)))
		n.id, *n.machine = string(n.infrastructure.UID), machine
		nodes = append(nodes, n)
	}
	return nodes
}

func (r *rig) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: r.namespace, Name: name, Labels: map[string]string{clusterv1.ClusterNameLabel: "prod"}}
}

func refTo(group, kind, name string) clusterv1.ContractVersionedObjectReference {
	return clusterv1.ContractVersionedObjectReference{APIGroup: group, Kind: kind, Name: name}
}

func (r *rig) object(manifest string) *unstructured.Unstructured {
	r.t.Helper()
	obj := &unstructured.Unstructured{}
	r.must(yaml.Unmarshal([]byte(manifest), obj))
	obj.SetNamespace(r.namespace)
	return obj
}

func (r *rig) must(err error) {
	r.t.Helper()
	r.Expect(err).NotTo(HaveOccurred())
}

func (r *rig) create(objects ...client.Object) {
	r.t.Helper()
	for _, obj := range objects {
		r.must(env.Client.Create(r.t.Context(), obj))
	}
}

func (r *rig) delete(objects ...client.Object) {
	r.t.Helper()
	for _, obj := range objects {
		r.must(env.Client.Delete(r.t.Context(), obj))
	}
}

// patch applies a merge patch, written as YAML.
func (r *rig) patch(obj client.Object, format string, args ...any) {
	r.t.Helper()
	r.must(env.Client.Patch(r.t.Context(), obj, mergePatch(r.t, fmt.Sprintf(format, args...))))
}

func mergePatch(t *testing.T, text string) client.Patch {
	t.Helper()
	data, err := yaml.YAMLToJSON([]byte(text))
	omnitest.Must(t, err)
	return client.RawPatch(types.MergePatchType, data)
}

func (r *rig) refresh(obj client.Object) error {
	return env.Client.Get(r.t.Context(), client.ObjectKeyFromObject(obj), obj)
}

func (r *rig) setKey(key string) {
	r.t.Helper()
	r.patch(r.secret, "stringData: {serviceAccountKey: %q}", key)
}
