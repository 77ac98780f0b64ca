package progress_test

import (
	"os"
	"testing"

	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/omnebula/omnebula/internal/progress"
	"github.com/omnebula/omnebula/internal/testenv"
)

var env *testenv.Environment

func TestMain(m *testing.M) { os.Exit(testenv.Run(m, &env)) }

const ours, theirs = "example.com/ours", "example.com/theirs"

func stored(t *testing.T) *clusterv1.Cluster {
	t.Helper()
	cluster := &clusterv1.Cluster{
		ObjectMeta: metav1.ObjectMeta{Namespace: env.Namespace(t), Name: "a", Finalizers: []string{ours}},
		Spec:       clusterv1.ClusterSpec{Paused: new(true)},
	}
	NewWithT(t).Expect(env.Client.Create(t.Context(), cluster)).To(Succeed())
	return cluster
}

func provisioned(before *clusterv1.Cluster) *clusterv1.Cluster {
	after := before.DeepCopy()
	after.Status.Phase = string(clusterv1.ClusterPhaseProvisioned)
	progress.Report(after, "Done", "Done", nil)
	return after
}

func TestAConditionIsNeverSeenAheadOfItsFields(t *testing.T) {
	g, before := NewWithT(t), stored(t)
	from := &client.ListOptions{Namespace: before.Namespace, Raw: &metav1.ListOptions{ResourceVersion: before.ResourceVersion}}
	watch, err := env.Client.Watch(t.Context(), &clusterv1.ClusterList{}, from)
	g.Expect(err).NotTo(HaveOccurred())
	defer watch.Stop()

	g.Expect(progress.Save(t.Context(), env.Client, before, provisioned(before))).To(Succeed())
	g.Expect((<-watch.ResultChan()).Object).To(And(HaveField("Status.Phase", "Provisioned"), HaveField("Status.Conditions", HaveLen(1))))
}

func TestAStalePassKeepsWhatOthersWrote(t *testing.T) {
	g, before := NewWithT(t), stored(t)
	latest := before.DeepCopy()
	progress.Report(latest, "Other", "Other", nil)
	latest.Annotations = map[string]string{theirs: ""}
	g.Expect(progress.Save(t.Context(), env.Client, before, latest)).To(Succeed())

	after := provisioned(before)
	after.Annotations, after.Finalizers = map[string]string{ours: ""}, nil
	g.Expect(progress.Save(t.Context(), env.Client, before, after)).To(Succeed())

	got := &clusterv1.Cluster{}
	g.Expect(env.Client.Get(t.Context(), client.ObjectKeyFromObject(before), got)).To(Succeed())
	g.Expect(conditions.IsTrue(got, "Other") && conditions.IsTrue(got, "Done")).To(BeTrue(), "%v", got.Status.Conditions)
	g.Expect(got).To(And(HaveField("Status.Phase", "Provisioned"), HaveField("Annotations", HaveLen(2)), HaveField("Finalizers", BeEmpty())))
}

func TestAStalePassDropsNoFinalizerOfAnother(t *testing.T) {
	g, before := NewWithT(t), stored(t)
	latest := before.DeepCopy()
	latest.Finalizers = []string{ours, theirs}
	g.Expect(env.Client.Update(t.Context(), latest)).To(Succeed())

	after := provisioned(before)
	after.Finalizers = nil
	g.Expect(progress.Save(t.Context(), env.Client, before, after)).To(MatchError(apierrors.IsConflict, "a conflict"))
	g.Expect(env.Client.Get(t.Context(), client.ObjectKeyFromObject(before), latest)).To(Succeed())
	g.Expect(latest.Finalizers).To(ConsistOf(ours, theirs))
}

func TestAnObjectThatIsGoneIsNoFailure(t *testing.T) {
	before := &clusterv1.Cluster{ObjectMeta: metav1.ObjectMeta{Namespace: env.Namespace(t), Name: "gone", ResourceVersion: "1"}}
	NewWithT(t).Expect(progress.Save(t.Context(), env.Client, before, provisioned(before))).To(Succeed())
}

func TestALockedSaveWritesOnlyANewStatusOfACurrentObject(t *testing.T) {
	g, current := NewWithT(t), stored(t)
	stale := current.DeepCopy()
	setPhase := func(cluster *clusterv1.Cluster, phase string) error {
		found := cluster.Status.DeepCopy()
		cluster.Status.Phase = phase
		return progress.SaveLocked(t.Context(), env.Client, cluster, &cluster.Status, found)
	}

	g.Expect(setPhase(current, "Provisioned")).To(Succeed())
	g.Expect(setPhase(stale, stale.Status.Phase)).To(Succeed(), "without a change there is no write to refuse")
	g.Expect(setPhase(stale, "Pending")).To(MatchError(apierrors.IsConflict, "IsConflict"))
	g.Expect(env.Client.Get(t.Context(), client.ObjectKeyFromObject(stale), stale)).To(Succeed())
	g.Expect(stale.Status.Phase).To(Equal("Provisioned"))

	stale.Name = "gone"
	g.Expect(setPhase(stale, "Pending")).To(Succeed())
}
