package fanout

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/internal/progress"
)

// pass is what advancing every cluster by one step came to.
type pass struct {
	listed   []addonsv1.ClusterStatus
	outcomes []error
	// unprepared is what is wrong with the object itself, whichever clusters it picks.
	unprepared error
}

// advance starts the jobs that are due, and enters in targets what those that have ended found.
func (r *reconciler[O]) advance(ctx context.Context, obj O, steps []step, targets record) pass {
	var work Work
	var unprepared error
	if obj.GetDeletionTimestamp().IsZero() {
		work, unprepared = r.kind.Driver.Prepare(ctx, obj)
	}
	p := pass{outcomes: []error{unprepared}, unprepared: unprepared}
	kept := map[string]bool{}
	for _, s := range steps {
		kept[s.cluster] = s.uid != ""
		var seen sighting
		switch held := holdUp(s, work, unprepared); {
		case s.action == forget:
			delete(targets, s.cluster)
		case s.action == hold:
		case held != nil:
			seen.last = &result{outcome: held, release: obj.DeliveryStatus().Cluster(s.cluster).Release}
			if unprepared == nil {
				p.outcomes = append(p.outcomes, held)
			}
		default:
			seen = r.drive(obj, s, work)
			p.outcomes = append(p.outcomes, &progress.Wait{Retry: seen.again})
		}
		succeeded := seen.last != nil && seen.last.outcome == nil
		switch {
		case succeeded && s.action == remove:
			delete(targets, s.cluster)
			continue
		case succeeded && s.action == reach:
			targets[s.cluster] = recorded{Kubeconfig: s.kubeconfig}
		}
		if entry, listed := entryFor(s, seen, obj); listed {
			p.listed = append(p.listed, entry)
		}
	}
	r.jobs.keepOnly(client.ObjectKeyFromObject(obj), kept)
	return p
}

// holdUp returns what keeps a cluster from getting the object's content.
func holdUp(s step, work Work, unprepared error) error {
	switch {
	case s.action != reach && s.action != apply:
		return nil
	case unprepared != nil || work.Gate == nil:
		return unprepared
	default:
		return work.Gate(s.cluster)
	}
}

func (r *reconciler[O]) drive(obj O, s step, work Work) sighting {
	req := request{action: s.action, object: obj.GetUID(), cluster: s.uid, generation: obj.GetGeneration(), kubeconfig: s.kubeconfig}
	if s.action == apply {
		req.digest = work.Digest
	}
	interval := defaultSyncInterval
	if chosen := obj.Delivery().SyncInterval; chosen != nil {
		interval = chosen.Duration
	}
	return r.jobs.drive(client.ObjectKeyFromObject(obj), s.cluster, req, interval, r.taskFor(obj, s, work))
}
