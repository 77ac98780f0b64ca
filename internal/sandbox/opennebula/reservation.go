package opennebula

import (
	"maps"
	"strconv"

	"github.com/omnebula/omnebula/internal/sandbox/opennebula/template"
)

// networkReserve moves addresses into a new network, or one made this way before. Custom attributes are dropped.
func (c *cloud) networkReserve(req *request) (any, error) {
	given, err := template.Parse(req.text(2))
	if err != nil {
		return nil, refuse(codeAction, "%v", err)
	}
	size, wanted := atoi(given.Get("SIZE")), template.Vector{"IP": given.Get("IP"), "IP6": given.Get("IP6"), "MAC": given.Get("MAC")}
	key, _ := wantedAddress(wanted)
	switch {
	case size <= 0:
		return nil, refuse(codeAction, "Reservation SIZE must be a greater than 0")
	case given.Get("NAME") == "" && given.Get("NETWORK_ID") == "":
		return nil, refuse(codeAction, "NAME for reservation has to be set")
	case key != "" && given.Get("AR_ID") == "":
		return nil, refuse(codeAction, "AR_ID must be specified for IP/MAC based reservations")
	}
	parent, err := c.networks.get(req.number(1), req.caller, use)
	if err != nil {
		return nil, err
	}
	if parent.parent != nil {
		return nil, refuse(codeAction, "Cannot reserve addresses from a reserved VNET")
	}
	n, err := c.reservationFor(req.caller, parent, given)
	if err != nil {
		return nil, err
	}
	if err := c.checkQuota(n.owner, amounts{leasesOf(parent.id): float64(size)}); err != nil {
		return nil, err
	}
	if err := n.reserve(given.Get("AR_ID"), size, wanted); err != nil {
		return nil, err
	}
	if n.id == c.networks.nextID {
		c.networks.add(n)
	}
	return n.id, nil
}

// reservationFor returns the reservation to extend, or a new one that is not yet in the pool.
func (c *cloud) reservationFor(caller *user, parent *network, given template.Template) (*network, error) {
	if given.Get("NETWORK_ID") == "" {
		n := &network{object: newObject(given.Get("NAME"), caller), settings: maps.Clone(parent.settings), parent: parent}
		n.id = c.networks.nextID
		return n, c.networks.checkNewName(n.name, caller)
	}
	n, err := c.networks.get(atoi(given.Get("NETWORK_ID")), caller, manage)
	switch {
	case err != nil:
		return nil, err
	case n.parent == nil:
		return nil, refuse(codeAction, "Cannot add reservations to a non-reservation VNET")
	case n.parent != parent:
		return nil, refuse(codeAction, "New reservations for virtual network %d have to be from network %d", n.id, n.parent.id)
	default:
		return n, nil
	}
}

func (n *network) reserve(rangeID string, size int, wanted template.Vector) error {
	for _, r := range n.parent.ranges {
		if rangeID != "" && rangeID != strconv.Itoa(r.id) {
			continue
		}
		if origin, ok := r.take(holder{"VNET", n.id}, size, wanted); ok {
			n.ranges = append(n.ranges, &addressRange{
				id: len(n.ranges), first: shift(r.first, origin.index), size: size, noIPv4: r.noIPv4, ipv6: r.ipv6,
				firstIPv6: shift(r.firstIPv6, origin.index), origin: &origin, leases: map[int]holder{},
			})
			return nil
		}
	}
	if rangeID == "" {
		return refuse(codeAction, "Not enough free addresses in an address range")
	}
	return refuse(codeAction, "Not enough free addresses in address range %s, or it does not exist", rangeID)
}

func (c *cloud) networkUpdate(req *request) (any, error) {
	n, err := c.networks.get(req.number(1), req.caller, manage)
	if err != nil {
		return nil, err
	}
	var attributes template.Template
	for key, value := range n.settings {
		attributes.Set(key, value)
	}
	if err := update(&attributes, req); err != nil {
		return nil, err
	}
	n.settings = template.Vector{}
	for _, a := range attributes {
		if a.Vector == nil {
			n.settings[a.Name] = a.Value
		}
	}
	return n.id, nil
}

func (c *cloud) networkHold(req *request) (any, error) {
	n, address, err := c.namedLease(req)
	if err != nil {
		return nil, err
	}
	if _, err := n.lease(onHold, address); err != nil {
		return nil, invalid("Address is not part of the address range or in use.")
	}
	return n.id, nil
}

// networkRelease succeeds whether or not the address was on hold.
func (c *cloud) networkRelease(req *request) (any, error) {
	n, address, err := c.namedLease(req)
	if err != nil {
		return nil, err
	}
	key, value := wantedAddress(address)
	for _, r := range n.ranges {
		maps.DeleteFunc(r.leases, func(index int, h holder) bool { return h == onHold && r.addresses(index)[key] == value })
	}
	return n.id, nil
}

func (c *cloud) namedLease(req *request) (*network, template.Vector, error) {
	n, err := c.networks.get(req.number(1), req.caller, manage)
	if err != nil {
		return nil, nil, err
	}
	given, err := template.Parse(req.text(2))
	if err != nil {
		return nil, nil, err
	}
	if key, _ := wantedAddress(given.Vector("LEASES")); key == "" {
		return nil, nil, invalid("Empty lease description.")
	}
	return n, given.Vector("LEASES"), nil
}

// networkDelete returns before the network is gone.
func (c *cloud) networkDelete(req *request) (any, error) {
	n, err := c.networks.get(req.number(1), req.caller, manage)
	if err != nil {
		return nil, err
	}
	if n.used() > 0 {
		return nil, refuse(codeAction, "Cannot delete virtual network. Can not remove a virtual network with leases in use")
	}
	if !n.deleted.IsZero() {
		return nil, refuse(codeAction, "Cannot delete virtual network. Can not remove a Virtual Network, wrong state LOCK_DELETE")
	}
	n.deleted = c.now
	return n.id, nil
}

// advanceNetwork ends a deletion that is due, and gives reserved addresses back.
func (c *cloud) advanceNetwork(n *network) {
	if n.deleted.IsZero() || c.now.Before(n.deleted.Add(c.options.StepDelay)) {
		return
	}
	delete(c.networks.byID, n.id)
	for _, r := range n.ranges {
		for i := 0; r.origin != nil && i < r.size; i++ {
			lease{r.origin.from, r.origin.index + i}.free()
		}
	}
}
