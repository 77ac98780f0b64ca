package opennebula

import (
	"context"
	"encoding/binary"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
)

// AddressSpace is a virtual network with its address ranges.
type AddressSpace struct {
	Object
	// ParentID is the network that a reservation was taken from, and empty for any other network.
	ParentID string      `xml:"PARENT_NETWORK_ID"`
	Ranges   []IPv4Range `xml:"AR_POOL>AR"`
}

// IPv4Range is an address range. First is empty if it has no IPv4 addresses.
type IPv4Range struct {
	ID    int    `xml:"AR_ID"`
	First string `xml:"IP"`
	Size  uint64 `xml:"SIZE"`
}

func (r IPv4Range) holds(address netip.Addr) bool {
	first, err := netip.ParseAddr(r.First)
	if err != nil || !first.Is4() || !address.Is4() || address.Less(first) {
		return false
	}
	return uint64(binary.BigEndian.Uint32(address.AsSlice())-binary.BigEndian.Uint32(first.AsSlice())) < r.Size
}

// ReadAddressSpace asks for one virtual network.
func (s *Session) ReadAddressSpace(ctx context.Context, id int) (AddressSpace, error) {
	const decrypt = false
	var network AddressSpace
	err := s.limited(ctx, func() error { return s.client.read(ctx, &network, "one.vn.info", id, decrypt) })
	return network, err
}

// ReservationsNamed asks for the IDs of the user's own reservations of this name, oldest first.
func (s *Session) ReservationsNamed(ctx context.Context, name string) ([]int, error) {
	const own = -3
	var pool struct {
		Networks []AddressSpace `xml:"VNET"`
	}
	err := s.limited(ctx, func() error { return s.client.read(ctx, &pool, "one.vnpool.info", own, anyID, anyID) })
	var ids []int
	for _, network := range pool.Networks {
		if network.Name == name && network.ParentID != "" {
			ids = append(ids, network.ID)
		}
	}
	slices.Sort(ids)
	return ids, err
}

// Reserve takes one IPv4 address, any if address is empty, into a new network. The name is all that the call can
// mark it with.
func (s *Session) Reserve(ctx context.Context, from AddressSpace, name, address string) error {
	request, err := reservationRequest(from, name, address)
	if err != nil {
		return err
	}
	return s.send(ctx, "one.vn.reserve", request, func(text string) []any { return []any{from.ID, text} })
}

func reservationRequest(from AddressSpace, name, address string) (Template, error) {
	request := Template{}.With("NAME", name).With("SIZE", "1")
	usable := slices.DeleteFunc(slices.Clone(from.Ranges), func(r IPv4Range) bool { return r.First == "" })
	switch {
	case len(usable) == 0:
		return nil, &Error{Kind: Refused, Message: fmt.Sprintf("network %d has no IPv4 addresses", from.ID)}
	case address == "" && len(usable) == len(from.Ranges):
		return request, nil
	case address == "":
		return request.With("AR_ID", strconv.Itoa(usable[0].ID)), nil
	}
	if wanted, err := netip.ParseAddr(address); err == nil {
		if i := slices.IndexFunc(usable, func(r IPv4Range) bool { return r.holds(wanted) }); i >= 0 {
			return request.With("AR_ID", strconv.Itoa(usable[i].ID)).With("IP", address), nil
		}
	}
	return nil, &Error{Kind: Refused, Message: fmt.Sprintf("%s is in no address range of network %d", address, from.ID)}
}

// DeleteReservation asks for a reservation to be given back. It may stay listed for a moment.
func (s *Session) DeleteReservation(ctx context.Context, id int) error {
	return s.remove(ctx, "one.vn.delete", id)
}
