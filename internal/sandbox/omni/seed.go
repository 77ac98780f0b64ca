package omni

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"

	"github.com/blang/semver/v4"
	"github.com/cosi-project/runtime/pkg/resource"
	"github.com/cosi-project/runtime/pkg/safe"
	"github.com/cosi-project/runtime/pkg/state"
	"github.com/google/uuid"
	"github.com/siderolabs/omni/client/api/omni/specs"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"
	"github.com/siderolabs/omni/client/pkg/omni/resources/siderolink"
	"github.com/siderolabs/omni/client/pkg/omni/resources/system"
)

const backendVersion = "v1.9.3"

// A series is a minor release and its last known patch release.
type series struct{ minor, lastPatch uint64 }

var (
	talosSeries      = []series{{11, 6}, {12, 7}, {13, 9}}
	kubernetesSeries = []series{{29, 15}, {30, 14}, {31, 14}, {32, 11}, {33, 7}, {34, 4}, {35, 2}, {36, 1}}
)

func releases(all []series) (versions []semver.Version) {
	for _, s := range all {
		for patch := range s.lastPatch + 1 {
			versions = append(versions, semver.Version{Major: 1, Minor: s.minor, Patch: patch})
		}
	}
	return versions
}

// talosVersion describes a Talos release. Talos 1.N runs the six Kubernetes minors up to 1.(N+23).
func talosVersion(version semver.Version) *omnires.TalosVersion {
	res := omnires.NewTalosVersion(version.String())
	spec := res.TypedSpec().Value
	spec.Version = version.String()
	for _, kubernetes := range releases(kubernetesSeries) {
		if newest := version.Minor + 23; kubernetes.Minor <= newest && kubernetes.Minor > newest-6 {
			spec.CompatibleKubernetesVersions = append(spec.CompatibleKubernetesVersions, kubernetes.String())
		}
	}
	for _, other := range releases(talosSeries) {
		if other.GT(version) && other.Minor <= version.Minor+1 {
			spec.UpgradableTalosVersions = append(spec.UpgradableTalosVersions, other.String())
		}
	}
	return res
}

// talosVersions lists 1.11 to 1.13, and one release each that is deprecated and unsupported.
func talosVersions() []resource.Resource {
	deprecated, unsupported := talosVersion(semver.MustParse("1.8.4")), talosVersion(semver.MustParse("1.14.0"))
	deprecated.TypedSpec().Value.Deprecated = true
	unsupported.TypedSpec().Value.Unsupported = true
	all := []resource.Resource{deprecated, unsupported}
	for _, version := range releases(talosSeries) {
		all = append(all, talosVersion(version))
	}
	return all
}

func (s *Server) seed(ctx context.Context) error {
	version := system.NewSysVersion(system.SysVersionID)
	version.TypedSpec().Value.BackendVersion = backendVersion
	version.TypedSpec().Value.InstanceName = "sandbox"
	features := omnires.NewFeaturesConfig(omnires.FeaturesConfigID)
	features.TypedSpec().Value.Account = &specs.Account{Id: uuid.NewString(), Name: "sandbox"}
	features.TypedSpec().Value.EnableWorkloadProxying = true
	for _, res := range slices.Concat(talosVersions(), []resource.Resource{version, features}) {
		if err := s.store.Create(ctx, res, state.WithCreateOwner(controllerName)); err != nil {
			return err
		}
	}
	token, err := s.NewJoinToken(ctx, "initial token")
	if err != nil {
		return err
	}
	defaultToken := siderolink.NewDefaultJoinToken()
	defaultToken.TypedSpec().Value.TokenId = token
	return s.store.Create(ctx, defaultToken)
}

// NewJoinToken creates a join token that does not expire, and returns it.
func (s *Server) NewJoinToken(ctx context.Context, name string) (string, error) {
	token := siderolink.NewJoinToken(rand.Text())
	token.TypedSpec().Value.Name = name
	if err := s.State().Create(ctx, token); err != nil {
		return "", fmt.Errorf("creating join token %q: %w", name, err)
	}
	return token.Metadata().ID(), nil
}

// RevokeJoinToken stops new machines from joining with a token.
func (s *Server) RevokeJoinToken(ctx context.Context, token string) error {
	_, err := safe.StateUpdateWithConflicts(ctx, s.State(), siderolink.NewJoinToken(token).Metadata(), func(res *siderolink.JoinToken) error {
		res.TypedSpec().Value.Revoked = true
		return nil
	})
	return err
}

func (s *Server) defaultJoinToken(ctx context.Context) (string, error) {
	token, ok := find[*siderolink.DefaultJoinToken](ctx, s.store, siderolink.DefaultJoinTokenID)
	if !ok {
		return "", errors.New("there is no default join token")
	}
	return token.TypedSpec().Value.TokenId, nil
}
