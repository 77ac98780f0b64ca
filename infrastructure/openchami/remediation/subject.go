package remediation

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/annotations"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/ownership"
	"github.com/omnebula/omnebula/internal/progress"
)

// subject is what a remediation is about.
type subject struct {
	// cluster is nil unless the Machine that owns the remediation exists, and not just one of its name.
	cluster *clusterv1.Cluster
	machine *clusterv1.Machine
	// infrastructure is empty if the Machine has no OpenCHAMIMachine.
	infrastructure *infrav1.OpenCHAMIMachine
}

func (r *reconciler) subjectOf(ctx context.Context, request *infrav1.OpenCHAMIRemediation) (s subject, err error) {
	s = subject{machine: &clusterv1.Machine{}, infrastructure: &infrav1.OpenCHAMIMachine{}}
	if err := r.live.Get(ctx, client.ObjectKeyFromObject(request), s.machine); err != nil {
		return s, client.IgnoreNotFound(err)
	}
	if !slices.ContainsFunc(request.OwnerReferences, func(owner metav1.OwnerReference) bool { return owner.UID == s.machine.UID }) {
		return s, nil
	}
	if onOpenCHAMI(s.machine) {
		key := client.ObjectKey{Namespace: request.Namespace, Name: s.machine.Spec.InfrastructureRef.Name}
		if err := r.live.Get(ctx, key, s.infrastructure); client.IgnoreNotFound(err) != nil {
			return s, err
		}
	}
	s.cluster, err = ownership.ClusterOf(ctx, r.live, s.machine)
	return s, err
}

func (s subject) whyNotTouch() error {
	switch {
	case annotations.IsPaused(s.cluster, s.machine) || ownership.MovedAway(s.machine) || ownership.MovedAway(s.cluster):
		return progress.Waitf(clusterv1.PausedReason, "the Machine is paused")
	case annotations.HasPaused(s.infrastructure) || ownership.MovedAway(s.infrastructure):
		return progress.Waitf(clusterv1.PausedReason, "OpenCHAMIMachine %s is paused", s.infrastructure.Name).RetryAfter(blockedRetry)
	case !s.machine.DeletionTimestamp.IsZero() || !s.cluster.DeletionTimestamp.IsZero():
		return progress.Waitf(clusterv1.DeletingReason, "the Machine or its Cluster is being deleted")
	default:
		return nil
	}
}
