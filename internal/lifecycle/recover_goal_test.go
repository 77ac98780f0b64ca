package lifecycle

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/internal/clusterstate"
	rt "github.com/omnebula/omnebula/internal/record/recordtest"
)

func TestWhenTheWaitForARecoveryEnds(t *testing.T) {
	type given = []rt.Change
	const goesOn, succeeds = "goes on", ""
	gone, other := rt.Infrastructure("apps-0", "VMGone"), rt.Node("apps-1", "NodeNotReady")
	stray := rt.Strays(controlplanev1.Stray{ID: "off"})
	pending := func(c *rt.Cluster) { c.Cluster.Annotations[controlplanev1.RecoverAnnotation] = "{}" }
	deleted := func(c *rt.Cluster) { c.Machine("apps-0").DeletionTimestamp = new(metav1.NewTime(rt.Born)) }
	explained := func(c *rt.Cluster) {
		c.Cluster.Annotations[controlplanev1.HistoryAnnotation] =
			`{"formatVersion":1,"name":"web","events":[{"state":"WARNING","change":"recover: left apps-0 alone: it is locked"}]}`
	}
	for name, c := range map[string]struct {
		planned rt.Change
		seen    given
		want    string
	}{
		"not carried out yet":          {gone, given{gone, pending}, goesOn},
		"being replaced":               {gone, given{gone, deleted}, goesOn},
		"spared":                       {gone, given{gone, explained}, "left apps-0 in place; the control plane's latest word: left apps-0 alone: it is locked"},
		"recovered, beside another":    {gone, given{other}, succeeds},
		"a stray, while Omni is down":  {stray, given{pending}, goesOn},
		"a stray that is on its way":   {stray, given{rt.Strays(controlplanev1.Stray{ID: "off", Leaving: true})}, goesOn},
		"a stray that has been spared": {stray, given{stray}, "left off in place"},
		"a stray that has gone":        {stray, nil, succeeds},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			r, err := decideRecovery(rt.Running(1, 2, c.planned).Observation, RecoverRequest{}, rt.Born)
			g.Expect(err).NotTo(HaveOccurred())
			w, detail := &waiter{goal: r.goal, patience: defaultPatience}, clusterstate.Describe(rt.Running(1, 2, c.seen...).Observation, nil)
			done, err := w.see(detail, rt.Born)
			g.Expect(err).NotTo(HaveOccurred(), "the list of strays is written a moment after the request is closed")
			if !done {
				done, err = w.see(detail, rt.Born.Add(time.Hour))
			}
			g.Expect(done).To(Equal(c.want != goesOn))
			if c.want == goesOn || c.want == succeeds {
				g.Expect(err).NotTo(HaveOccurred())
			} else {
				g.Expect(err).To(And(HaveField("Reason", Failed), MatchError(ContainSubstring(c.want))))
			}
		})
	}
}
