package omni

import (
	"context"

	"github.com/siderolabs/omni/client/api/omni/management"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
)

// KubernetesUpgradePreChecks finds removed APIs only when FailPreChecks says so.
func (m *managementService) KubernetesUpgradePreChecks(ctx context.Context, request *management.KubernetesUpgradePreChecksRequest) (*management.KubernetesUpgradePreChecksResponse, error) {
	response := &management.KubernetesUpgradePreChecksResponse{}
	err := m.withRunningCluster(ctx, func(c *cluster) error {
		if c.finishedKubernetes == "" {
			return status.Error(codes.FailedPrecondition, "the cluster has never been ready, so its version is not known")
		}
		if err := validateKubernetesChange(c.finishedKubernetes, request.NewVersion, ""); err != nil {
			return status.Error(codes.InvalidArgument, err.Error())
		}
		response.Reason = m.server.upgradeFaults.preCheckFailure
		if response.Ok = response.Reason == ""; response.Ok {
			c.record(PreChecked, "", request.NewVersion)
		}
		return nil
	})
	return response, err
}

// KubernetesSyncManifests is recorded and applies nothing: simulated clusters run no Pods.
func (m *managementService) KubernetesSyncManifests(request *management.KubernetesSyncManifestRequest, stream grpc.ServerStreamingServer[management.KubernetesSyncManifestResponse]) error {
	return m.withRunningCluster(stream.Context(), func(c *cluster) error {
		if reason := m.server.upgradeFaults.manifestFailure; reason != "" {
			return status.Error(codes.Internal, reason)
		}
		if !request.DryRun {
			c.record(ManifestsSynced, "", c.lastKubernetes)
		}
		return nil
	})
}

// withRunningCluster does an operator's work on the cluster that the call names, under the server's lock.
func (m *managementService) withRunningCluster(ctx context.Context, do func(*cluster) error) error {
	if err := callerOf(ctx).require(RoleOperator); err != nil {
		return err
	}
	names := metadata.ValueFromIncomingContext(ctx, "context")
	if len(names) == 0 {
		return status.Error(codes.InvalidArgument, "the cluster name is not set")
	}
	m.server.mu.Lock()
	defer m.server.mu.Unlock()
	switch c := m.server.clusters[names[0]]; {
	case c == nil:
		return status.Errorf(codes.NotFound, "cluster %q does not exist", names[0])
	case !c.up():
		return status.Error(codes.FailedPrecondition, "the cluster's Kubernetes API does not answer")
	default:
		return do(c)
	}
}
