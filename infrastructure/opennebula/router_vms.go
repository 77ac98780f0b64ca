package opennebula

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	one "github.com/omnebula/omnebula/internal/opennebula"
	"github.com/omnebula/omnebula/internal/progress"
)

// growRouter adds the VMs that are missing, and returns nil once all the wanted ones run.
func (p *clusterPass) growRouter(ctx context.Context, router one.Router, plan routerPlan) error {
	if plan.create > 0 {
		return p.mem.instantiate.try(p.timing, func() error {
			return p.failed("cannot create the router's VMs", p.createRouterVMs(ctx, router, plan.create))
		})
	}
	if err := p.confirm(ctx, theRouterVMs); err != nil {
		return err
	}
	switch {
	case len(plan.starting) > 0:
		return p.watchFor(progress.Waitf(infrav1.RouterStartingReason, "the router's %s", describe(plan.starting[0])))
	case len(plan.broken) > 0:
		return progress.Waitf(infrav1.RouterFailedReason,
			"the router's %s, and it was itself a replacement; correct spec.router, or terminate the VM to have another tried", describe(plan.broken[len(plan.broken)-1]))
	}
	return nil
}

func (p *clusterPass) createRouterVMs(ctx context.Context, router one.Router, count int) error {
	spec := p.infra.Spec
	var attributes one.Template
	// The image comes before any call, because a wait for it is retried often.
	if spec.Router.Image != nil {
		disk, err := p.images.disk(ctx, p.cloud.Session, p.infra, p.cluster, *spec.Router.Image)
		if err != nil {
			return err
		}
		attributes = attributes.WithVectors("DISK", disk)
	}
	// The VMs may be missing because the router was deleted, which only its own pool shows.
	routers, err := p.cloud.RoutersLabelled(ctx, p.mark())
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(routers, func(r one.Router) bool { return r.ID == router.ID }) {
		p.mem.router = nil
		return p.timing.interim()
	}
	base, err := p.routerTemplate(ctx)
	if err != nil {
		return err
	}
	nameservers, err := p.upstreamNameservers(ctx, router)
	if err != nil {
		return err
	}
	backends, err := p.backendsToWrite(ctx, router)
	if err != nil {
		return err
	}
	variables := renderRouterContext(spec, base.Template.Vector("CONTEXT"), nameservers)
	attributes = attributes.
		With("LABELS", renderLabels(base.Template, p.mark())+","+routerRevision(*spec.Router, router.ID)).
		WithVectors("CONTEXT", withBalancer(variables, renderBalancer(spec.LoadBalancer, floatingIPs(router)[0], backends)))
	return p.createOnce(ctx, theRouterVMs, func() error { return p.cloud.CreateRouterVMs(ctx, router.ID, count, base.ID, attributes) })
}

// routerTemplate returns the user's template or the cluster's own. OpenNebula makes router VMs only from a stored
// one; ours has no disk, so it never has to change.
func (p *clusterPass) routerTemplate(ctx context.Context) (*one.Object, error) {
	if ref := p.infra.Spec.Router.Template; ref != nil {
		base, err := baseTemplate(ctx, p.cloud.Session, *ref)
		if err == nil && !strings.EqualFold(base.Template.Get("VROUTER"), "YES") {
			err = progress.Waitf(infrav1.RequestRefusedReason, "VM template %d is not for routers; give it VROUTER=YES, or set spec.router.image instead", base.ID)
		}
		return base, err
	}
	templates, err := p.cloud.TemplatesLabelled(ctx, p.mark())
	if err != nil {
		return nil, err
	}
	if len(templates) > 0 {
		return &templates[0], p.confirm(ctx, theRouterTemplate)
	}
	attributes := one.Template{}.With("NAME", nameFromMark(p.mark(), "router")).With("LABELS", p.mark()).
		With("VROUTER", "YES").With("CPU", "1").With("VCPU", "1").With("MEMORY", "512").
		WithVectors("NIC_DEFAULT", one.Template{}.With("MODEL", "virtio"))
	return nil, p.createOnce(ctx, theRouterTemplate, func() error { return p.cloud.CreateTemplate(ctx, attributes) })
}

// upstreamNameservers returns where the router forwards DNS queries. A cloud often lets none out to the root servers.
func (p *clusterPass) upstreamNameservers(ctx context.Context, router one.Router) ([]string, error) {
	switch spec := p.infra.Spec; {
	case !servesDNS(spec):
		return nil, nil
	case len(spec.Router.Nameservers) > 0:
		return spec.Router.Nameservers, nil
	case len(spec.Networks.Public.DNS) > 0:
		return spec.Networks.Public.DNS, nil
	}
	id, err := strconv.Atoi(router.Template.Vector("NIC").Get("NETWORK_ID"))
	if err != nil {
		return nil, fmt.Errorf("reading the public network's ID in router %d: %w", router.ID, err)
	}
	public, err := p.cloud.ReadAddressSpace(ctx, id)
	return strings.Fields(public.Template.Get("DNS")), err
}

// terminateRouterVMs asks for the VMs to be destroyed, and again for as long as they stay. It returns nil only if
// there are none.
func (p *clusterPass) terminateRouterVMs(ctx context.Context, vms []one.VM, reason string) error {
	if len(vms) == 0 {
		return nil
	}
	wait := progress.Waitf(reason, "the router's %s; waiting until it is DONE", describe(vms[0]))
	if !slices.ContainsFunc(vms, func(vm one.VM) bool { return vm.AcceptsTerminate() }) {
		return p.watchFor(wait)
	}
	refusal := p.mem.terminate.try(p.timing, func() error {
		var refusal error
		for _, vm := range vms {
			if vm.AcceptsTerminate() {
				if err := p.cloud.TerminateVM(ctx, vm.ID); one.KindOf(err) != one.WrongState {
					refusal = weightiest(refusal, p.failed(fmt.Sprintf("cannot terminate the router's VM %d", vm.ID), err))
				}
			}
		}
		return weightiest(refusal, wait, p.touched())
	})
	return weightiest(refusal, p.watchFor(wait))
}
