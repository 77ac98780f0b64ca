package testenv

import (
	"context"
	"fmt"

	"github.com/omnebula/omnebula/internal/programs"
)

// InstallUpstreamCRDs adds the CRDs of other providers in Cluster API's module, such as "bootstrap/kubeadm".
func (e *Environment) InstallUpstreamCRDs(ctx context.Context, providers ...string) error {
	dir, err := programs.ModuleDir(ctx, programs.CoreModule)
	if err != nil {
		return err
	}
	for _, provider := range providers {
		crds, err := readCRDs(dir, provider+"/config/crd/bases/*.yaml")
		if err != nil {
			return err
		}
		if len(crds) == 0 {
			return fmt.Errorf("%s has no CRDs in %s", programs.CoreModule, provider)
		}
		if err := e.Cluster.ApplyObjects(ctx, crds...); err != nil {
			return err
		}
	}
	return nil
}
