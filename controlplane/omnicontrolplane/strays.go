package omnicontrolplane

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/cosi-project/runtime/pkg/resource"
	"github.com/cosi-project/runtime/pkg/safe"
	"github.com/cosi-project/runtime/pkg/state"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/controlplane/membership"
	"github.com/omnebula/omnebula/internal/omni"
	"github.com/omnebula/omnebula/internal/omnitemplate"
	"github.com/omnebula/omnebula/internal/progress"
	"github.com/omnebula/omnebula/internal/recovery"
)

// straysOf lists the strays for the status.
func straysOf(cluster membership.Cluster) (strays []controlplanev1.Stray) {
	for _, m := range cluster.Machines {
		if m.Stray {
			strays = append(strays, controlplanev1.Stray{ID: m.ID, ControlPlane: m.ControlPlane, Connected: m.Connected, Leaving: !m.InSet})
		}
	}
	slices.SortFunc(strays, func(a, b controlplanev1.Stray) int { return cmp.Compare(a.ID, b.ID) })
	strays = strays[:min(len(strays), controlplanev1.MaxStrays)]
	for i := range strays {
		strays[i].KeptBecause = progress.Shorten(cluster.WhyNotRecover(strays[i].ID, true))
	}
	return strays
}

// removeStray takes a stray out of its set, and unregisters one that cannot be wiped. It says why if it does not.
// A stray may have been added by hand, so the mark that counts is its cluster's. All is read from Omni itself.
func (r *reconciler) removeStray(ctx context.Context, p *pass, session *omni.Session, v recovery.Verdict) (spared string, err error) {
	defer func() {
		switch {
		case omni.IsRefusal(err):
			spared, err = "Omni refuses: "+omni.Words(err), nil
		case err != nil && progress.AsWait(err) == nil:
			err = fmt.Errorf("removing the stray %s from Omni: %s", v.Name, omni.Words(err))
		}
	}()
	cluster, err := safe.StateGetByID[*omnires.Cluster](ctx, session.State, p.owner.Cluster)
	if state.IsNotFoundError(err) || (err == nil && !p.owner.Owns(cluster)) {
		return "the Omni cluster is no longer this control plane's", nil
	}
	if err != nil {
		return "", err
	}
	status, err := safe.StateGetByID[*omnires.MachineStatus](ctx, session.State, v.Name)
	if err != nil && !state.IsNotFoundError(err) {
		return "", err
	}
	connected := err == nil && status.TypedSpec().Value.GetConnected()
	if connected != v.Stray.Connected {
		// The verdict rests on a cache that is behind.
		return "", syncing()
	}
	node, err := safe.StateGetByID[*omnires.MachineSetNode](ctx, session.State, v.Name)
	switch {
	case state.IsNotFoundError(err):
	case err != nil:
		return "", err
	case omni.ClusterOf(node) != p.owner.Cluster:
		return "it is now in another cluster", nil
	case !omni.TearingDown(node):
		if spared, err := r.removeStrayNode(ctx, p, session, node); spared != "" || err != nil {
			return spared, err
		}
	}
	if connected {
		return "", nil
	}
	if err := r.unregister(ctx, p, session, membership.Machine{Name: v.Name, ID: v.Name, Stray: true}); !state.IsNotFoundError(err) {
		return "", err
	}
	return "", nil
}

func (r *reconciler) removeStrayNode(ctx context.Context, p *pass, session *omni.Session, node *omnires.MachineSetNode) (spared string, _ error) {
	if name, found := node.Metadata().Annotations().Get(omnitemplate.MachineAnnotation); found && name != "" {
		switch err := r.live.Get(ctx, client.ObjectKey{Namespace: p.controlPlane.Namespace, Name: name}, &clusterv1.Machine{}); {
		case err == nil:
			return "Omni has it down for Machine " + name + ", which exists", nil
		case !apierrors.IsNotFound(err):
			return "", err
		}
	}
	if err := r.permit(ctx, p, []omnitemplate.Change{{Verb: omnitemplate.Teardown, Resource: node}}); err != nil {
		return "", err
	}
	if _, locked := node.Metadata().Annotations().Get(omnires.MachineLocked); locked {
		node.Metadata().Annotations().Delete(omnires.MachineLocked)
		if err := session.State.Update(ctx, node); err != nil {
			return "", err
		}
	}
	before := node.Metadata().Copy()
	if _, err := session.State.Teardown(ctx, node.Metadata()); err != nil {
		return "", err
	}
	session.CatchUp(ctx, []*resource.Metadata{&before})
	return "", nil
}
