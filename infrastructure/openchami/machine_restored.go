package openchami

import (
	"context"
	"slices"

	ctrl "sigs.k8s.io/controller-runtime"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/nodepool"
)

// A machine that is restored from a backup has an old stage, and its Machine has no Node until it has its providerID
// again. So the start is also recorded in SMD, which the restore does not turn back.

// recordStart must precede the first power-on.
func (l lease) recordStart(ctx context.Context) error {
	claim, err := l.readClaim(ctx)
	switch {
	case err != nil:
		return err
	case !l.owns(claim):
		return l.lost(claim)
	case l.memory.sawStart:
		return nil
	}
	return explain("cannot record the start of node "+l.xname, l.session.SetTags(ctx, claim.Label, append(slices.Clone(claim.Tags), nodepool.StartedTag)))
}

// catchUp takes a machine whose claim records a start past the stages that reset a node, or release it unchecked.
func (r *machineReconciler) catchUp(ctx context.Context, m *infrav1.OpenCHAMIMachine, l lease) error {
	ctrl.LoggerFrom(ctx).Info("The node was started before, as after a restore from a backup", "xname", l.xname)
	_, hasMetadata := l.session.Metadata()
	err := r.save(ctx, m, func() {
		m.Spec.Allocation.Stage, m.Spec.ProviderID = infrav1.StageStarting, providerID(m)
		// The backup may be older than the data's publication too.
		m.Spec.Allocation.CloudInit = m.Spec.Allocation.CloudInit || m.Spec.CloudInit != nil && hasMetadata
	})
	if err != nil {
		return err
	}
	return starting(m)
}
