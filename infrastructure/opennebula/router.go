package opennebula

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	one "github.com/omnebula/omnebula/internal/opennebula"
	"github.com/omnebula/omnebula/internal/progress"
)

const (
	// maxRouterName leaves room for what OpenNebula adds in the names of the VMs.
	maxRouterName = 100
	// vrrpPasswordLength is the longest that the appliance takes.
	vrrpPasswordLength = 7
)

func (p *clusterPass) convergeRouter(ctx context.Context) error {
	if p.infra.Spec.Router == nil {
		return nil
	}
	if err := p.requireCurrentList(); err != nil {
		return err
	}
	if p.mem.router == nil {
		err := p.mem.allocate.try(p.timing, func() error { return p.failed("cannot create the router", p.allocateRouter(ctx)) })
		if err != nil {
			if p.infra.Status.Router != nil && len(p.cloud.inventory.Labelled(p.mark())) == 0 {
				p.infra.Status.Router.RunningReplicas, p.infra.Status.Router.Backends = 0, nil
			}
			return err
		}
	}
	router, vms := *p.mem.router, p.cloud.inventory.Labelled(p.mark())
	if err := p.publishRouter(ctx, router); err != nil {
		return err
	}
	plan := p.mem.giveUpOn(planRouter(vms, routerRevision(*p.infra.Spec.Router, router.ID), int(p.infra.Spec.Router.Replicas)))
	p.infra.Status.Router.RunningReplicas = int32(plan.running)

	// Each step goes on while another is stuck.
	balanced := p.balance(ctx, router, vms)
	outcome := weightiest(p.growRouter(ctx, router, plan), p.terminateRouterVMs(ctx, plan.doomed, infrav1.RouterUpdatingReason), balanced)
	if outcome == nil {
		p.mem.unsettledSince = time.Time{}
		p.mem.allocate, p.mem.instantiate, p.mem.balance, p.mem.terminate = backoff{}, backoff{}, backoff{}, backoff{}
	}
	return outcome
}

// allocateRouter finds the router and remembers it, or makes it.
func (p *clusterPass) allocateRouter(ctx context.Context) error {
	routers, err := p.cloud.RoutersLabelled(ctx, p.mark())
	if err != nil {
		return err
	}
	if len(routers) == 0 {
		attributes, err := p.renderRouter(ctx)
		if err != nil {
			return err
		}
		return p.createOnce(ctx, theRouter, func() error { return p.cloud.CreateRouter(ctx, attributes) })
	}
	// A call that was served very late may have made a second one. The one in use is the one with the stored addresses.
	keep := max(0, slices.IndexFunc(routers, func(r one.Router) bool {
		return strings.Join(floatingIPs(r), ",") == p.infra.Annotations[infrav1.FloatingIPsAnnotation]
	}))
	for i, duplicate := range routers {
		if i != keep && len(duplicate.VMs) == 0 {
			if err := p.cloud.DeleteRouter(ctx, duplicate.ID); err != nil {
				return p.failed(fmt.Sprintf("cannot delete the duplicate router %d", duplicate.ID), err)
			}
		}
	}
	p.mem.router = &routers[keep]
	return nil
}

func (p *clusterPass) renderRouter(ctx context.Context) (one.Template, error) {
	former := strings.Split(p.infra.Annotations[infrav1.FloatingIPsAnnotation], ",")
	var nics []one.Template
	for i, network := range inNICOrder(p.infra.Spec.Networks) {
		picked, err := selector(ctx, "NETWORK", network.OpenNebulaReference, p.cloud.NetworkNamed)
		if err != nil {
			return nil, err
		}
		address := network.FloatingIP
		if i < len(former) {
			address = cmp.Or(address, former[i])
		}
		nics = append(nics, renderRouterNIC(picked, network, address, i == 0))
	}
	name := p.infra.Namespace + "_" + p.infra.Name
	return one.Template{}.
		With("NAME", name[:min(len(name), maxRouterName)]).
		With("LABELS", p.mark()).
		With(networksAttribute, digestOfJSON(p.infra.Spec.Networks)).
		With("KEEPALIVED_PASSWORD", rand.Text()[:vrrpPasswordLength]).
		WithVectors("NIC", nics...), nil
}

// publishRouter stores the addresses where a move keeps them, and then shows them.
func (p *clusterPass) publishRouter(ctx context.Context, router one.Router) error {
	if err := p.confirm(ctx, theRouter); err != nil {
		return err
	}
	networks, addresses := p.infra.Spec.Networks, floatingIPs(router)
	if router.Template.Get(networksAttribute) != digestOfJSON(networks) || len(addresses) != len(inNICOrder(networks)) || slices.Contains(addresses, "") {
		p.mem.router = nil
		wait := progress.Waitf(infrav1.NetworkMismatchReason,
			"router %d does not have an IPv4 address on each of spec.networks; correct them, or delete the router to have it made again", router.ID)
		p.mem.allocate.extend(wait, p.timing)
		return wait.RetryAfter(p.mem.allocate.remaining())
	}
	err := p.save(ctx, func() {
		metav1.SetMetaDataAnnotation(&p.infra.ObjectMeta, infrav1.FloatingIPsAnnotation, strings.Join(addresses, ","))
		p.noteInstallation()
	})
	if err != nil {
		return err
	}
	status := cmp.Or(p.infra.Status.Router, &infrav1.OpenNebulaRouterStatus{})
	status.ID = int32(router.ID)
	if networks.Public != nil {
		status.PublicIP = addresses[0]
	}
	if networks.Private != nil {
		status.PrivateIP = addresses[len(addresses)-1]
	}
	p.infra.Status.Router = status
	return nil
}

// floatingIPs returns an address per NIC, which is empty on a network without IPv4.
func floatingIPs(router one.Router) []string {
	var addresses []string
	for _, nic := range router.Template.Vectors("NIC") {
		addresses = append(addresses, nic.Get("VROUTER_IP"))
	}
	return addresses
}
