package metrics

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	toolscache "k8s.io/client-go/tools/cache"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

var timeToReady = prometheus.NewHistogramVec(prometheus.HistogramOpts{
	Name:    "omnebula_time_to_ready_seconds",
	Help:    "Time from the creation of an object until it is first ready.",
	Buckets: []float64{5, 15, 30, 60, 120, 180, 300, 450, 600, 900, 1200, 1800, 3600},
}, []string{"kind"})

// Object is an object with conditions.
type Object interface {
	client.Object
	GetConditions() []metav1.Condition
}

// Readiness says how the objects of one kind become ready.
type Readiness[T Object] struct {
	// Object is an empty object of the kind.
	Object T
	// Condition is the type of the condition that turns true. The default is Ready.
	Condition string
	// Untouched reports whether nothing was made for the object yet, here or elsewhere. An object that is
	// moved, restored or adopted has a new creation time, and is soon ready with what it already had.
	Untouched func(T) bool
	// Ignore, if set, picks objects that are not ours, or have nothing to get ready.
	Ignore func(T) bool
}

// Track follows, while the manager leads, the objects of the kind that watches accepts.
func (r Readiness[T]) Track(mgr manager.Manager, watches func(metav1.Object) bool) error {
	gvk, err := apiutil.GVKForObject(r.Object, mgr.GetScheme())
	if err != nil {
		return err
	}
	return mgr.Add(manager.RunnableFunc(func(ctx context.Context) error {
		informer, err := mgr.GetCache().GetInformer(ctx, r.Object)
		if err == nil {
			t := newTracker(gvk.Kind)
			defer trackers.add(t)()
			_, err = informer.AddEventHandler(r.handler(t, watches))
			if err == nil {
				<-ctx.Done()
			}
		}
		if ctx.Err() == nil {
			return err
		}
		return nil
	}))
}

func (r Readiness[T]) handler(t *tracker, watches func(metav1.Object) bool) toolscache.ResourceEventHandler {
	see := func(event any, first bool) {
		if obj, ok := event.(T); ok {
			t.see(obj.GetUID(), r.sight(obj, watches), first && r.Untouched(obj), time.Now())
		}
	}
	forget := func(event any) {
		if missed, ok := event.(toolscache.DeletedFinalStateUnknown); ok {
			event = missed.Obj
		}
		if obj, ok := event.(T); ok {
			t.see(obj.GetUID(), sighting{idle: true}, false, time.Now())
		}
	}
	return toolscache.ResourceEventHandlerFuncs{
		AddFunc: func(obj any) { see(obj, true) },
		UpdateFunc: func(before, after any) {
			// After a broken watch, an object that was replaced under its name arrives as an update.
			replaced := before.(metav1.Object).GetUID() != after.(metav1.Object).GetUID()
			if replaced {
				forget(before)
			}
			see(after, replaced)
		},
		DeleteFunc: forget,
	}
}

// sighting is what one version of an object says of its readiness.
type sighting struct {
	// idle means that this manager does not work towards the object's readiness.
	idle, ready bool
	// deleting means that it works towards the object's removal.
	deleting bool
	// changed is when ready took its value or the deletion began, or else when a later pause ended.
	created, changed time.Time
}

func (r Readiness[T]) sight(obj T, watches func(metav1.Object) bool) sighting {
	s := sighting{created: obj.GetCreationTimestamp().Time, changed: obj.GetCreationTimestamp().Time}
	s.idle = !watches(obj) || r.Ignore != nil && r.Ignore(obj) || meta.IsStatusConditionTrue(obj.GetConditions(), clusterv1.PausedCondition)
	if condition := meta.FindStatusCondition(obj.GetConditions(), cmp.Or(r.Condition, clusterv1.ReadyCondition)); condition != nil {
		s.ready, s.changed = condition.Status == metav1.ConditionTrue, condition.LastTransitionTime.Time
	}
	if deleted := obj.GetDeletionTimestamp(); !deleted.IsZero() {
		s.idle, s.deleting, s.changed = true, !s.idle, deleted.Time
	}
	if pause := meta.FindStatusCondition(obj.GetConditions(), clusterv1.PausedCondition); pause != nil && pause.LastTransitionTime.After(s.changed) {
		s.changed = pause.LastTransitionTime.Time
	}
	return s
}

// tracker holds the objects of one kind that are not ready, or are being deleted.
type tracker struct {
	kind        string
	timeToReady prometheus.Observer

	mu      sync.Mutex
	unready map[types.UID]wait
	// deleting holds since when each deletion could have gone on.
	deleting map[types.UID]time.Time
}

type wait struct {
	since time.Time
	// timed means that the object was followed from its start, and has never been ready.
	timed bool
}

func newTracker(kind string) *tracker {
	return &tracker{kind: kind, timeToReady: timeToReady.WithLabelValues(kind), unready: map[types.UID]wait{}, deleting: map[types.UID]time.Time{}}
}

// see times an object only if it was new when first seen. Nothing that a restart has forgotten can then be counted twice.
func (t *tracker) see(uid types.UID, s sighting, isNew bool, now time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if s.deleting {
		t.deleting[uid] = s.changed
	} else {
		delete(t.deleting, uid)
	}
	w, known := t.unready[uid]
	if !s.idle && !s.ready {
		if !known {
			t.unready[uid] = wait{since: s.changed, timed: isNew}
		}
		return
	}
	delete(t.unready, uid)
	if w.timed && !s.idle {
		t.timeToReady.Observe(max(now.Sub(s.created), 0).Seconds())
	}
}
