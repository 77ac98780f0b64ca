package opennebula

import (
	"golang.org/x/mod/semver"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/clustertalos"
	"github.com/omnebula/omnebula/internal/imagefactory"
	"github.com/omnebula/omnebula/internal/progress"
)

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

// admitTalos returns a Talos source with its version, or why the cluster cannot use it.
func admitTalos(t clustertalos.Version, source infrav1.OpenNebulaImageSource) (infrav1.OpenNebulaImageSource, *progress.Wait) {
	source = withTalosVersion(source, t.Newest)
	version := imagefactory.VersionOf(source.URL)
	if source.Talos != nil {
		version = source.Talos.Version
	}
	switch {
	case version == "":
		return source, progress.Waitf(infrav1.TalosVersionUnknownReason,
			"the Cluster has no OmniControlPlane to take a Talos version from; set image.talos.version")
	case t.Newest != "" && semver.Compare(clustertalos.WithV(version), t.Newest) > 0:
		return source, progress.Waitf(infrav1.ImageTooNewReason,
			"the image's Talos %s is newer than the cluster's %s; upgrade the cluster first, or leave out image.talos.version", clustertalos.WithV(version), t.Newest)
	}
	return source, nil
}
