package opennebula

import (
	"context"
	"slices"
)

// SecurityGroupNamed finds a visible security group. It always asks, since a NIC can name a group only by ID.
func (s *Session) SecurityGroupNamed(ctx context.Context, name string) (Object, error) {
	groups := s.load(ctx, &catalog{method: "one.secgrouppool.info"})
	if groups.err != nil {
		return Object{}, groups.err
	}
	return s.pick(groups.objects, "security group", name)
}

// SystemDatastoreNamed finds a visible datastore that can hold the disks of running VMs.
func (s *Session) SystemDatastoreNamed(ctx context.Context, name string) (Object, error) {
	var pool struct {
		Datastores []Object `xml:"DATASTORE"`
	}
	if err := s.limited(ctx, func() error { return s.client.read(ctx, &pool, "one.datastorepool.info") }); err != nil {
		return Object{}, err
	}
	const systemType = "1"
	system := slices.DeleteFunc(pool.Datastores, func(datastore Object) bool { return datastore.Type != systemType })
	return s.pick(system, "system datastore", name)
}

func (s *Session) pick(objects []Object, noun, name string) (Object, error) {
	inventory := s.poller.LastKnown()
	if inventory == nil {
		return Object{}, errBusy
	}
	return pickByName(objects, noun, name, inventory.userID)
}
