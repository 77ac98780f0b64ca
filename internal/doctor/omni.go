package doctor

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/cosi-project/runtime/pkg/safe"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"
	"github.com/siderolabs/omni/client/pkg/omni/resources/virtual"
	"golang.org/x/mod/semver"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/internal/omni"
	"github.com/omnebula/omnebula/internal/omnitemplate"
	"github.com/omnebula/omnebula/internal/upgrade"
)

// omniTimeout bounds the lists, which are streams and so have no deadline of their own.
const omniTimeout = time.Minute

func checkOmni(ctx context.Context, report *Report, objects *Objects, conn *controlplanev1.OmniConnection, fallback Fallback) {
	ctx, cancel := context.WithTimeout(ctx, omniTimeout)
	defer cancel()
	found := report.About(subjectOf(omniConnectionKind.Kind, conn))
	remote := connectToOmni(ctx, found, objects, conn, fallback)
	if remote != nil {
		defer remote.Close()
		checkRole(ctx, found, remote)
	}
	for _, controlPlane := range objects.omniControlPlanes {
		if controlPlane.Namespace != conn.Namespace || controlPlane.ConnectionName() != conn.Name {
			continue
		}
		found := report.About(subjectOf(omniControlPlaneKind.Kind, controlPlane))
		if remote == nil {
			found.Skipf(OmniVersionsCheck, "Omni cannot be asked")
			continue
		}
		releases, err := readReleases(ctx, remote)
		if err != nil {
			failConnection(found, omni.Explain(err))
			continue
		}
		wanted := upgrade.Versions{Kubernetes: controlPlane.Spec.Version, Talos: controlPlane.Spec.Talos.Tag()}
		checkVersions(found, releases, wanted, runningTalos(ctx, remote, objects.omniNameOf(controlPlane)))
	}
}

func connectToOmni(ctx context.Context, found Findings, objects *Objects, conn *controlplanev1.OmniConnection, fallback Fallback) *omni.Client {
	settings, ok := objects.settingsOf(ctx, found, conn, controlplanev1.DefaultServiceAccountKey, fallback)
	if !ok {
		return nil
	}
	remote, err := omni.Dial(settings)
	if err != nil {
		failConnection(found, err)
		return nil
	}
	features, err := safe.StateGetByID[*omnires.FeaturesConfig](ctx, remote.State, omnires.FeaturesConfigID)
	if err != nil {
		failConnection(found, omni.Explain(err))
	} else if account := features.TypedSpec().Value.GetAccount(); checkInstallation(found, conn, cmp.Or(account.GetId(), account.GetName())) {
		checkEncryption(found, settings)
		return remote
	}
	remote.Close()
	return nil
}

func checkRole(ctx context.Context, found Findings, remote *omni.Client) {
	const fix = "make a key with `omnictl serviceaccount create --use-user-role=false --role Operator NAME` and put it in the Secret"
	user, err := safe.StateGetByID[*virtual.CurrentUser](ctx, remote.State, virtual.CurrentUserID)
	if err != nil {
		found.Failf(OmniRoleCheck, fix, "%v", omni.Explain(err))
		return
	}
	switch account := user.TypedSpec().Value; account.GetRole() {
	case "Operator":
		found.Passf(OmniRoleCheck, "%s is an Operator", account.GetIdentity())
	case "Admin":
		found.Warnf(OmniRoleCheck, fix, "%s is an Admin, and Operator is enough", account.GetIdentity())
	default:
		found.Failf(OmniRoleCheck, fix, "%s has the role %s, which cannot make clusters", account.GetIdentity(), account.GetRole())
	}
}

// release is a Talos version that Omni supports.
type release struct {
	kubernetes []string
	deprecated bool
}

// readReleases gives every version its leading v.
func readReleases(ctx context.Context, remote *omni.Client) (map[string]release, error) {
	list, err := safe.StateListAll[*omnires.TalosVersion](ctx, remote.State)
	if err != nil {
		return nil, err
	}
	releases := map[string]release{}
	for talos := range list.All() {
		if spec := talos.TypedSpec().Value; !spec.GetUnsupported() {
			r := release{deprecated: spec.GetDeprecated()}
			for _, version := range spec.GetCompatibleKubernetesVersions() {
				r.kubernetes = append(r.kubernetes, upgrade.Normalize(version))
			}
			releases[upgrade.Normalize(talos.Metadata().ID())] = r
		}
	}
	return releases, nil
}

// runningTalos returns "" for a cluster that Omni does not show, which is then judged as a new one.
func runningTalos(ctx context.Context, remote *omni.Client, name string) string {
	cluster, err := safe.StateGetByID[*omnires.Cluster](ctx, remote.State, name)
	if err != nil {
		return ""
	}
	return upgrade.Normalize(cluster.TypedSpec().Value.GetTalosVersion())
}

func (o *Objects) omniNameOf(controlPlane *controlplanev1.OmniControlPlane) string {
	name := controlPlane.Name
	for _, cluster := range o.clusters {
		if cluster.Namespace == controlPlane.Namespace && controlplanev1.NameOfOmniControlPlane(cluster) == controlPlane.Name {
			name = cluster.Name
		}
	}
	return cmp.Or(controlPlane.Spec.OmniClusterName, omnitemplate.ClusterName(controlPlane.Namespace, name))
}

func checkVersions(found Findings, releases map[string]release, wanted upgrade.Versions, runningTalos string) {
	var current []string
	for version, r := range releases {
		if !r.deprecated {
			current = append(current, version)
		}
	}
	otherTalos := "set spec.talos.version to one that it offers, such as " + newestOfEachMinor(current)
	switch talos, offered := releases[wanted.Talos]; {
	case !offered:
		found.Failf(OmniVersionsCheck, otherTalos, "this Omni does not offer Talos %s", wanted.Talos)
	case talos.deprecated && !releases[runningTalos].deprecated:
		found.Failf(OmniVersionsCheck, otherTalos, "this Omni has deprecated Talos %s", wanted.Talos)
	case !slices.Contains(talos.kubernetes, wanted.Kubernetes):
		found.Failf(OmniVersionsCheck, "set spec.version to one that it offers, such as "+newestOfEachMinor(talos.kubernetes),
			"this Omni does not offer Kubernetes %s on Talos %s", wanted.Kubernetes, wanted.Talos)
	case talos.deprecated:
		found.Warnf(OmniVersionsCheck, otherTalos, "this Omni has deprecated Talos %s, and allows it only to clusters that are on such a version", wanted.Talos)
	default:
		found.Passf(OmniVersionsCheck, "Omni offers Kubernetes %s on Talos %s", wanted.Kubernetes, wanted.Talos)
	}
}

func newestOfEachMinor(versions []string) string {
	const shown = 3
	versions = slices.DeleteFunc(slices.Clone(versions), func(v string) bool { return semver.Prerelease(v) != "" })
	slices.SortFunc(versions, func(a, b string) int { return semver.Compare(b, a) })
	versions = slices.CompactFunc(versions, func(a, b string) bool { return semver.MajorMinor(a) == semver.MajorMinor(b) })
	return strings.Join(versions[:min(len(versions), shown)], ", ")
}
