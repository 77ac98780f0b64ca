package teardown

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/internal/kube"
	"github.com/omnebula/omnebula/internal/statedir"
	"github.com/omnebula/omnebula/internal/testenv"
)

var env *testenv.Environment

func TestMain(m *testing.M) {
	os.Exit(testenv.Run(m, &env, controlplanev1.AddToScheme, addonsv1.AddToScheme))
}

// rig is a Cluster that no controller sees to.
type rig struct {
	Gomega
	Options
	object    *clusterv1.Cluster
	forgotten bool
}

func newRig(t *testing.T) *rig {
	r := &rig{Gomega: NewWithT(t), object: &clusterv1.Cluster{ObjectMeta: metav1.ObjectMeta{Namespace: env.Namespace(t), Name: "prod"}}}
	r.object.Spec.Paused = new(false)
	r.Expect(env.Client.Create(t.Context(), r.object)).To(Succeed())
	ignore := func(string) {}
	r.Options = Options{
		Cluster: client.ObjectKeyFromObject(r.object), Target: kube.Target{Kubeconfig: env.Cluster.KubeconfigPath()},
		Folder: statedir.Folder(t.TempDir()), Step: ignore, Waiting: ignore, Note: ignore,
		ForgetCluster: func(statedir.Folder) error {
			r.forgotten = true
			return nil
		},
	}
	return r
}

func (r *rig) prepare(ctx context.Context) *Deletion {
	d, err := Prepare(ctx, r.Options)
	r.Expect(err).NotTo(HaveOccurred())
	return d
}

func TestDeletionEndsOnlyWithTheLastObjectThatCleansUp(t *testing.T) {
	r := newRig(t)
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	part := &clusterv1.MachineHealthCheck{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: r.Cluster.Namespace, Name: "slow", Finalizers: []string{"example.com/clean-up"},
			OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(r.object, clusterv1.GroupVersion.WithKind("Cluster"))},
		},
		Spec: clusterv1.MachineHealthCheckSpec{ClusterName: "prod", Selector: metav1.LabelSelector{MatchLabels: map[string]string{"a": "b"}}},
	}
	r.Expect(env.Client.Create(ctx, part)).To(Succeed())
	var waits []string
	r.Waiting = func(what string) {
		waits = append(waits, what)
		r.Expect(env.Client.Patch(ctx, part, client.RawPatch(types.MergePatchType, []byte(`{"metadata": {"finalizers": null}}`)))).To(Succeed())
	}

	r.Expect(r.prepare(ctx).Run(ctx)).To(Succeed())
	r.Expect(waits).To(ConsistOf("MachineHealthCheck slow to go"))
	r.Expect(Prepare(ctx, r.Options)).Error().To(MatchError(ErrNotFound))
	r.Expect(r.forgotten).To(BeFalse(), "nothing in the folder led to this cluster")
}

func TestAMistypedNameIsAnsweredWithTheValidOnes(t *testing.T) {
	r := newRig(t)
	r.Cluster.Name = "prdo"
	r.Expect(Prepare(t.Context(), r.Options)).Error().To(And(MatchError(ErrNotFound), MatchError(HaveSuffix("; choose from prod"))))
	r.Cluster.Namespace = env.Namespace(t)
	r.Expect(Prepare(t.Context(), r.Options)).Error().To(MatchError(HaveSuffix("; there are none")))
}

func TestAddonsAreNamedAndNotAwaited(t *testing.T) {
	r := newRig(t)
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	for name, planNamespace := range map[string]string{"db": r.Cluster.Namespace, "on-a-namesake": "elsewhere"} {
		instance := &addonsv1.ServiceInstance{
			ObjectMeta: metav1.ObjectMeta{
				Namespace: r.Cluster.Namespace, Name: name, Finalizers: []string{addonsv1.ServiceInstanceFinalizer},
				OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(r.object, clusterv1.GroupVersion.WithKind("Cluster"))},
			},
			Spec: addonsv1.ServiceInstanceSpec{Plan: addonsv1.OfferingReference{Namespace: planNamespace, Offering: "postgres"}},
		}
		r.Expect(env.Client.Create(ctx, instance)).To(Succeed())
		instance.Status.ClusterName = r.Cluster.Name
		r.Expect(env.Client.Status().Update(ctx, instance)).To(Succeed())
	}
	d := r.prepare(ctx)
	r.Expect(d.Description).To(ContainElement(HaveSuffix("ServiceInstances on it: " + r.Cluster.Namespace + "/db.")))
	r.Expect(d.Run(ctx)).To(Succeed())
}

func TestTheSavedKubeconfigFindsTheCluster(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	t.Setenv("KUBECONFIG", filepath.Join(t.TempDir(), "absent"))
	r.SavedKubeconfig, r.Target = r.Target.Kubeconfig, kube.Target{}
	r.Expect(r.prepare(ctx).Run(ctx)).To(Succeed())
	r.Expect(r.forgotten).To(BeTrue())
}

func TestKubectlsClusterNeverStandsInForOneThatDoesNotAnswer(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	t.Setenv("KUBECONFIG", r.Target.Kubeconfig)
	r.SavedKubeconfig = filepath.Join(t.TempDir(), "kubeconfig")
	r.Expect(os.WriteFile(r.SavedKubeconfig, []byte("clusters: broken"), 0o600)).To(Succeed())
	r.Expect(r.prepare(ctx).journal.UID).To(Equal(r.object.UID), "the user has chosen")

	r.Target = kube.Target{}
	r.Expect(Prepare(ctx, r.Options)).Error().To(MatchError(ContainSubstring("does not answer")))
}

func TestAClusterThatChangedDuringTheQuestionStays(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	d := r.prepare(ctx)
	r.object.Labels = map[string]string{controlplanev1.ProtectedLabel: "true"}
	r.Expect(env.Client.Update(ctx, r.object)).To(Succeed())
	r.Expect(d.Run(ctx)).To(MatchError(ContainSubstring("is protected")))

	r.Expect(env.Client.Delete(ctx, r.object)).To(Succeed())
	r.object.Labels, r.object.ResourceVersion = nil, ""
	r.Expect(env.Client.Create(ctx, r.object)).To(Succeed())
	r.Expect(d.Run(ctx)).To(MatchError(errChanged))
	r.Expect(env.Client.Get(ctx, r.Cluster, r.object)).To(Succeed())
}

func TestCarryingOn(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	reach := func(s stage) {
		r.Expect(journalFormat.Write(r.Folder.Path(journalFile), journal{Stage: s, UID: "another", Own: true})).To(Succeed())
	}

	reach(moving)
	r.Expect(r.prepare(ctx).journal).To(Equal(journal{UID: r.object.UID}), "a move that never began counts for nothing")

	reach(deleting)
	r.Expect(Prepare(ctx, r.Options)).Error().To(MatchError(ContainSubstring("though it held the cluster's objects")))
	r.Expect(Abort(ctx, r.Options)).To(MatchError(ErrTooLate))

	reach(gone)
	r.Target.Kubeconfig = filepath.Join(t.TempDir(), "absent")
	r.Expect(r.prepare(ctx).Run(ctx)).To(Succeed())
	r.Expect(r.forgotten).To(BeTrue())
	r.Expect(os.ReadDir(string(r.Folder))).To(BeEmpty())
}
