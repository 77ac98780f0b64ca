package daemon

import (
	"path"

	"github.com/omnebula/omnebula/internal/localcluster"
	"github.com/omnebula/omnebula/internal/programs"
	"github.com/omnebula/omnebula/internal/release"
)

// addOptionalImages lets a sandbox run providers that it does not install itself, where they have been built.
func addOptionalImages(images map[string]localcluster.Program) {
	if found, err := programs.Find(programs.KubeadmBootstrap); err == nil {
		images[path.Base(release.KubeadmBootstrapImage)] = localcluster.Program{Path: found}
	}
}
