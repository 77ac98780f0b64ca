package opennebula

import (
	"cmp"
	"context"
	"fmt"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/progress"
)

// removeRouter returns nil once a look finds nothing of the router. The VMs go first: deleting the router frees its
// addresses at once, even if a VM goes on answering for them.
func (p *clusterPass) removeRouter(ctx context.Context) error {
	if p.infra.Spec.Router == nil {
		return nil
	}
	if err := p.requireCurrentList(); err != nil {
		return err
	}
	if vms := p.cloud.inventory.Labelled(p.mark()); len(vms) > 0 {
		return p.terminateRouterVMs(ctx, vms, infrav1.VMTerminatingReason)
	}
	return p.mem.sweep.try(p.timing, func() error {
		if err := p.deleteRouters(ctx); err != nil {
			return p.failed("cannot delete the router", err)
		}
		return p.failed("cannot delete the router's template", p.deleteRouterTemplates(ctx))
	})
}

func (p *clusterPass) deleteRouters(ctx context.Context) error {
	routers, err := p.cloud.RoutersLabelled(ctx, p.mark())
	if err != nil {
		return err
	}
	if len(routers) == 0 {
		// A router that is gone can get no more VMs.
		return p.confirm(ctx, theRouterVMs)
	}
	if err := p.confirm(ctx, theRouter); err != nil {
		return err
	}
	router := routers[0]
	if len(router.VMs) > 0 {
		// Deleting the router would terminate it. If it is only too young for the list, the next one has it.
		return weightiest(progress.Waitf(infrav1.VMNotOwnedReason,
			"router %d still has VM %d, which is not seen with this cluster's mark and is left alone; terminate it, or add %s to its LABELS",
			router.ID, router.VMs[0], p.mark()), p.touched())
	}
	err = p.cloud.DeleteRouter(ctx, router.ID)
	return cmp.Or(err, p.touched())
}

func (p *clusterPass) deleteRouterTemplates(ctx context.Context) error {
	templates, err := p.cloud.TemplatesLabelled(ctx, p.mark())
	if err != nil || len(templates) == 0 {
		return err
	}
	if err := p.confirm(ctx, theRouterTemplate); err != nil {
		return err
	}
	for _, template := range templates {
		if err := p.cloud.DeleteTemplate(ctx, template.ID); err != nil {
			return fmt.Errorf("template %d: %w", template.ID, err)
		}
	}
	return nil
}
