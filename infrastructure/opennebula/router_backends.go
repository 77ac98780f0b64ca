package opennebula

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/netip"
	"slices"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/apiobject"
	one "github.com/omnebula/omnebula/internal/opennebula"
	"github.com/omnebula/omnebula/internal/ownership"
	"github.com/omnebula/omnebula/internal/progress"
)

// balance gives each running VM the load balancer's ports and backends. It changes one VM at a time, since the
// appliance restarts its services when its context changes.
func (p *clusterPass) balance(ctx context.Context, router one.Router, vms []one.VM) error {
	maps.DeleteFunc(p.mem.balanced, func(id int, _ string) bool {
		return !slices.ContainsFunc(vms, func(vm one.VM) bool { return vm.ID == id })
	})
	backends, err := p.backends(ctx, p.client, router)
	if err != nil {
		return err
	}
	wanted := balancerDigest(renderBalancer(p.infra.Spec.LoadBalancer, floatingIPs(router)[0], backends))
	behind := slices.DeleteFunc(slices.Clone(vms), func(vm one.VM) bool { return vm.Phase() != one.Running || p.mem.balanced[vm.ID] == wanted })
	if len(behind) > 0 {
		if err := p.mem.balance.try(p.timing, func() error { return p.balanceEach(ctx, router, behind, wanted) }); err != nil {
			return err
		}
	}
	p.infra.Status.Router.Backends = backends
	return nil
}

// balanceEach passes over a VM that cannot be changed, since another may be the one that holds the address.
func (p *clusterPass) balanceEach(ctx context.Context, router one.Router, vms []one.VM, wanted string) error {
	var stuck error
	for _, vm := range vms {
		err := p.failed(fmt.Sprintf("cannot update the load balancer of VM %d", vm.ID), p.balanceVM(ctx, router, vm.ID))
		switch wait := progress.AsWait(err); {
		case wait != nil && !isInterim(wait):
			stuck = cmp.Or(stuck, err)
		case err != nil:
			return err
		case p.mem.balanced[vm.ID] != wanted:
			return p.timing.interim() // The cache of machines is behind.
		}
	}
	return stuck
}

// balanceVM returns nil if the VM needs no change. A change counts only once it has been read back.
func (p *clusterPass) balanceVM(ctx context.Context, router one.Router, id int) error {
	backends, err := p.backendsToWrite(ctx, router)
	if err != nil {
		return err
	}
	vm, err := p.cloud.ReadVMDetails(ctx, id)
	if err != nil {
		return err
	}
	variables, balancer := vm.Template.Vector("CONTEXT"), renderBalancer(p.infra.Spec.LoadBalancer, floatingIPs(router)[0], backends)
	if p.mem.balanced[id] = balancerDigest(variables); p.mem.balanced[id] == balancerDigest(balancer) {
		return nil
	}
	if !slices.Contains(one.SplitLabels(vm.Labels), p.mark()) {
		return p.touched()
	}
	delete(p.mem.balanced, id)
	switch err := p.cloud.ReplaceContext(ctx, vm, withBalancer(variables, balancer)); one.KindOf(err) {
	case one.WrongState:
		return progress.Waitf(infrav1.RouterUpdatingReason, "the router's VM %d is %s, and gets its new backends once it is RUNNING", id, vm.State)
	case "":
		ctrl.LoggerFrom(ctx).Info("Updated the load balancer", "vmID", id, "backends", backends)
		return p.touched()
	default:
		return err
	}
}

// backendsToWrite drops no backend on the word of a cache, nor one whose machine went only because the cluster is
// orphaned: that VM goes on serving.
func (p *clusterPass) backendsToWrite(ctx context.Context, router one.Router) ([]string, error) {
	backends, err := p.backends(ctx, p.live, router)
	if err != nil {
		return nil, err
	}
	orphaned, err := ownership.Orphaned(ctx, p.live, p.infra)
	if orphaned {
		return nil, progress.Waitf(clusterv1.DeletingReason, "the cluster is being orphaned, so its router stays as it is")
	}
	return backends, err
}

func isBackend(machine client.Object) bool {
	_, found := machine.GetLabels()[clusterv1.MachineControlPlaneLabel]
	return found
}

// backends returns the sorted addresses of the cluster's control-plane machines. A machine counts as soon as it has
// a VM, since kubeadm needs the endpoint before the first one is ready, and until its own deletion, which follows the drain.
func (p *clusterPass) backends(ctx context.Context, reader client.Reader, router one.Router) ([]string, error) {
	if p.infra.Spec.LoadBalancer == nil {
		return nil, nil
	}
	machines, err := p.machines(ctx, reader)
	if err != nil {
		return nil, err
	}
	var backends []string
	for i := range machines {
		m := &machines[i]
		if !isBackend(m) || apiobject.IsDeleting(m) || m.Spec.ProviderID == "" {
			continue
		}
		// The list comes first, because a move drops status and a lost VM's address may be given to another.
		vms := p.cloud.inventory.Labelled(markOf(m))
		if len(vms) == 0 && m.ConnectionName() == p.infra.ConnectionName() {
			continue
		}
		address := backendAddress(router, vms, *recordedID(m), m.Status.Addresses)
		if address == "" && m.Status.VMState == "" {
			return nil, p.timing.interim()
		}
		if address != "" {
			backends = append(backends, address)
		}
	}
	slices.Sort(backends)
	return slices.Compact(backends), nil
}

// backendAddress prefers a lease on the router's innermost network. The status has the addresses that are no leases.
func backendAddress(router one.Router, vms []one.VM, id int, reported []clusterv1.MachineAddress) string {
	if i := slices.IndexFunc(vms, func(vm one.VM) bool { return vm.ID == id }); i >= 0 {
		for _, routerNIC := range slices.Backward(router.Template.Vectors("NIC")) {
			for _, nic := range vms[i].NICs {
				if nic.NetworkID == routerNIC.Get("NETWORK_ID") && nic.IP != "" {
					return nic.IP
				}
			}
		}
	}
	for _, address := range reported {
		if ip, err := netip.ParseAddr(address.Address); err == nil && ip.Is4() && address.Type == clusterv1.MachineInternalIP {
			return address.Address
		}
	}
	return ""
}
