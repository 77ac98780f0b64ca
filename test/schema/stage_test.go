package schema_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/omnebula/omnebula/internal/provider"
)

const stampStage = "stamp"

var stages = map[string]func(*stage){
	"":         func(*stage) {},
	stampStage: renders(stamped, stamp),

	"omniTemplate":  renders(rendered, omniTemplate),
	"helmOptions":   renders(rendered, helmOptions),
	"nodePool":      renders(rendered, nodePool),
	"offer":         renders(rendered, offer),
	"serviceValues": renders(rendered, serviceValues),

	"omniConnection":       omniConnection,
	"controlPlane":         controlPlane,
	"joinData":             joinData,
	"kubeconfigExport":     kubeconfigExport,
	"openNebulaConnection": openNebulaConnection,
	"openNebulaCluster":    openNebulaCluster,
	"placement":            placement,
	"vm":                   vm,
	"openCHAMIConnection":  openCHAMIConnection,
	"openCHAMICluster":     openCHAMICluster,
	"site":                 site,
	"bareMetal":            bareMetal,
	"helmRelease":          helmRelease,
	"helmNamespace":        helmNamespace,
	"catalog":              catalog,
	"takeover":             renders(rendered, takeover),
	"secretSync":           secretSync,
}

// stage is a namespace in which the effects of one sample can be seen.
type stage struct {
	t         *testing.T
	namespace string
	// addresses puts the stage's own servers into a sample.
	addresses *strings.Replacer
	// surround makes what an object needs, just before it is created.
	surround func(*object)
	// observe returns all that an object has brought about, and nothing that tells it from a twin but its name.
	// It returns an error while the controller is still at work.
	observe func(*object) (string, error)
	effect  string
}

func newStage(t *testing.T, name string) *stage {
	s := &stage{t: t, namespace: env.Namespace(t), addresses: placeholders}
	set, found := stages[name]
	if !found {
		t.Fatalf("there is no stage %q", name)
	}
	set(s)
	return s
}

// run starts real controllers.
func (s *stage) run(setups ...func(context.Context, ctrl.Manager, provider.Options) error) {
	s.effect = acted
	for _, setup := range setups {
		env.StartManager(s.t, func(ctx context.Context, mgr ctrl.Manager) error {
			return setup(ctx, mgr, provider.Options{Concurrency: 2})
		}, s.namespace)
	}
}

func (s *stage) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: s.namespace, Name: name}
}

func (s *stage) create(objects ...client.Object) {
	s.t.Helper()
	for _, obj := range objects {
		must(s.t, env.Client.Create(s.t.Context(), obj))
	}
}

func (s *stage) get(name string, into client.Object) error {
	return env.Client.Get(s.t.Context(), client.ObjectKey{Namespace: s.namespace, Name: name}, into)
}

func (s *stage) secret(name string, data map[string]string) {
	s.create(&corev1.Secret{ObjectMeta: s.meta(name), StringData: data})
}

// cluster makes a Cluster whose infrastructure counts as provisioned.
func (s *stage) cluster(name string, spec clusterv1.ClusterSpec) {
	spec.Paused = new(false) // The schema refuses an empty spec.
	cluster := &clusterv1.Cluster{ObjectMeta: s.meta(name), Spec: spec}
	s.create(cluster)
	setStatus(s.t, cluster, document{"initialization": document{"infrastructureProvisioned": true}})
}

var joinSecret = clusterv1.Bootstrap{DataSecretName: new("join")}

// machineFor plays core: it makes the Machine of an infrastructure machine or a bootstrap configuration.
func (s *stage) machineFor(obj client.Object, kind, cluster, failureDomain string, bootstrap clusterv1.Bootstrap) {
	joinCluster(obj, cluster)
	machine := &clusterv1.Machine{ObjectMeta: s.meta(obj.GetName()), Spec: clusterv1.MachineSpec{
		ClusterName: cluster, FailureDomain: failureDomain, Bootstrap: bootstrap,
		InfrastructureRef: refTo("infrastructure", kind, obj.GetName()),
	}}
	machine.Labels = obj.GetLabels()
	s.create(machine)
	must(s.t, ctrl.SetControllerReference(machine, obj, env.Scheme))
}

func joinCluster(obj client.Object, cluster string) {
	labels := obj.GetLabels()
	if labels == nil {
		labels = map[string]string{}
	}
	labels[clusterv1.ClusterNameLabel] = cluster
	obj.SetLabels(labels)
}

func refTo(group, kind, name string) clusterv1.ContractVersionedObjectReference {
	return clusterv1.ContractVersionedObjectReference{APIGroup: group + ".cluster.x-k8s.io", Kind: kind, Name: name}
}

func as[T any](t *testing.T, obj *object) *T {
	t.Helper()
	typed := new(T)
	must(t, runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, typed))
	return typed
}

// verdict returns the reason and the message of a condition, once that is for the present spec and is true or has
// one of the final reasons. A passing state, which any edit may cause, is no effect.
func (s *stage) verdict(obj *object, conditionType string, final ...string) (string, error) {
	type conditioned struct {
		Status struct {
			Conditions []metav1.Condition `json:"conditions"`
		} `json:"status"`
	}
	c := meta.FindStatusCondition(as[conditioned](s.t, obj).Status.Conditions, conditionType)
	if c == nil || c.ObservedGeneration != obj.GetGeneration() || (c.Status != metav1.ConditionTrue && !slices.Contains(final, c.Reason)) {
		return "", fmt.Errorf("%s is %s at generation %d", conditionType, text(c), obj.GetGeneration())
	}
	if c.Status == metav1.ConditionTrue {
		return c.Reason, nil
	}
	return c.Reason + ": " + c.Message, nil
}
