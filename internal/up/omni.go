package up

import (
	"context"
	"fmt"

	"github.com/cosi-project/runtime/pkg/safe"
	"github.com/cosi-project/runtime/pkg/state"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"

	"github.com/omnebula/omnebula/internal/omni"
	"github.com/omnebula/omnebula/internal/seed"
)

const tokenUser = "omnebula-up"

// lookInOmni says whether Omni has a cluster of this one's name. The UUID may be empty for one that is very new.
func (w *workflow) lookInOmni(ctx context.Context) (exists bool, uuid string, err error) {
	cluster := w.Input.omni
	c, err := omni.Dial(cluster.Connection)
	if err != nil {
		return false, "", err
	}
	defer c.Close()
	if _, err = safe.StateGetByID[*omnires.Cluster](ctx, c.State, cluster.OmniName); err == nil {
		exists = true
		var id *omnires.ClusterUUID
		if id, err = safe.StateGetByID[*omnires.ClusterUUID](ctx, c.State, cluster.OmniName); err == nil {
			uuid = id.TypedSpec().Value.GetUuid()
		}
	}
	if err != nil && !state.IsNotFoundError(err) {
		return false, "", fmt.Errorf("asking Omni for cluster %s: %s", cluster.OmniName, omni.Words(err))
	}
	return exists, uuid, nil
}

// checkNameFree keeps a run that knows nothing of an earlier one from making machines that could never join.
func (w *workflow) checkNameFree(ctx context.Context) error {
	if w.Input.omni == nil {
		// The manifests do not say how to ask Omni, as with another provider's control plane.
		if w.journal.ClusterUUID != "" {
			return fmt.Errorf("the seed no longer holds cluster %s, which may have been moved: if it is gone, run `omnebula up --abort` first", w.clusterKey())
		}
		return nil
	}
	exists, _, err := w.lookInOmni(ctx)
	if exists {
		return fmt.Errorf("there is a cluster %s in Omni already, which no seed of %s holds: if it is this one, it was brought up or moved "+
			"elsewhere; if not, choose another name", w.Input.omni.OmniName, w.Folder)
	}
	return err
}

// forgetIfDeleted lets a finished cluster be made again once it has been deleted, by whatever means.
func (w *workflow) forgetIfDeleted(ctx context.Context) error {
	local, err := seed.Inspect(w.Folder.Seed())
	finished := w.journal.Stage == done || (w.journal.Stage == stopped && w.journal.Seed == nil && !local.Exists)
	if err != nil || !finished || w.Input.omni == nil {
		return err
	}
	exists, uuid, err := w.lookInOmni(ctx)
	if err != nil || (exists && uuid == w.journal.ClusterUUID) {
		return err
	}
	w.journal = journal{Namespace: w.Input.Namespace, Name: w.Input.Name}
	return Forget(w.Folder)
}

// issueKubeconfig needs no management cluster, so it works when the last token has expired.
func (w *workflow) issueKubeconfig(ctx context.Context) ([]byte, error) {
	cluster := w.Input.omni
	c, err := omni.Dial(cluster.Connection)
	if err != nil {
		return nil, err
	}
	defer c.Close()
	lifetime := omniControlPlaneIn(w.Input.expanded).Spec.Kubeconfig.Lifetime()
	issued, err := (&omni.Session{Client: c, CA: cluster.Connection.CA}).IssueKubeconfig(ctx, omni.KubeconfigRequest{
		Cluster: cluster.OmniName, User: tokenUser, Groups: []string{"system:masters"}, Lifetime: lifetime,
	})
	if err != nil {
		return nil, fmt.Errorf("asking Omni for a token: %w", err)
	}
	if known := w.journal.ClusterUUID; known != "" && known != issued.ClusterUUID {
		return nil, fmt.Errorf("cluster %s in Omni has the UUID %s, and the one that was made had %s", cluster.OmniName, issued.ClusterUUID, known)
	}
	return issued.Marshal(w.Input.Name)
}
