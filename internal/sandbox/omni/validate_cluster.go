package omni

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/blang/semver/v4"
	"github.com/siderolabs/omni/client/api/omni/specs"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"
)

func (s *Server) validateCluster(ctx context.Context, old, res *omnires.Cluster) error {
	spec := res.TypedSpec().Value
	validator := omnires.ClusterValidator{
		ID:                res.Metadata().ID(),
		KubernetesVersion: spec.KubernetesVersion,
		TalosVersion:      spec.TalosVersion,
		EncryptionEnabled: omnires.GetEncryptionEnabled(res),
	}
	if err := errors.Join(validator.Validate(), validateFeatures(spec)); err != nil {
		return err
	}
	if old == nil {
		return s.validateVersions(ctx, nil, spec)
	}
	previous := old.TypedSpec().Value
	switch {
	case hasAnnotation(old, omnires.ClusterLocked) && hasAnnotation(res, omnires.ClusterLocked):
		return s.requireUnlocked(ctx, res.Metadata().ID())
	case omnires.GetEncryptionEnabled(old) != omnires.GetEncryptionEnabled(res):
		return errors.New("disk encryption cannot be changed once the cluster exists")
	case previous.TalosVersion == spec.TalosVersion && previous.KubernetesVersion == spec.KubernetesVersion:
		return nil
	}
	if err := s.validateVersions(ctx, previous, spec); err != nil {
		return err
	}
	initialTalos, finishedKubernetes := previous.TalosVersion, ""
	if c := s.clusters[res.Metadata().ID()]; c != nil {
		initialTalos, finishedKubernetes = c.initialTalos, c.finishedKubernetes
	}
	if minor(spec.TalosVersion) < minor(initialTalos) {
		return fmt.Errorf("cannot go to Talos %s: the cluster was created with %s", spec.TalosVersion, initialTalos)
	}
	return validateKubernetesChange(previous.KubernetesVersion, spec.KubernetesVersion, finishedKubernetes)
}

func validateFeatures(spec *specs.ClusterSpec) error {
	if spec.GetFeatures().GetUseEmbeddedDiscoveryService() {
		return errors.New("the embedded discovery service is not enabled on this server")
	}
	interval := spec.GetBackupConfiguration().GetInterval().AsDuration()
	if interval != 0 && (interval < time.Hour || interval > 24*time.Hour) {
		return fmt.Errorf("the backup interval must be between 1h and 24h, not %s", interval)
	}
	return nil
}

func (s *Server) validateVersions(ctx context.Context, previous, spec *specs.ClusterSpec) error {
	talos, ok := find[*omnires.TalosVersion](ctx, s.store, spec.TalosVersion)
	if !ok {
		return fmt.Errorf("invalid talos version %q: it is not known", spec.TalosVersion)
	}
	current, ok := find[*omnires.TalosVersion](ctx, s.store, previous.GetTalosVersion())
	alreadyDeprecated := ok && current.TypedSpec().Value.Deprecated
	switch version := talos.TypedSpec().Value; {
	case version.Unsupported:
		return fmt.Errorf("invalid talos version %q: it is not supported by this Omni", spec.TalosVersion)
	case version.Deprecated && !alreadyDeprecated:
		return fmt.Errorf("invalid talos version %q: it is deprecated", spec.TalosVersion)
	case !slices.Contains(version.CompatibleKubernetesVersions, spec.KubernetesVersion):
		return fmt.Errorf("invalid kubernetes version %q: it is not compatible with talos version %q", spec.KubernetesVersion, spec.TalosVersion)
	}
	return nil
}

// validateKubernetesChange compares with the previous spec, not with what runs, as Omni does.
func validateKubernetesChange(from, to, lastFinished string) error {
	if step := minor(to) - minor(from); step == 0 || step == 1 || to == lastFinished {
		return nil
	}
	return fmt.Errorf("cannot go from Kubernetes %s to %s: only the same minor or the next is allowed", from, to)
}

// minor returns the minor number of a version, or zero if it is malformed.
func minor(version string) int {
	parsed, _ := semver.ParseTolerant(version)
	return int(parsed.Minor)
}
