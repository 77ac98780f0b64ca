package fanout

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/api/shared"
	"github.com/omnebula/omnebula/internal/ownership"
	"github.com/omnebula/omnebula/internal/progress"
	"github.com/omnebula/omnebula/internal/workload"
)

// orphanRetries keeps one failed call from leaving the mark behind. An orphaning must not wait for the cluster.
const orphanRetries = 4

// taskFor returns the job that carries out a step. obj must be a copy that nothing changes.
func (r *reconciler[O]) taskFor(obj O, s step, work Work) task {
	return func(ctx context.Context, show func(*progress.Wait)) result {
		job := &Job{Mark: ownership.Label(obj, obj.Delivery().OwnerID), Release: obj.DeliveryStatus().Cluster(s.cluster).Release}
		var outcome error
		switch s.action {
		case reach:
			_, outcome = r.pool.Get(ctx, accessFor(obj, s))
		case remove:
			outcome = r.remove(ctx, obj, s, job, show)
		default:
			outcome = r.inTurn(ctx, obj, s, job, show, work.Apply)
		}
		if progress.IgnoreWait(outcome) != nil && ctx.Err() == nil {
			ctrl.LoggerFrom(ctx).Error(outcome, "A job failed", "action", s.action)
		}
		return result{outcome: outcome, release: job.Release}
	}
}

func accessFor(obj Object, s step) workload.Access {
	return workload.Access{Cluster: client.ObjectKey{Namespace: obj.GetNamespace(), Name: s.cluster}, Kubeconfig: s.kubeconfig}
}

func (r *reconciler[O]) remove(ctx context.Context, obj O, s step, job *Job, show func(*progress.Wait)) error {
	const wayOut = "to leave the cluster as it is, set deletionPolicy to Orphan"
	if going, err := r.clusterIsGoing(ctx, accessFor(obj, s).Cluster); going || err != nil {
		return err
	}
	do := func(ctx context.Context, job *Job) error { return r.kind.Driver.Remove(ctx, obj, job) }
	outcome := r.inTurn(ctx, obj, s, job, show, do)
	if progress.HasReason(outcome, addonsv1.KubeconfigUnavailableReason) && s.kubeconfig.Name != "" {
		// A named kubeconfig is often deleted together with its users.
		s.kubeconfig = shared.SecretKeyReference{}
		outcome = r.inTurn(ctx, obj, s, job, show, do)
	}
	orphaning := obj.Delivery().DeletionPolicy == addonsv1.DeletionPolicyOrphan
	for failures := 0; orphaning && failures < orphanRetries && progress.IgnoreWait(outcome) != nil && !apierrors.IsConflict(outcome); failures++ {
		select {
		case <-ctx.Done():
			return outcome
		case <-time.After(pause(outcome, failures, 0)):
			outcome = r.inTurn(ctx, obj, s, job, show, do)
		}
	}
	switch wait := progress.AsWait(outcome); {
	case outcome == nil || progress.HasReason(outcome, addonsv1.ClusterPausedReason, addonsv1.ReconcilingReason) || apierrors.IsConflict(outcome) || ctx.Err() != nil:
		return outcome
	case orphaning:
		ctrl.LoggerFrom(ctx).Info("Orphaning without removing the mark", "cause", outcome.Error())
		return nil
	case wait == nil:
		return fmt.Errorf("%w; %s", outcome, wayOut)
	case progress.HasReason(outcome, addonsv1.ClusterUnreachableReason, addonsv1.KubeconfigUnavailableReason, addonsv1.KubeconfigRefusedReason):
		return progress.Waitf(wait.Reason, "%s; %s", wait.Message, wayOut).RetryAfter(wait.Retry)
	}
	return outcome
}

// clusterIsGoing asks the API server, as a removal cannot be undone. A cluster that is being deleted may be
// meant to live on as an orphan, with its CNI; and a namespace is emptied kind by kind, in no useful order.
func (r *reconciler[O]) clusterIsGoing(ctx context.Context, key client.ObjectKey) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	cluster, err := unpausedCluster(ctx, r.live, key)
	if err != nil {
		return false, err
	}
	namespace := &metav1.PartialObjectMetadata{}
	namespace.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("Namespace"))
	if err := r.live.Get(ctx, client.ObjectKey{Name: key.Namespace}, namespace); err != nil {
		return false, fmt.Errorf("reading namespace %s: %w", key.Namespace, err)
	}
	return !cluster.DeletionTimestamp.IsZero() || !namespace.DeletionTimestamp.IsZero(), nil
}

// inTurn calls do with the cluster's clients, under the driver's time-out. Time spent in a queue does not count.
func (r *reconciler[O]) inTurn(ctx context.Context, obj O, s step, job *Job, show func(*progress.Wait), do func(context.Context, *Job) error) error {
	access := accessFor(obj, s)
	leaveCluster, err := r.turns.in(access.Cluster).take(ctx)
	if err != nil {
		return err
	}
	defer leaveCluster()
	if job.Cluster, err = r.pool.Get(ctx, access); err != nil {
		return err
	}
	endCheck, err := r.turns.checks.take(ctx)
	if err != nil {
		return err
	}
	defer endCheck()

	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	timeout := r.kind.Driver.Timeout(obj)
	timer := time.AfterFunc(timeout, func() { cancel(context.DeadlineExceeded) })
	defer timer.Stop()

	reader := r.cache
	if s.action == remove {
		// It cannot be undone.
		reader = r.live
	}
	if err := r.recheck(ctx, reader, obj, s); err != nil {
		return err
	}

	var endOperation func()
	defer func() {
		if endOperation != nil {
			endOperation()
		}
	}()
	job.announce = func(ctx context.Context, doing *progress.Wait) (err error) {
		if endOperation != nil {
			show(doing)
			return nil
		}
		endCheck()
		leaveCluster()
		timer.Stop()
		endOperation, err = r.turns.operations.take(ctx)
		timer.Reset(timeout)
		if err != nil {
			return err
		}
		show(doing)
		return r.blockMove(ctx, obj, s)
	}
	return do(ctx, job)
}
