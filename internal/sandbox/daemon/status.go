package daemon

import (
	"context"

	"github.com/omnebula/omnebula/internal/sandbox"
)

func (d *daemon) status(ctx context.Context, _ sandbox.None) (sandbox.Status, error) {
	vms, err := d.openNebula.vms(ctx)
	if err != nil {
		return sandbox.Status{}, err
	}
	objects, err := d.openNebula.objects(ctx)
	if err != nil {
		return sandbox.Status{}, err
	}
	inventory, err := d.omni.Inventory(ctx)
	if err != nil {
		return sandbox.Status{}, err
	}
	claims, err := d.claims(ctx)
	if err != nil {
		return sandbox.Status{}, err
	}
	calls := sandbox.Calls{OpenNebula: d.openNebula.tap.Counts(), Omni: d.omni.Calls()}
	status := sandbox.Status{
		VMs:           vms,
		Objects:       objects,
		OmniClusters:  inventory.Clusters,
		OmniMachines:  inventory.Machines,
		OmniPatches:   inventory.Patches,
		OmniLinks:     inventory.Links,
		Claims:        claims,
		Guests:        d.guests.Status(),
		Calls:         calls,
		Writes:        sandbox.Writes{OpenNebula: calls.OpenNebula.Writes().Total(), Omni: calls.Omni.Writes()},
		Faults:        d.faultNames(),
		RepliesToLose: d.openNebula.tap.RepliesToLose(),
	}
	d.addOpenCHAMI(&status)
	if simulator := d.openNebula.simulator; simulator != nil {
		status.VMsCreated, status.Leases = simulator.CreatedVMs(), simulator.UsedLeases()
	} else {
		for _, vm := range vms {
			status.Leases += len(vm.IPs)
		}
	}
	return status, nil
}
