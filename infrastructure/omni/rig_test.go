package omni

import (
	"context"
	"testing"
	"time"

	"github.com/cosi-project/runtime/pkg/resource"
	"github.com/cosi-project/runtime/pkg/safe"
	. "github.com/onsi/gomega"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/api/shared"
	"github.com/omnebula/omnebula/internal/omnitemplate"
	"github.com/omnebula/omnebula/internal/ownership"
	"github.com/omnebula/omnebula/internal/provider"
	"github.com/omnebula/omnebula/internal/sandbox/guest"
	omnisim "github.com/omnebula/omnebula/internal/sandbox/omni"
	"github.com/omnebula/omnebula/internal/sandbox/omni/omnitest"
)

// rig is a namespace with the Cluster "prod", this package's controllers and an Omni. The test plays the control plane.
type rig struct {
	*WithT
	t            *testing.T
	namespace    string
	omni         *omnisim.Server
	cluster      *clusterv1.Cluster
	controlPlane *controlplanev1.OmniControlPlane
}

func startRig(t *testing.T) *rig {
	r := &rig{WithT: NewWithT(t), t: t, namespace: env.Namespace(t)}
	r.SetDefaultEventuallyTimeout(90 * time.Second)
	r.SetDefaultEventuallyPollingInterval(100 * time.Millisecond)
	r.SetDefaultConsistentlyDuration(time.Second)
	r.SetDefaultConsistentlyPollingInterval(100 * time.Millisecond)
	mgr, err := ctrl.NewManager(env.Config, ctrl.Options{
		Scheme: env.Scheme, Metrics: metricsserver.Options{BindAddress: "0"},
		Cache:      cache.Options{DefaultNamespaces: map[string]cache.Config{r.namespace: {}}},
		Controller: config.Controller{UsePriorityQueue: new(false), SkipNameValidation: new(true), CacheSyncTimeout: time.Minute},
	})
	r.must(err)
	r.must(Setup(mgr, provider.Options{Concurrency: 5}))
	ctx, stop := context.WithCancel(context.Background())
	ended := make(chan error)
	go func() { ended <- mgr.Start(ctx) }()
	t.Cleanup(func() {
		stop()
		r.must(<-ended)
	})
	r.cluster = &clusterv1.Cluster{ObjectMeta: r.meta("prod")}
	r.cluster.Spec.ControlPlaneRef = refTo(controlplanev1.GroupVersion.Group, controlplanev1.OmniControlPlaneKind, "prod")
	r.create(r.cluster)
	return r
}

// connect starts an Omni with the given free hosts, each labelled rack = a, and the control plane's cluster.
func (r *rig) connect(ids ...string) {
	ctx := r.t.Context()
	var err error
	r.omni, err = omnisim.Start(ctx, omnisim.Options{DisconnectAfter: omnisim.Never})
	r.must(err)
	r.t.Cleanup(r.omni.Close)
	fleet, err := guest.Start(ctx, guest.Options{Omni: r.omni, PollInterval: 50 * time.Millisecond, StepDelay: 50 * time.Millisecond})
	r.must(err)
	r.t.Cleanup(fleet.Close)
	userData, err := guest.UserData(ctx, r.omni)
	r.must(err)
	for _, id := range ids {
		r.must(r.omni.LabelMachine(ctx, id, map[string]string{"rack": "a"}))
		fleet.Boot(id, id[:8], userData)
	}

	conn := &controlplanev1.OmniConnection{ObjectMeta: r.meta("omni")}
	conn.Spec.Endpoint, conn.Spec.CA, conn.Spec.SecretRef.Name = r.omni.Endpoint(), string(r.omni.CA()), "omni"
	account := omnitest.Await[*omnires.FeaturesConfig](r.t, r.omni.State(), omnires.FeaturesConfigID).TypedSpec().Value.GetAccount()
	conn.Annotations = map[string]string{shared.InstallationAnnotation: account.GetId()}
	r.controlPlane = &controlplanev1.OmniControlPlane{ObjectMeta: r.meta("prod")}
	spec := &r.controlPlane.Spec
	spec.ConnectionRef.Name, spec.Version, spec.Talos.Version = "omni", "v"+omnitest.KubernetesVersion, "v"+omnitest.TalosVersion
	spec.OwnerID, spec.OmniClusterName = ownership.NewID(), "prod"
	spec.MachineTemplate.Spec.InfrastructureRef = refTo(infrav1.GroupVersion.Group, "OmniMachineTemplate", "hosts")
	r.create(&corev1.Secret{ObjectMeta: r.meta("omni"), StringData: map[string]string{"serviceAccountKey": r.omni.ServiceAccountKey()}}, conn, r.controlPlane)
	r.writeAsControlPlane(omnitest.NewCluster("prod"))
	r.writeAsControlPlane(omnitest.NewPatch("prod", "trust", guest.TrustDocument(r.omni.CA())))
	r.writeAsControlPlane(omnitest.NewWorkers("prod"))
}

func (r *rig) writeAsControlPlane(res resource.Resource) {
	res.Metadata().Labels().Set(omnitemplate.OwnerLabel, ownership.Mark(r.controlPlane, r.controlPlane.Spec.OwnerID))
	r.must(r.omni.State().Create(r.t.Context(), res))
}

// join adds a host to the cluster for a Machine.
func (r *rig) join(id, machine string) *omnires.MachineSetNode {
	node := omnires.NewMachineSetNode(id, omnitest.NewWorkers("prod"))
	node.Metadata().Annotations().Set(omnitemplate.MachineAnnotation, machine)
	r.writeAsControlPlane(node)
	return node
}

func (r *rig) addMachine(name string, spec infrav1.OmniMachineSpec) (*clusterv1.Machine, *infrav1.OmniMachine) {
	machine, m := &clusterv1.Machine{ObjectMeta: r.meta(name)}, &infrav1.OmniMachine{ObjectMeta: r.meta(name), Spec: spec}
	machine.Spec.ClusterName, machine.Spec.Bootstrap.DataSecretName = "prod", new("none")
	machine.Spec.InfrastructureRef = refTo(infrav1.GroupVersion.Group, infrav1.OmniMachineKind, name)
	r.create(machine)
	r.must(controllerutil.SetControllerReference(machine, m, env.Scheme))
	r.create(m)
	return machine, m
}

// reason reads the object afresh, and returns the reason of its Ready condition, or "gone".
func (r *rig) reason(obj interface {
	client.Object
	conditions.Getter
}) string {
	err := env.Client.Get(r.t.Context(), client.ObjectKeyFromObject(obj), obj)
	if r.must(client.IgnoreNotFound(err)); err != nil {
		return "gone"
	}
	return conditions.GetReason(obj, clusterv1.ReadyCondition)
}

func (r *rig) await(m *infrav1.OmniMachine, reason string) {
	r.t.Helper()
	r.Eventually(r.reason).WithArguments(m).Should(Equal(reason))
}

func (r *rig) labelsOf(id string) map[string]string {
	labels, err := safe.StateGetByID[*omnires.MachineLabels](r.t.Context(), r.omni.State(), id)
	r.must(err)
	return labels.Metadata().Labels().Raw()
}

func (r *rig) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: r.namespace, Name: name, Labels: map[string]string{clusterv1.ClusterNameLabel: "prod"}}
}

func refTo(group, kind, name string) clusterv1.ContractVersionedObjectReference {
	return clusterv1.ContractVersionedObjectReference{APIGroup: group, Kind: kind, Name: name}
}

func (r *rig) create(objects ...client.Object) {
	r.t.Helper()
	for _, obj := range objects {
		r.must(env.Client.Create(r.t.Context(), obj))
	}
}

func (r *rig) edit(obj client.Object, change func()) {
	r.t.Helper()
	before := obj.DeepCopyObject().(client.Object)
	change()
	r.must(env.Client.Patch(r.t.Context(), obj, client.MergeFrom(before)))
}

func (r *rig) must(err error) {
	r.t.Helper()
	r.Expect(err).NotTo(HaveOccurred())
}
