package kubeconfigexport

import (
	"context"
	"errors"
	"fmt"

	"github.com/cosi-project/runtime/pkg/safe"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/internal/omni"
	"github.com/omnebula/omnebula/internal/omnitemplate"
	"github.com/omnebula/omnebula/internal/ownership"
	"github.com/omnebula/omnebula/internal/progress"
)

// origin is the cluster in Omni that tokens are for, and the way to it.
type origin struct {
	omnitemplate.Owner
	uuid string
	// api and ca are those of the connection. proxy is where the control plane last saw Omni's Kubernetes proxy.
	api, ca, proxy string
}

// locate follows a Cluster, which may be nil, into Omni.
func (r *reconciler) locate(ctx context.Context, name string, cluster *clusterv1.Cluster) (origin, *omni.Session, error) {
	if err := usable(name, cluster); err != nil {
		return origin{}, nil, err
	}
	pool, err := r.backEnd.sessions()
	if err != nil {
		return origin{}, nil, err
	}
	controlPlane, err := r.controlPlaneOf(ctx, cluster)
	if err != nil {
		return origin{}, nil, err
	}
	// The control plane holds the connection. An export needs no hold, as it leaves nothing in Omni to remove.
	session, err := pool.For(ctx, controlPlane)
	if err != nil {
		return origin{}, nil, err
	}
	found, err := observeOrigin(session, controlPlane)
	found.api, found.ca = session.Endpoint, session.CA
	return found, session, err
}

func usable(name string, cluster *clusterv1.Cluster) error {
	switch {
	case cluster == nil:
		return progress.Waitf(addonsv1.ClusterNotFoundReason, "Cluster %s does not exist", name)
	case !cluster.DeletionTimestamp.IsZero():
		return progress.Waitf(addonsv1.ClusterDeletingReason, "Cluster %s is being deleted, so its token is no longer renewed", name)
	case !cluster.Spec.ControlPlaneRef.IsDefined():
		return progress.Waitf(addonsv1.ControlPlaneUnavailableReason, "waiting for Cluster %s to name its control plane", name)
	case controlplanev1.NameOfOmniControlPlane(cluster) == "":
		return progress.Waitf(addonsv1.NotAnOmniClusterReason,
			"only Omni issues these tokens, and the control plane of Cluster %s is a %s", name, cluster.Spec.ControlPlaneRef.Kind)
	default:
		return nil
	}
}

func (r *reconciler) controlPlaneOf(ctx context.Context, cluster *clusterv1.Cluster) (*controlplanev1.OmniControlPlane, error) {
	name, controlPlane := cluster.Spec.ControlPlaneRef.Name, &controlplanev1.OmniControlPlane{}
	switch err := r.client.Get(ctx, client.ObjectKey{Namespace: cluster.Namespace, Name: name}, controlPlane); {
	case apierrors.IsNotFound(err):
		// One that appears with another Cluster's label wakes no export of this one.
		return nil, progress.Waitf(addonsv1.ControlPlaneUnavailableReason, "OmniControlPlane %s does not exist", name).RetryAfter(providerRetry)
	case err != nil:
		return nil, fmt.Errorf("reading OmniControlPlane %s: %w", name, err)
	case ownership.ClusterName(controlPlane) != cluster.Name:
		return nil, progress.Waitf(addonsv1.ControlPlaneUnavailableReason, "OmniControlPlane %s does not belong to Cluster %s", name, cluster.Name)
	default:
		return controlPlane, nil
	}
}

func observeOrigin(remote omni.Reader, controlPlane *controlplanev1.OmniControlPlane) (origin, error) {
	spec := controlPlane.Spec
	found := origin{
		Owner: omnitemplate.OwnerOf(controlPlane),
		proxy: spec.ControlPlaneEndpoint.String(),
	}
	cluster, id := omni.Get[*omnires.Cluster](remote, found.Cluster), omni.Get[*omnires.ClusterUUID](remote, found.Cluster)
	if cluster != nil && !found.Owns(cluster) {
		return origin{}, progress.Waitf(addonsv1.ForeignOmniClusterReason,
			"Omni's cluster %s does not carry the mark of OmniControlPlane %s; its conditions say why", found.Cluster, controlPlane.Name)
	}
	if cluster == nil || omni.TearingDown(cluster) || id == nil || !spec.ControlPlaneEndpoint.IsValid() {
		return origin{}, progress.Waitf(addonsv1.ControlPlaneUnavailableReason,
			"waiting for OmniControlPlane %s to have a cluster in Omni and an endpoint", controlPlane.Name)
	}
	found.uuid = id.TypedSpec().Value.GetUuid()
	return found, nil
}

// issue gets a token for this very cluster. Omni goes by the name alone, which the cache may not know to have changed hands.
func (o origin) issue(ctx context.Context, session *omni.Session, request omni.KubeconfigRequest) (omni.Kubeconfig, error) {
	cluster, err := safe.StateGetByID[*omnires.Cluster](ctx, session.State, o.Cluster)
	if err != nil {
		return omni.Kubeconfig{}, errors.New(omni.Words(err))
	}
	if !o.Owns(cluster) {
		return omni.Kubeconfig{}, fmt.Errorf("cluster %s no longer carries the control plane's mark", o.Cluster)
	}
	kubeconfig, err := session.IssueKubeconfig(ctx, request)
	if err == nil && kubeconfig.ClusterUUID != o.uuid {
		return omni.Kubeconfig{}, fmt.Errorf("cluster %s has just been replaced", o.Cluster)
	}
	return kubeconfig, err
}
