package opennebula

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	one "github.com/omnebula/omnebula/internal/opennebula"
	"github.com/omnebula/omnebula/internal/progress"
)

// nameFromMark gives a name that is as much a proof of ownership as the mark, and that OpenNebula accepts.
func nameFromMark(mark, purpose string) string {
	return strings.ReplaceAll(mark, "/", "-") + "-" + purpose
}

func (p *clusterPass) reservationName() string { return nameFromMark(p.mark(), "vip") }

func (p *clusterPass) convergeVirtualIP(ctx context.Context) error {
	if p.infra.Spec.VirtualIP == nil {
		return nil
	}
	if p.mem.virtualIP == "" {
		err := p.mem.reserve.try(p.timing, func() error { return p.failed("cannot reserve the virtual IP", p.reserve(ctx)) })
		if err != nil {
			return err
		}
	}
	if err := p.confirm(ctx, theReservation); err != nil {
		return err
	}
	err := p.save(ctx, func() {
		metav1.SetMetaDataAnnotation(&p.infra.ObjectMeta, infrav1.VirtualIPAnnotation, p.mem.virtualIP)
		p.noteInstallation()
	})
	if err == nil {
		p.infra.Status.VirtualIP = p.mem.virtualIP
	}
	return err
}

// reserve finds the reservation and remembers its address, or makes it.
func (p *clusterPass) reserve(ctx context.Context) error {
	parentID, err := p.machinesNetworkID(ctx)
	if err != nil {
		return err
	}
	wanted := cmp.Or(p.infra.Spec.VirtualIP.Address, p.infra.Annotations[infrav1.VirtualIPAnnotation])
	ids, err := p.cloud.ReservationsNamed(ctx, p.reservationName())
	if err != nil {
		return err
	}
	if len(ids) == 0 {
		parent, err := p.cloud.ReadAddressSpace(ctx, parentID)
		if err != nil {
			return err
		}
		return p.createOnce(ctx, theReservation, func() error { return p.cloud.Reserve(ctx, parent, p.reservationName(), wanted) })
	}
	found, err := p.cloud.ReadAddressSpace(ctx, ids[0])
	if err != nil {
		return err
	}
	var address string
	if len(found.Ranges) > 0 {
		address = found.Ranges[0].First
	}
	if address == "" || (wanted != "" && address != wanted) || found.ParentID != strconv.Itoa(parentID) {
		return progress.Waitf(infrav1.NetworkMismatchReason,
			"reservation %d holds %q of network %s, which is not what the spec asks for; undo the edit, or delete the reservation to have it made again",
			found.ID, address, found.ParentID)
	}
	p.mem.virtualIP = address
	return nil
}

func (p *clusterPass) machinesNetworkID(ctx context.Context) (int, error) {
	network := p.infra.Spec.Networks.OfMachines()
	if network.ID != nil {
		return int(*network.ID), nil
	}
	found, err := p.cloud.NetworkNamed(ctx, network.Name)
	return found.ID, err
}

// removeReservation returns nil once a look finds none.
func (p *clusterPass) removeReservation(ctx context.Context) error {
	if p.infra.Spec.VirtualIP == nil {
		return nil
	}
	return p.mem.reserve.try(p.timing, func() error {
		ids, err := p.cloud.ReservationsNamed(ctx, p.reservationName())
		if err != nil || len(ids) == 0 {
			return p.failed("cannot list reservations", err)
		}
		if err := p.confirm(ctx, theReservation); err != nil {
			return err
		}
		// A reservation that is going already is in the wrong state for it.
		if err := p.cloud.DeleteReservation(ctx, ids[0]); err != nil && one.KindOf(err) != one.WrongState {
			return p.failed(fmt.Sprintf("cannot delete reservation %d", ids[0]), err)
		}
		return progress.Waitf(clusterv1.DeletingReason, "waiting for reservation %d to be gone", ids[0])
	})
}
