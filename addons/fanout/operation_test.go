package fanout

import (
	"context"
	"os"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/internal/addonref"
	"github.com/omnebula/omnebula/internal/progress"
	"github.com/omnebula/omnebula/internal/provider"
	"github.com/omnebula/omnebula/internal/testenv"
	"github.com/omnebula/omnebula/internal/workload"
	"github.com/omnebula/omnebula/internal/workload/workloadtest"
)

var env *testenv.Environment

func TestMain(m *testing.M) { os.Exit(testenv.Run(m, &env, addonsv1.AddToScheme)) }

// carrier is any kind that is delivered. The Secret sync's own tests cover picking, pausing and deleting.
type carrier = addonsv1.ClusterSecretSync

// script is a driver whose Apply a test writes.
type script func(context.Context, *Job) error

func (script) Sources(*carrier) []addonref.Source                { return nil }
func (script) Remove(context.Context, *carrier, *Job) error      { return nil }
func (script) Timeout(*carrier) time.Duration                    { return time.Hour }
func (s script) Prepare(context.Context, *carrier) (Work, error) { return Work{Apply: s}, nil }

var installing = progress.Waitf("Installing", "installing")

// deliverWith makes a Cluster and an object for it, and returns a function that reads the object.
func deliverWith(t *testing.T, apply script) (*WithT, *clusterv1.Cluster, func() (*carrier, error)) {
	return deliverBy(t, apply)
}

func deliverBy(t *testing.T, driver Driver[*carrier]) (*WithT, *clusterv1.Cluster, func() (*carrier, error)) {
	t.Parallel()
	g, namespace := NewWithT(t), env.Namespace(t)
	g.SetDefaultEventuallyTimeout(2 * time.Minute)
	g.SetDefaultEventuallyPollingInterval(50 * time.Millisecond)
	cluster := workloadtest.Start(t, env.Cluster, "workload").AddCluster(t, env.Client, namespace, "c", nil)
	obj := &carrier{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "o"}}
	obj.Spec.ClusterRef.Name, obj.Spec.SourceSecretRef.Name, obj.Spec.TargetSecretRef = "c", "s", addonsv1.SecretCopy{Name: "s", Namespace: "n"}
	g.Expect(env.Client.Create(t.Context(), obj)).To(Succeed())
	env.StartManager(t, func(ctx context.Context, mgr ctrl.Manager) error {
		pool, err := workload.NewPool(mgr)
		if err != nil {
			return err
		}
		return Setup(ctx, mgr, Kind[*carrier]{
			New: func() *carrier { return &carrier{} }, NewList: func() client.ObjectList { return &addonsv1.ClusterSecretSyncList{} }, Driver: driver,
		}, pool, provider.Options{})
	}, namespace)
	return g, cluster, func() (*carrier, error) {
		fresh := &carrier{}
		return fresh, env.Client.Get(t.Context(), client.ObjectKeyFromObject(obj), fresh)
	}
}

func hasEntry(reason string) OmegaMatcher {
	return HaveField("Status.Clusters", ConsistOf(And(HaveField("Reason", reason), HaveField("Ready", reason == ""))))
}

func blocksMove() OmegaMatcher { return HaveField("Annotations", HaveKey(blockMoveAnnotation)) }

func patch(t *testing.T, g Gomega, obj client.Object, merge string) {
	g.Expect(env.Client.Patch(t.Context(), obj, client.RawPatch(types.MergePatchType, []byte(merge)))).To(Succeed())
}

func pauseCluster(t *testing.T, g Gomega, cluster *clusterv1.Cluster) {
	patch(t, g, cluster, `{"spec":{"paused":true}}`)
}

func await(ctx context.Context, signal <-chan struct{}) {
	select {
	case <-signal:
	case <-ctx.Done():
	}
}

func TestAnOperationBlocksAMoveUntilItEndsEvenWhilePaused(t *testing.T) {
	begun, finish := make(chan error, 1), make(chan struct{})
	g, cluster, read := deliverWith(t, func(ctx context.Context, job *Job) error {
		begun <- job.Announce(ctx, installing)
		await(ctx, finish)
		return nil
	})
	g.Eventually(begun).Should(Receive(BeNil()))
	g.Eventually(read).Should(And(hasEntry("Installing"), blocksMove()))
	pauseCluster(t, g, cluster)
	g.Eventually(read).Should(HaveField("Status.Conditions", ContainElement(HaveField("Reason", clusterv1.PausedReason))))
	g.Expect(read()).To(blocksMove())
	close(finish)
	g.Eventually(read).ShouldNot(blocksMove())
}

func TestNoOperationBeginsAfterAPause(t *testing.T) {
	begun, proceed, answer := make(chan struct{}), make(chan struct{}), make(chan error, 1)
	g, cluster, read := deliverWith(t, func(ctx context.Context, job *Job) error {
		close(begun)
		await(ctx, proceed)
		err := job.Announce(ctx, installing)
		answer <- err
		return err
	})
	g.Eventually(begun).Should(BeClosed())
	pauseCluster(t, g, cluster)
	close(proceed)
	g.Eventually(answer).Should(Receive(MatchError("Cluster c is paused")))
	g.Eventually(read).ShouldNot(blocksMove())
}

func TestDeletingTheClusterEndsItsOperation(t *testing.T) {
	g, cluster, read := deliverWith(t, func(ctx context.Context, job *Job) error {
		if err := job.Announce(ctx, installing); err != nil {
			return err
		}
		<-ctx.Done()
		return ctx.Err()
	})
	g.Eventually(read).Should(blocksMove())
	g.Expect(env.Client.Delete(t.Context(), cluster)).To(Succeed())
	g.Eventually(read).Should(And(hasEntry(addonsv1.ClusterNotFoundReason), Not(blocksMove())))
}

func TestAPanicIsAFailureThatIsRetried(t *testing.T) {
	mended := make(chan struct{})
	g, _, read := deliverWith(t, func(_ context.Context, job *Job) error {
		select {
		case <-mended:
			job.Release.Revision = 3
			return nil
		default:
			panic("bad chart")
		}
	})
	g.Eventually(read).Should(hasEntry(addonsv1.FailedReason))
	close(mended)
	g.Eventually(read).Should(And(hasEntry(""), HaveField("Status.Clusters", ConsistOf(HaveField("Release.Revision", int32(3))))))
}
