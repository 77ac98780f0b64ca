package secretsync

import (
	"context"
	"os"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/internal/provider"
	"github.com/omnebula/omnebula/internal/testenv"
	"github.com/omnebula/omnebula/internal/workload"
	"github.com/omnebula/omnebula/internal/workload/workloadtest"
)

var env *testenv.Environment

func TestMain(m *testing.M) { os.Exit(testenv.Run(m, &env, addonsv1.AddToScheme)) }

// rig is a namespace with the Cluster "east", the Secret "source" and a manager. Copies go to a namespace of the same name.
type rig struct {
	*WithT
	t         *testing.T
	namespace string
	east      *workloadtest.Server
	stop      func()
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	r := &rig{WithT: NewWithT(t), t: t, namespace: env.Namespace(t), east: workloadtest.Start(t, env.Cluster, "east")}
	r.SetDefaultEventuallyTimeout(2 * time.Minute)
	r.SetDefaultEventuallyPollingInterval(50 * time.Millisecond)
	r.east.AddCluster(t, env.Client, r.namespace, "east", map[string]string{"tier": "prod"})
	r.create(env.Client, &corev1.Secret{ObjectMeta: r.meta("source"), StringData: map[string]string{"token": "one"}})
	r.start()
	return r
}

func (r *rig) start() {
	r.stop = env.StartManager(r.t, func(ctx context.Context, mgr ctrl.Manager) error {
		pool, err := workload.NewPool(mgr)
		if err != nil {
			return err
		}
		return Setup(ctx, mgr, pool, provider.Options{Concurrency: 1})
	}, r.namespace)
}

func (r *rig) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: r.namespace, Name: name}
}

func (r *rig) secret(name string) *corev1.Secret { return &corev1.Secret{ObjectMeta: r.meta(name)} }

func (r *rig) cluster(name string) *clusterv1.Cluster {
	return &clusterv1.Cluster{ObjectMeta: r.meta(name)}
}

// sync makes a ClusterSecretSync of "source" to "east", whose copy has its own name.
func (r *rig) sync(name string, changes ...func(*addonsv1.ClusterSecretSyncSpec)) *addonsv1.ClusterSecretSync {
	r.t.Helper()
	sync := r.newSync(name, changes...)
	r.create(env.Client, sync)
	return sync
}

func (r *rig) newSync(name string, changes ...func(*addonsv1.ClusterSecretSyncSpec)) *addonsv1.ClusterSecretSync {
	sync := &addonsv1.ClusterSecretSync{ObjectMeta: r.meta(name)}
	sync.Spec.ClusterRef.Name, sync.Spec.SourceSecretRef.Name = "east", "source"
	sync.Spec.TargetSecretRef = addonsv1.SecretCopy{Name: name, Namespace: r.namespace}
	for _, change := range changes {
		change(&sync.Spec)
	}
	return sync
}

func toProd(spec *addonsv1.ClusterSecretSyncSpec) {
	spec.ClusterRef.Name, spec.ClusterSelector = "", &metav1.LabelSelector{MatchLabels: map[string]string{"tier": "prod"}}
}

func often(spec *addonsv1.ClusterSecretSyncSpec) {
	spec.SyncInterval = &metav1.Duration{Duration: time.Second}
}

func (r *rig) create(c client.Client, obj client.Object) {
	r.t.Helper()
	r.Expect(c.Create(r.t.Context(), obj)).To(Succeed())
}

func (r *rig) delete(c client.Client, obj client.Object) {
	r.t.Helper()
	r.Expect(c.Delete(r.t.Context(), obj)).To(Succeed())
}

func (r *rig) patch(c client.Client, obj client.Object, patch string) {
	r.t.Helper()
	r.Expect(c.Patch(r.t.Context(), obj, client.RawPatch(types.MergePatchType, []byte(patch)))).To(Succeed())
}

// awaitReason waits until Ready has the reason for the present generation, and returns its message.
func (r *rig) awaitReason(sync *addonsv1.ClusterSecretSync, reason string) (message string) {
	r.t.Helper()
	r.Eventually(func(g Gomega) {
		fresh := &addonsv1.ClusterSecretSync{}
		g.Expect(env.Client.Get(r.t.Context(), client.ObjectKeyFromObject(sync), fresh)).To(Succeed())
		ready := conditions.Get(fresh, clusterv1.ReadyCondition)
		g.Expect(ready).To(And(Not(BeNil()), HaveField("Reason", reason), HaveField("ObservedGeneration", fresh.Generation)))
		*sync, message = *fresh, ready.Message
	}).Should(Succeed())
	return message
}

func (r *rig) awaitGone(c client.Client, obj client.Object) {
	r.t.Helper()
	r.Eventually(func() error { return c.Get(r.t.Context(), client.ObjectKeyFromObject(obj), obj) }).Should(MatchError(apierrors.IsNotFound, "IsNotFound"))
}

// copyIn returns a function that reads a copy.
func (r *rig) copyIn(server *workloadtest.Server, name string) func() (*corev1.Secret, error) {
	return func() (*corev1.Secret, error) {
		found := r.secret(name)
		if err := server.Client.Get(r.t.Context(), client.ObjectKeyFromObject(found), found); err != nil {
			return nil, err
		}
		return found, nil
	}
}

func holds(token string) OmegaMatcher {
	return HaveField("Data", Equal(map[string][]byte{"token": []byte(token)}))
}
