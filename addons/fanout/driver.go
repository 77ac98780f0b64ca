// Package fanout delivers one object to many workload clusters. It picks the clusters, remembers them across a
// move, works on each in the background so that none holds up another, and keeps the status and the finalizer.
package fanout

import (
	"context"
	"time"

	"sigs.k8s.io/cluster-api/util/paused"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/internal/addonref"
	"github.com/omnebula/omnebula/internal/progress"
	"github.com/omnebula/omnebula/internal/workload"
)

// Object is a kind that is delivered to clusters.
type Object interface {
	paused.ConditionSetter
	Delivery() *addonsv1.Delivery
	DeliveryStatus() *addonsv1.DeliveryStatus
}

// Driver is what differs between the kinds. It does not change the objects that it is given.
//
// An outcome is nil for done, a *progress.Wait, or a failure, which is retried with backoff. A Wait without
// Retry is looked at again after the sync interval, or when the object or the digest changes.
type Driver[O Object] interface {
	// Sources lists the Secrets and ConfigMaps that the object names. They are watched, and follow a move.
	Sources(obj O) []addonref.Source
	// Prepare reads what all clusters' work needs from the management cluster's caches. It runs in every pass.
	Prepare(ctx context.Context, obj O) (Work, error)
	// Remove takes from a cluster what the object made, or with DeletionPolicyOrphan only its mark.
	Remove(ctx context.Context, obj O, job *Job) error
	// Timeout bounds one call of Work.Apply or Remove.
	Timeout(obj O) time.Duration
}

// Work is one version of what an object asks of its clusters.
type Work struct {
	// Digest changes when an input outside the spec does. It is kept in memory only.
	Digest string
	// Gate may return a Wait for a cluster that must not be worked on yet. It runs in every pass, and may be nil.
	Gate func(cluster string) error
	// Apply makes one cluster match. Calls for different clusters run side by side.
	Apply func(ctx context.Context, job *Job) error
}

// Job is one call's cluster. No two jobs of an object run on one cluster at a time.
type Job struct {
	Cluster *workload.Cluster
	// Mark is the value of addonsv1.OwnerLabel on everything that the object makes.
	Mark string
	// Release is shown in status once the job has ended. It starts as what was shown before.
	Release addonsv1.ReleaseStatus

	announce func(context.Context, *progress.Wait) error
}

// Announce must precede an operation that takes long or must not be cut in two. It shows the Wait in status, makes a
// move wait for the job's end, and lets other jobs past. If it returns an error, the job must return that.
func (j *Job) Announce(ctx context.Context, doing *progress.Wait) error {
	return j.announce(ctx, doing)
}
