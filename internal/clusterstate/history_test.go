package clusterstate

import (
	"fmt"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	rt "github.com/omnebula/omnebula/internal/record/recordtest"
)

// chronicle plays the controller, and carries the annotation from one observation to the next.
type chronicle struct {
	*WithT
	stored string
	now    time.Time
}

func newChronicle(t *testing.T) *chronicle { return &chronicle{WithT: NewWithT(t), now: rt.Born} }

// see returns whether the history was written.
func (c *chronicle) see(cluster *rt.Cluster) bool {
	pass := func() bool {
		cluster.Cluster.Annotations[controlplanev1.HistoryAnnotation] = c.stored
		history, err := HistoryOf(cluster.Cluster)
		c.Expect(err).NotTo(HaveOccurred())
		next, changed, _ := history.Next(cluster.Observation, c.now)
		if changed {
			c.Expect(next.Store(cluster.Cluster)).To(Succeed())
			c.stored = cluster.Cluster.Annotations[controlplanev1.HistoryAnnotation]
		}
		return changed
	}
	written := pass()
	c.Expect(pass()).To(BeFalse(), "a second look writes again")
	return written
}

func (c *chronicle) detail() *Detail {
	cluster := rt.Running(1, 1)
	cluster.Cluster.Annotations[controlplanev1.HistoryAnnotation], cluster.Cluster.CreationTimestamp = c.stored, metav1.NewTime(c.now)
	return Describe(cluster.Observation, nil)
}

func (c *chronicle) lines() (lines []string) {
	for _, event := range c.detail().History {
		lines = append(lines, strings.TrimSpace(fmt.Sprint(event.State, " ", event.Change, event.Cause)))
	}
	return lines
}

func TestHistoryOfALife(t *testing.T) {
	c := newChronicle(t)
	two := func(c *rt.Cluster) { c.Apps().Replicas = new(int32(2)) }
	for _, cluster := range []*rt.Cluster{
		rt.Running(1, 1, func(c *rt.Cluster) { c.Cluster.Status = clusterv1.ClusterStatus{} }),
		rt.Running(1, 1, rt.Unjoined("cp-0"), func(c *rt.Cluster) { c.Cluster.Status.Initialization.ControlPlaneInitialized = nil }),
		rt.Running(1, 1, rt.Unjoined("apps-0")),
		rt.Running(1, 1),
		rt.Running(1, 1, func(c *rt.Cluster) { c.Cluster.Generation++ }),
		rt.Running(1, 1, two, func(c *rt.Cluster) { c.Cluster.Generation++ }),
		rt.Running(1, 2, rt.Unjoined("apps-1"), rt.Infrastructure("apps-1", "QuotaExceeded")),
		rt.Running(1, 2, rt.Unjoined("apps-0"), rt.Infrastructure("apps-0", "QuotaExceeded")),
		rt.Running(1, 2),
		rt.Running(1, 2, func(c *rt.Cluster) {
			c.Cluster.Spec.Topology.Version, c.Cluster.Spec.Topology.ControlPlane.Replicas, c.Apps().Name = "v1.35.0", new(int32(3)), "gpu"
		}),
		rt.Running(0, 0, rt.Deleted),
	} {
		c.see(cluster)
	}
	c.Expect(c.lines()).To(Equal([]string{
		"PROVISIONING", "RUNNING", "SCALING group apps scaled from 1 to 2",
		"SCALING_FAILURE OpenNebulaMachine apps-1: QuotaExceeded: the provider's words", "RUNNING",
		"UPGRADING Kubernetes v1.34.3 to v1.35.0; control plane scaled from 1 to 3; group gpu added with size 2; group apps removed",
		"DEPROVISIONING",
	}))
}

func TestMoveInventsNothing(t *testing.T) {
	c := newChronicle(t)
	c.see(rt.Running(1, 1))
	c.now = c.now.Add(time.Hour)
	arrival := metav1.NewTime(c.now)
	moved := func(c *rt.Cluster) { c.Cluster.UID, c.Cluster.CreationTimestamp = "new", arrival }
	rebuilding := func(c *rt.Cluster) {
		c.With(moved, rt.Unjoined("apps-0")).Cluster.Status.Initialization = clusterv1.ClusterInitializationStatus{}
	}
	c.Expect(c.see(rt.Running(1, 1, rt.Paused, rt.Silent("apps-0")))).To(BeFalse())
	c.Expect(c.see(rt.Running(1, 1, rebuilding, rt.Paused))).To(BeFalse())
	c.Expect(c.see(rt.Running(1, 1, rebuilding))).To(BeFalse())

	longPaused, stuck := *c, *c
	longPaused.now, stuck.now = c.now.Add(time.Hour), c.now.Add(RebuildTime)
	c.Expect(longPaused.see(rt.Running(1, 1, rebuilding, func(c *rt.Cluster) {
		rt.Set(c.Cluster, clusterv1.PausedCondition, metav1.ConditionTrue, "Paused", "")
	}))).To(BeFalse(), "the time counts from the end of the pause")
	c.Expect(stuck.see(rt.Running(1, 1, moved, rt.Silent("apps-0")))).To(BeTrue(), "trouble that lasts is real")

	c.see(rt.Running(1, 1, moved))
	c.Expect(c.lines()).To(Equal([]string{"RUNNING"}))
	c.Expect(c.detail().Created).To(Equal(rt.Born))
	c.Expect(c.see(rt.Running(1, 1, moved, rt.Silent("apps-0")))).To(BeTrue(), "once it has run, the status is whole")
}

func TestHistoryIsBounded(t *testing.T) {
	c := newChronicle(t)
	for i := range 100 {
		cluster := rt.Running(1, 1, rt.Silent("apps-0"))
		rt.Set(cluster.Machine("apps-0"), "InfrastructureReady", metav1.ConditionFalse, []string{"VMFailed", "VMGone"}[i%2], strings.Repeat("<é", 9000))
		cluster.With(func(c *rt.Cluster) { c.Apps().Class = fmt.Sprint(i, strings.Repeat("<", 250)) })
		c.see(cluster)
	}
	c.Expect(c.lines()).To(HaveLen(maxEvents))
	c.Expect(len(c.stored)).To(BeNumerically("<", 128<<10), "annotations have 256 KiB together")
}

func TestStoredHistories(t *testing.T) {
	g, cluster := NewWithT(t), rt.Running(1, 1)
	read := func(text string) []Event {
		cluster.Cluster.Annotations[controlplanev1.HistoryAnnotation] = text
		return Describe(cluster.Observation, nil).History
	}
	const first = `{"formatVersion":1,"name":"web","uid":"u","asked":{},"events":[{"time":"2026-01-01T00:00:00Z","state":"WARNING","cause":"a\u001b[2J\nb"}]}`
	g.Expect(read(first)).To(Equal([]Event{{Time: rt.Born, State: "WARNING", Cause: "a[2J; b"}}))
	for _, text := range []string{"", "{", "[]", strings.Replace(first, `"web"`, `"original"`, 1), strings.Repeat("[", 100000)} {
		g.Expect(read(text)).To(BeEmpty())
		g.Expect(HistoryOf(cluster.Cluster)).To(BeZero())
	}
	g.Expect(read(`{"formatVersion":2,"events":"otherwise"}`)).To(BeEmpty())
	g.Expect(HistoryOf(cluster.Cluster)).Error().To(MatchError(ErrUnknownFormat))
}
