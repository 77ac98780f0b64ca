package fanout

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
)

// remover is a driver whose Remove a test writes too.
type remover struct {
	script
	remove func(context.Context, *carrier, *Job) error
}

func (r remover) Remove(ctx context.Context, obj *carrier, job *Job) error {
	return r.remove(ctx, obj, job)
}

func succeed(context.Context, *Job) error { return nil }

// once returns the object when it first matches.
func once(g Gomega, read func() (*carrier, error), matcher OmegaMatcher) (obj *carrier) {
	g.Eventually(func() (_ *carrier, err error) {
		obj, err = read()
		return obj, err
	}).Should(matcher)
	return obj
}

func TestARemovalIsCalledOffIfTheClusterIsPickedAgain(t *testing.T) {
	begun, proceed, answer := make(chan struct{}, 1), make(chan struct{}), make(chan error, 1)
	g, cluster, read := deliverBy(t, remover{succeed, func(ctx context.Context, _ *carrier, job *Job) error {
		begun <- struct{}{}
		await(ctx, proceed)
		err := job.Announce(ctx, installing)
		answer <- err
		return err
	}})
	patch(t, g, once(g, read, hasEntry("")), `{"spec":{"clusterRef":null,"clusterSelector":{"matchLabels":{"tier":"prod"}}}}`)
	g.Eventually(begun).Should(Receive())
	patch(t, g, cluster, `{"metadata":{"labels":{"tier":"prod"}}}`)
	close(proceed)
	var refusal error
	g.Eventually(answer).Should(Receive(&refusal))
	g.Expect(refusal).To(MatchError(ContainSubstring("has changed")))
	g.Eventually(read).Should(And(hasEntry(""), Not(blocksMove())))
}

func TestAQueuedRemovalFollowsTheLatestPolicy(t *testing.T) {
	occupy, occupied, vacate := make(chan struct{}), make(chan struct{}, checksPerCluster), make(chan struct{})
	policies := make(chan addonsv1.DeletionPolicy, 2)
	g, _, read := deliverBy(t, remover{
		script: func(ctx context.Context, _ *Job) error {
			select {
			case <-occupy:
				occupied <- struct{}{}
				await(ctx, vacate)
			default:
			}
			return nil
		},
		remove: func(_ context.Context, obj *carrier, _ *Job) error {
			policies <- obj.Spec.DeletionPolicy
			return nil
		},
	})
	obj := once(g, read, hasEntry(""))
	close(occupy)
	for i := range checksPerCluster {
		other := &carrier{ObjectMeta: metav1.ObjectMeta{Namespace: obj.Namespace, Name: fmt.Sprint("other-", i)}, Spec: obj.Spec}
		g.Expect(env.Client.Create(t.Context(), other)).To(Succeed())
		g.Eventually(occupied).Should(Receive())
	}
	g.Expect(env.Client.Delete(t.Context(), obj)).To(Succeed())
	patch(t, g, once(g, read, hasEntry(addonsv1.RemovingReason)), `{"spec":{"deletionPolicy":"Orphan"}}`)
	close(vacate)
	var first addonsv1.DeletionPolicy
	g.Eventually(policies).Should(Receive(&first))
	g.Expect(first).To(Equal(addonsv1.DeletionPolicyOrphan))
}

func TestARemovalThatFailsNamesTheWayOut(t *testing.T) {
	g, _, read := deliverBy(t, remover{succeed, func(context.Context, *carrier, *Job) error { return errors.New("forbidden") }})
	g.Expect(env.Client.Delete(t.Context(), once(g, read, hasEntry("")))).To(Succeed())
	g.Expect(once(g, read, hasEntry(addonsv1.FailedReason)).Status.Clusters[0].Message).
		To(Equal("forbidden; to leave the cluster as it is, set deletionPolicy to Orphan"))
}

func TestAnOrphaningOutlastsAFailedCallButNotALastingFailure(t *testing.T) {
	for failures, calls := range map[int32]int32{1: 2, 100: 1 + orphanRetries} {
		t.Run(fmt.Sprint(failures), func(t *testing.T) {
			var made atomic.Int32
			g, _, read := deliverBy(t, remover{succeed, func(context.Context, *carrier, *Job) error {
				if made.Add(1) <= failures {
					return errors.New("the connection was cut")
				}
				return nil
			}})
			obj := once(g, read, hasEntry(""))
			patch(t, g, obj, `{"spec":{"deletionPolicy":"Orphan"}}`)
			g.Expect(env.Client.Delete(t.Context(), obj)).To(Succeed())
			g.Eventually(func() error { _, err := read(); return err }).Should(Satisfy(apierrors.IsNotFound))
			g.Expect(made.Load()).To(BeNumerically(">=", calls))
		})
	}
}

func TestAnObjectThatOthersHoldBlocksNoMove(t *testing.T) {
	finish := make(chan struct{})
	g, cluster, read := deliverWith(t, func(ctx context.Context, job *Job) error {
		err := job.Announce(ctx, installing)
		await(t.Context(), finish)
		return err
	})
	obj := once(g, read, blocksMove())
	patch(t, g, obj, fmt.Sprintf(`{"metadata":{"finalizers":[%q,"example.com/hold"]}}`, addonsv1.DeliveryFinalizer))
	g.Expect(env.Client.Delete(t.Context(), obj)).To(Succeed())
	g.Expect(env.Client.Delete(t.Context(), cluster)).To(Succeed())
	g.Eventually(read).Should(HaveField("Finalizers", ConsistOf("example.com/hold")))
	close(finish)
	g.Eventually(read).ShouldNot(blocksMove())
}

func TestAClusterThatIsGoneHasNoRelease(t *testing.T) {
	g, cluster, read := deliverWith(t, func(_ context.Context, job *Job) error {
		job.Release.Revision = 3
		return nil
	})
	g.Eventually(read).Should(hasEntry(""))
	g.Expect(env.Client.Delete(t.Context(), cluster)).To(Succeed())
	g.Expect(once(g, read, hasEntry(addonsv1.ClusterNotFoundReason)).Status.Clusters[0].Release).To(BeZero())
}
