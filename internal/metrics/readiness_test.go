package metrics

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	toolscache "k8s.io/client-go/tools/cache"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	"github.com/omnebula/omnebula/internal/metrics/metricstest"
)

type edit = func(*clusterv1.Machine)

func turns(conditionType string, status metav1.ConditionStatus) edit {
	return func(m *clusterv1.Machine) { conditions.Set(m, metav1.Condition{Type: conditionType, Status: status}) }
}

func TestOnlyAnObjectFollowedFromItsStartIsTimed(t *testing.T) {
	ready, unready := turns(clusterv1.ReadyCondition, metav1.ConditionTrue), turns(clusterv1.ReadyCondition, metav1.ConditionFalse)
	paused, resumed := turns(clusterv1.PausedCondition, metav1.ConditionTrue), turns(clusterv1.PausedCondition, metav1.ConditionFalse)
	created := func(*clusterv1.Machine) {}
	provisioned := func(m *clusterv1.Machine) { m.Spec.ProviderID = "vm" }
	replaced := func(m *clusterv1.Machine) { m.UID += "-again" }
	deleted := func(m *clusterv1.Machine) { m.DeletionTimestamp = new(metav1.Now()) }
	foreign := func(m *clusterv1.Machine) { m.Labels = map[string]string{clusterv1.WatchLabel: "other"} }
	readiness := Readiness[*clusterv1.Machine]{Untouched: func(m *clusterv1.Machine) bool { return m.Spec.ProviderID == "" }}

	for why, tc := range map[string]struct {
		// The manager first sees the object after the first edit.
		versions       []edit
		timed, unready float64
	}{
		"a new one":                        {versions: []edit{created, provisioned, unready, ready}, timed: 1},
		"still on its way":                 {versions: []edit{created, unready}, unready: 1},
		"a recovery is no second start":    {versions: []edit{created, ready, unready, ready, unready}, timed: 1, unready: 1},
		"ready at a restart":               {versions: []edit{ready, created}},
		"broken at a restart, or moved":    {versions: []edit{provisioned, unready, ready}},
		"moved back during a broken watch": {versions: []edit{created, provisioned, replaced, ready}},
		"paused on its way":                {versions: []edit{created, paused, resumed, ready}},
		"paused":                           {versions: []edit{created, paused}},
		"being deleted":                    {versions: []edit{created, deleted, ready}},
		"another shard's":                  {versions: []edit{foreign, unready}},
	} {
		t.Run(why, func(t *testing.T) {
			g, kind := NewWithT(t), `kind="`+why+`"`
			tracked := newTracker(why)
			t.Cleanup(trackers.add(tracked))
			t.Cleanup(func() { timeToReady.DeleteLabelValues(why) })
			handler := readiness.handler(tracked, func(m metav1.Object) bool { return m.GetLabels() == nil })

			m := &clusterv1.Machine{ObjectMeta: metav1.ObjectMeta{UID: "uid", CreationTimestamp: metav1.NewTime(time.Now().Add(-time.Hour))}}
			tc.versions[0](m)
			handler.OnAdd(m.DeepCopy(), false)
			for _, change := range tc.versions[1:] {
				before := m.DeepCopy()
				change(m)
				handler.OnUpdate(before, m.DeepCopy())
			}
			g.Expect(metricstest.Sum(t, "time_to_ready_seconds_count", kind)).To(Equal(tc.timed))
			g.Expect(metricstest.Sum(t, "time_to_ready_seconds_sum", kind)).To(BeNumerically(">=", tc.timed*3600))
			g.Expect(metricstest.Sum(t, "unready_objects", kind)).To(Equal(tc.unready))

			handler.OnDelete(toolscache.DeletedFinalStateUnknown{Obj: m})
			g.Expect(metricstest.Series(t, "omnebula_unready", kind)).To(And(HaveLen(2), HaveEach(0.0)))
			g.Expect(metricstest.Series(t, "omnebula_deleting", kind)).To(And(HaveLen(1), HaveEach(0.0)))
		})
	}
}

func TestAWaitCountsFromItsConditionAndSoOutlastsARestart(t *testing.T) {
	tracked, now := newTracker("Waiting"), time.Now()
	t.Cleanup(trackers.add(tracked))
	tracked.see("old", sighting{created: now.Add(-time.Hour), changed: now.Add(-time.Minute)}, false, now)
	tracked.see("new", sighting{created: now, changed: now}, true, now)
	NewWithT(t).Expect(trackers.backlogs(now)).To(HaveKeyWithValue("Waiting", backlog{objects: 2, longest: time.Minute}))
}

func TestAWaitLeavesOutAPauseAndADeletionIsCountedApart(t *testing.T) {
	now := time.Now()
	ago := func(minutes time.Duration) metav1.Time { return metav1.NewTime(now.Add(-minutes * time.Minute)) }
	pause := func(status metav1.ConditionStatus, since metav1.Time) []metav1.Condition {
		return []metav1.Condition{{Type: clusterv1.PausedCondition, Status: status, LastTransitionTime: since}}
	}
	for why, tc := range map[string]struct {
		deleted    *metav1.Time
		conditions []metav1.Condition
		foreign    bool
		want       backlog
	}{
		"never paused":               {want: backlog{objects: 1, longest: time.Hour}},
		"resumed":                    {conditions: pause(metav1.ConditionFalse, ago(2)), want: backlog{objects: 1, longest: 2 * time.Minute}},
		"deleted after a pause":      {deleted: new(ago(10)), conditions: pause(metav1.ConditionFalse, ago(20)), want: backlog{longestDeletion: 10 * time.Minute}},
		"deleted in a pause":         {deleted: new(ago(10)), conditions: pause(metav1.ConditionFalse, ago(2)), want: backlog{longestDeletion: 2 * time.Minute}},
		"deleted and still paused":   {deleted: new(ago(10)), conditions: pause(metav1.ConditionTrue, ago(20))},
		"deleted in another's shard": {deleted: new(ago(10)), foreign: true},
	} {
		t.Run(why, func(t *testing.T) {
			tracked := newTracker(why)
			t.Cleanup(trackers.add(tracked))
			t.Cleanup(func() { timeToReady.DeleteLabelValues(why) })
			m := &clusterv1.Machine{ObjectMeta: metav1.ObjectMeta{UID: "uid", CreationTimestamp: ago(60), DeletionTimestamp: tc.deleted}}
			m.SetConditions(tc.conditions)
			Readiness[*clusterv1.Machine]{}.handler(tracked, func(metav1.Object) bool { return !tc.foreign }).OnUpdate(m, m)
			NewWithT(t).Expect(trackers.backlogs(now)).To(HaveKeyWithValue(why, tc.want))
		})
	}
}
