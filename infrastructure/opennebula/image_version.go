package opennebula

import (
	"context"
	"fmt"
	"strings"

	"golang.org/x/mod/semver"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/imagefactory"
	"github.com/omnebula/omnebula/internal/progress"
)

// clusterTalos is the newest Talos version that a cluster's new machines may boot.
type clusterTalos struct {
	// version is empty without an OmniControlPlane.
	version string
	// running is false while no machine is known to run it: at first, and just after a move.
	running bool
}

// talosOf asks the API server, since the control plane's kind need be neither installed nor in the scheme.
func talosOf(ctx context.Context, live client.Reader, cluster *clusterv1.Cluster) (clusterTalos, error) {
	name := controlplanev1.NameOfOmniControlPlane(cluster)
	if name == "" {
		return clusterTalos{}, nil
	}
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(controlplanev1.GroupVersion.WithKind(controlplanev1.OmniControlPlaneKind + "List"))
	err := live.List(ctx, list, client.InNamespace(cluster.Namespace), client.MatchingFields{metav1.ObjectNameField: name})
	if meta.IsNoMatchError(err) || (err == nil && len(list.Items) == 0) {
		return clusterTalos{}, nil
	}
	controlPlane := &controlplanev1.OmniControlPlane{}
	if err == nil {
		err = runtime.DefaultUnstructuredConverter.FromUnstructured(list.Items[0].Object, controlPlane)
	}
	if err != nil {
		return clusterTalos{}, fmt.Errorf("reading the Talos version of OmniControlPlane %s: %w", name, err)
	}
	return talosOfControlPlane(controlPlane), nil
}

// talosOfControlPlane goes by what runs, because the spec may name a version that is refused or has yet to have its turn.
func talosOfControlPlane(controlPlane *controlplanev1.OmniControlPlane) clusterTalos {
	var newest string
	for _, running := range controlPlane.Status.TalosVersions {
		if semver.Compare(withV(running.Version), newest) > 0 {
			newest = withV(running.Version)
		}
	}
	if newest == "" {
		return clusterTalos{version: lowerVersion(controlPlane.Spec.Talos.Version, controlPlane.Annotations[controlplanev1.InitialTalosAnnotation])}
	}
	if upgrade := controlPlane.Status.Upgrade; upgrade.Component == "Talos" {
		newest = lowerVersion(newest, upgrade.Version)
	}
	return clusterTalos{version: newest, running: true}
}

// lowerVersion ignores a second version that is none.
func lowerVersion(version, other string) string {
	if other = withV(other); semver.IsValid(other) && semver.Compare(other, version) < 0 {
		return other
	}
	return version
}

func withV(version string) string { return "v" + strings.TrimPrefix(version, "v") }

func isTalos(source infrav1.OpenNebulaImageSource) bool {
	return source.Talos != nil || imagefactory.VersionOf(source.URL) != ""
}

// withTalosVersion fills in a Talos source's version if it has none.
func withTalosVersion(source infrav1.OpenNebulaImageSource, version string) infrav1.OpenNebulaImageSource {
	if source.Talos != nil && source.Talos.Version == "" {
		source.Talos = source.Talos.DeepCopy()
		source.Talos.Version = version
	}
	return source
}

// admit returns a Talos source with its version, or why the cluster cannot use it.
func (t clusterTalos) admit(source infrav1.OpenNebulaImageSource) (infrav1.OpenNebulaImageSource, *progress.Wait) {
	source = withTalosVersion(source, t.version)
	version := imagefactory.VersionOf(source.URL)
	if source.Talos != nil {
		version = source.Talos.Version
	}
	switch {
	case version == "":
		return source, progress.Waitf(infrav1.TalosVersionUnknownReason,
			"the Cluster has no OmniControlPlane to take a Talos version from; set image.talos.version")
	case t.version != "" && semver.Compare(withV(version), t.version) > 0:
		return source, progress.Waitf(infrav1.ImageTooNewReason,
			"the image's Talos %s is newer than the cluster's %s; upgrade the cluster first, or leave out image.talos.version", withV(version), t.version)
	}
	return source, nil
}
