package fanout

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/api/shared"
	"github.com/omnebula/omnebula/internal/progress"
)

// situation is one Cluster, "c", as an object with a selector or a clusterRef meets it.
type situation struct {
	byName, matches, recorded, deleting bool
	absent, paused, movedAway, going    bool
}

func (s situation) plan(g Gomega) []step {
	delivery := addonsv1.Delivery{ClusterSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"picked": "true"}}}
	if s.byName {
		delivery = addonsv1.Delivery{ClusterRef: shared.LocalReference{Name: "c"}}
	}
	cluster := clusterv1.Cluster{ObjectMeta: metav1.ObjectMeta{Name: "c", Labels: map[string]string{"picked": fmt.Sprint(s.matches)}}}
	cluster.Spec.Paused = &s.paused
	if s.movedAway {
		cluster.Annotations = map[string]string{"clusterctl.cluster.x-k8s.io/delete-for-move": ""}
	}
	if s.going {
		cluster.DeletionTimestamp = new(metav1.Now())
	}
	targets, clusters := record{}, []clusterv1.Cluster{{ObjectMeta: metav1.ObjectMeta{Name: "bystander"}}}
	if s.recorded {
		targets["c"] = recorded{}
	}
	if !s.absent {
		clusters = append(clusters, cluster)
	}
	steps, err := plan(delivery, s.deleting, targets, clusters)
	g.Expect(err).NotTo(HaveOccurred())
	return steps
}

func TestPlan(t *testing.T) {
	for name, c := range map[string]struct {
		situation
		want   action
		reason string
	}{
		"a new cluster is reached before it is recorded":  {situation{matches: true}, reach, ""},
		"a recorded one is worked on":                     {situation{matches: true, recorded: true}, apply, ""},
		"one that no longer matches is cleaned":           {situation{recorded: true}, remove, ""},
		"deletion cleans":                                 {situation{byName: true, recorded: true, deleting: true}, remove, ""},
		"pause comes before deletion":                     {situation{recorded: true, deleting: true, paused: true}, hold, addonsv1.ClusterPausedReason},
		"a move's deletion is a pause":                    {situation{recorded: true, going: true, movedAway: true}, hold, addonsv1.ClusterPausedReason},
		"a cluster that is going is not cleaned":          {situation{recorded: true, going: true, deleting: true}, forget, ""},
		"a named cluster that is going is reported":       {situation{byName: true, going: true}, forget, addonsv1.ClusterDeletingReason},
		"an absent cluster may be on its way":             {situation{recorded: true, absent: true}, hold, ""},
		"a named absent cluster is reported":              {situation{byName: true, absent: true}, hold, addonsv1.ClusterNotFoundReason},
		"an absent cluster does not hold up the deletion": {situation{byName: true, recorded: true, absent: true, deleting: true}, forget, ""},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			steps := c.plan(g)
			g.Expect(steps).To(ConsistOf(WithTransform(func(s step) action { return s.action }, Equal(c.want))))
			reason := ""
			if steps[0].why != nil {
				reason = steps[0].why.Reason
			}
			g.Expect(reason).To(Equal(c.reason))
		})
	}
}

func TestOnlyALiveUnpausedRecordedClusterIsWrittenTo(t *testing.T) {
	g, random := NewWithT(t), rand.New(rand.NewPCG(7, 0))
	coin := func() bool { return random.IntN(3) == 0 }
	for range 2000 {
		s := situation{coin(), coin(), coin(), coin(), coin(), coin(), coin(), coin()}
		wanted := !s.deleting && (s.byName || s.matches)
		open := s.recorded && !s.absent && !s.paused && !s.movedAway && !s.going
		var got action
		for _, planned := range s.plan(g) {
			g.Expect(planned.cluster).To(Equal("c"))
			got = planned.action
		}
		switch {
		case !open:
			g.Expect(got).NotTo(BeElementOf(apply, remove), "%+v", s)
		case wanted:
			g.Expect(got).To(Equal(apply), "%+v", s)
		default:
			g.Expect(got).To(Equal(remove), "%+v", s)
		}
	}
}

func TestAKubeconfigThatNowServesAnotherClusterRemovesNothing(t *testing.T) {
	g := NewWithT(t)
	named := shared.SecretKeyReference{LocalReference: shared.LocalReference{Name: "k"}}
	clusters := []clusterv1.Cluster{{ObjectMeta: metav1.ObjectMeta{Name: "new"}}, {ObjectMeta: metav1.ObjectMeta{Name: "old"}}}
	delivery := addonsv1.Delivery{ClusterRef: shared.LocalReference{Name: "new"}, KubeconfigSecretRef: named}
	g.Expect(plan(delivery, false, record{"old": {Kubeconfig: named}}, clusters)).To(Equal([]step{
		{cluster: "new", action: reach, kubeconfig: named}, {cluster: "old", action: remove},
	}))
}

func TestTooManyClustersAreRefused(t *testing.T) {
	clusters := make([]clusterv1.Cluster, maxClusters+1)
	for i := range clusters {
		clusters[i].Name = fmt.Sprint(i)
	}
	_, err := plan(addonsv1.Delivery{ClusterSelector: &metav1.LabelSelector{}}, false, record{}, clusters)
	NewWithT(t).Expect(err).To(MatchError(ContainSubstring("more than 1000 Clusters")))
}

func TestPause(t *testing.T) {
	g, failure := NewWithT(t), errors.New("broken")
	g.Expect(pause(nil, 3, time.Hour)).To(Equal(time.Hour))
	g.Expect(pause(&progress.Wait{}, 0, time.Minute)).To(Equal(time.Minute))
	g.Expect(pause(&progress.Wait{Retry: time.Second}, 0, time.Hour)).To(Equal(time.Second))
	g.Expect(pause(failure, 2, time.Hour)).To(Equal(time.Second))
	g.Expect(pause(failure, 1000, time.Hour)).To(Equal(30 * time.Second))
}

func TestRecordFormat(t *testing.T) {
	g, obj := NewWithT(t), &metav1.ObjectMeta{}
	const stored = `{"east":{},"west":{"kubeconfig":{"name":"k","key":"config"}}}`
	targets := record{"east": {}, "west": {Kubeconfig: shared.SecretKeyReference{LocalReference: shared.LocalReference{Name: "k"}, Key: "config"}}}
	g.Expect(targets.writeTo(obj)).To(Succeed())
	g.Expect(obj.Annotations).To(Equal(map[string]string{"omnebula.cluster.x-k8s.io/targets-v1": stored}))
	g.Expect(recordOf(obj)).To(Equal(targets))
	for _, damaged := range []string{"", "null", "[]", stored[:20]} {
		obj.Annotations[addonsv1.TargetsAnnotation] = damaged
		g.Expect(recordOf(obj)).Error().To(MatchError(ContainSubstring("is damaged")))
	}
}
