package serviceinstance

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/omnebula/omnebula/addons/helmrelease"
	"github.com/omnebula/omnebula/addons/serviceplan"
	"github.com/omnebula/omnebula/addons/servicerecord"
	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/internal/chart/charttest"
	"github.com/omnebula/omnebula/internal/provider"
	"github.com/omnebula/omnebula/internal/testenv"
	"github.com/omnebula/omnebula/internal/testoperator"
	"github.com/omnebula/omnebula/internal/workload"
	"github.com/omnebula/omnebula/internal/workload/workloadtest"
)

var (
	env      *testenv.Environment
	operator sync.Once
)

func TestMain(m *testing.M) { os.Exit(testenv.Run(m, &env, addonsv1.AddToScheme)) }

type (
	instance = addonsv1.ServiceInstance
	plan     = addonsv1.ServicePlan
)

// rig is an author's namespace with the Cluster "east", a tenant's namespace, a chart repository and a manager.
// All rigs share one workload API server, on which the test operator runs.
type rig struct {
	*WithT
	t              *testing.T
	ctx            context.Context
	author, tenant string
	east           *workloadtest.Server
	cluster        *clusterv1.Cluster
	repository     *charttest.Repository
	stop           func()
	// around, if set before start, stands between the instance controller and the management cluster.
	around func(client.Client) client.Client
}

func newRig(t *testing.T, prepare ...func(*rig)) *rig {
	t.Parallel()
	r := &rig{WithT: NewWithT(t), t: t, ctx: t.Context(), author: env.Namespace(t), tenant: env.Namespace(t)}
	r.SetDefaultEventuallyTimeout(4 * time.Minute)
	r.SetDefaultEventuallyPollingInterval(100 * time.Millisecond)
	r.repository = charttest.NewHTTP(t, charttest.Options{})
	r.east = workloadtest.Start(t, env.Cluster, "east")
	operator.Do(func() {
		go func() {
			if err := testoperator.Run(context.Background(), r.east.Config); err != nil {
				panic(err)
			}
		}()
	})
	r.cluster = r.east.AddCluster(t, env.Client, r.author, "east", nil)
	for _, step := range prepare {
		step(r)
	}
	r.start()
	return r
}

func (r *rig) start() {
	r.stop = env.StartManager(r.t, func(ctx context.Context, mgr ctrl.Manager) error {
		pool, err := workload.NewPool(mgr)
		if err != nil {
			return err
		}
		options := provider.Options{Concurrency: 4}
		instances := newReconciler(mgr, pool, options)
		instances.pace = pace{unsettled: 300 * time.Millisecond, settled: time.Second}
		if r.around != nil {
			instances.client = r.around(instances.client)
		}
		return errors.Join(instances.setup(ctx, mgr), serviceplan.Setup(ctx, mgr, options), helmrelease.Setup(ctx, mgr, pool, options))
	}, r.author, r.tenant)
}

// draft returns a version of the test operator's plan that has not been published.
func (r *rig) draft(version, operatorVersion string) *plan {
	chart := r.repository.Publish(r.t, charttest.Chart{Name: testoperator.ChartName, Version: operatorVersion, Files: testoperator.ChartFiles(operatorVersion)})
	draft := testoperator.Plan(r.author, version, chart)
	configuration(draft).HelmChartDependencies[0].Namespace = r.author
	return draft
}

func configuration(p *plan) *addonsv1.OperatorCRDConfiguration {
	return p.Spec.Services[0].OperatorCRDConfiguration
}

// publish makes a version with the operator's chart 1.0.0. Version "1" is preferred.
func (r *rig) publish(version string, edits ...func(*plan)) *plan {
	p := r.draft(version, "1.0.0")
	if version == "1" {
		p.Spec.Lifecycle = addonsv1.PlanPreferred
	}
	for _, edit := range edits {
		edit(p)
	}
	return create(r, p)
}

func (r *rig) order(name string, edits ...func(*instance)) *instance {
	i := &instance{ObjectMeta: metav1.ObjectMeta{Namespace: r.tenant, Name: name}}
	i.Spec.Plan = addonsv1.OfferingReference{Namespace: r.author, Offering: testoperator.Offering}
	for _, edit := range edits {
		edit(i)
	}
	return create(r, i)
}

func onVersion(version string) func(*instance) {
	return func(i *instance) { i.Spec.Plan.Version = version }
}

func with[T any](key string, value T) func(*instance) {
	return func(i *instance) {
		if i.Spec.Parameters == nil {
			i.Spec.Parameters = map[string]apiextensionsv1.JSON{}
		}
		i.Spec.Parameters[key] = asJSON(value)
	}
}

func asJSON[T any](value T) apiextensionsv1.JSON {
	raw, _ := json.Marshal(value)
	return apiextensionsv1.JSON{Raw: raw}
}

func create[O client.Object](r *rig, obj O) O {
	r.t.Helper()
	r.Expect(env.Client.Create(r.ctx, obj)).To(Succeed())
	return obj
}

func (r *rig) edit(i *instance, edits ...func(*instance)) {
	r.t.Helper()
	before := i.DeepCopy()
	for _, edit := range edits {
		edit(i)
	}
	r.Expect(env.Client.Patch(r.ctx, i, client.MergeFrom(before))).To(Succeed())
}

func (r *rig) patch(c client.Client, obj client.Object, patch string) {
	r.t.Helper()
	r.Expect(c.Patch(r.ctx, obj, client.RawPatch(types.MergePatchType, []byte(patch)))).To(Succeed())
}

func (r *rig) delete(c client.Client, obj client.Object) {
	r.t.Helper()
	r.Expect(c.Delete(r.ctx, obj)).To(Succeed())
}

// await waits for a condition of the current generation to have the reason, and returns its message.
func (r *rig) await(i *instance, conditionType, reason string) (message string) {
	r.t.Helper()
	r.Eventually(func(g Gomega) {
		fresh := &instance{}
		g.Expect(env.Client.Get(r.ctx, client.ObjectKeyFromObject(i), fresh)).To(Succeed())
		*i = *fresh
		condition := conditions.Get(i, conditionType)
		g.Expect(condition).NotTo(BeNil())
		g.Expect(condition.Reason).To(Equal(reason), condition.Message)
		g.Expect(condition.ObservedGeneration).To(Equal(i.Generation))
		message = condition.Message
	}).Should(Succeed())
	return message
}

func (r *rig) reason(i *instance, reason string) string {
	r.t.Helper()
	return r.await(i, clusterv1.ReadyCondition, reason)
}

func (r *rig) ready(i *instance) *instance {
	r.t.Helper()
	r.reason(i, clusterv1.ReadyReason)
	return i
}

func (r *rig) exists(c client.Client, obj client.Object) bool {
	r.t.Helper()
	err := c.Get(r.ctx, client.ObjectKeyFromObject(obj), obj)
	r.Expect(client.IgnoreNotFound(err)).To(Succeed())
	return !apierrors.IsNotFound(err)
}

func (r *rig) gone(c client.Client, obj client.Object) {
	r.t.Helper()
	r.Eventually(func() bool { return r.exists(c, obj) }).Should(BeFalse(), "%s is still there", obj.GetName())
}

func read[O client.Object](r *rig, c client.Client, obj O) O {
	r.t.Helper()
	r.Expect(c.Get(r.ctx, client.ObjectKeyFromObject(obj), obj)).To(Succeed())
	return obj
}

func named(namespace, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name}
}

func databaseOf(i *instance) *unstructured.Unstructured {
	database := testoperator.NewDatabase()
	database.SetNamespace(i.Spec.InstanceID)
	database.SetName(i.Spec.InstanceID)
	return database
}

func namespaceOf(i *instance) *corev1.Namespace {
	return &corev1.Namespace{ObjectMeta: named("", i.Spec.InstanceID)}
}

func recordOf(i *instance) *corev1.Secret {
	key := servicerecord.Key(i)
	return &corev1.Secret{ObjectMeta: named(key.Namespace, key.Name)}
}

func passwordsOf(i *instance) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: named(i.Namespace, i.Name+"-passwords")}
}

func (r *rig) spec(i *instance) map[string]any {
	r.t.Helper()
	return read(r, r.east.Client, databaseOf(i)).Object["spec"].(map[string]any)
}

// password returns the one that the workload cluster has.
func (r *rig) password(i *instance) string {
	r.t.Helper()
	return string(read(r, r.east.Client, &corev1.Secret{ObjectMeta: named(i.Spec.InstanceID, "credentials")}).Data["password"])
}

// finishNamespace plays the namespace controller, which the workload server lacks.
func (r *rig) finishNamespace(i *instance) {
	r.t.Helper()
	namespace := namespaceOf(i)
	r.Eventually(func() *metav1.Time { return read(r, r.east.Client, namespace).DeletionTimestamp }).ShouldNot(BeNil())
	namespace.Spec.Finalizers = nil
	r.Expect(r.east.Client.SubResource("finalize").Update(r.ctx, namespace)).To(Succeed())
}

func (r *rig) events() (reasons []string) {
	list := &eventsv1.EventList{}
	r.Expect(env.Client.List(r.ctx, list, client.InNamespace(r.tenant))).To(Succeed())
	for _, event := range list.Items {
		reasons = append(reasons, event.Reason)
	}
	return reasons
}

func (r *rig) releases() []addonsv1.ClusterHelmRelease {
	list := &addonsv1.ClusterHelmReleaseList{}
	r.Expect(env.Client.List(r.ctx, list, client.InNamespace(r.author))).To(Succeed())
	return list.Items
}
