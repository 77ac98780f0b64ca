package omni

import (
	"context"
	"errors"
	"strings"

	"github.com/siderolabs/omni/client/api/omni/management"
)

// PreCheck has Omni look for what a Kubernetes version would break in a cluster, such as removed APIs in use.
func (s *Session) PreCheck(ctx context.Context, cluster, version string) error {
	err := s.Management.WithCluster(cluster).KubernetesUpgradePreChecks(ctx, strings.TrimPrefix(version, "v"))
	if err == nil || errors.Is(err, ErrBusy) {
		return err
	}
	return errors.New(Words(err))
}

// SyncBootstrapManifests brings kube-proxy, CoreDNS and Talos's other manifests to a cluster's versions.
// Omni also waits for their rollout; what it applied before the deadline stays applied.
func (s *Session) SyncBootstrapManifests(ctx context.Context, cluster string) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	err := s.Management.WithCluster(cluster).KubernetesSyncManifests(ctx, false, func(*management.KubernetesSyncManifestResponse) error { return nil })
	if err != nil {
		return errors.New(Words(err))
	}
	// Omni's client takes a cancelled call for a finished one.
	return ctx.Err()
}
