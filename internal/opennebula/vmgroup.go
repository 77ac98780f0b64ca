package opennebula

import (
	"context"
	"encoding/xml"
	"slices"
	"strings"
)

// VMGroupsLabelled returns the IDs of the visible VM groups that carry the label, oldest first.
func (s *Session) VMGroupsLabelled(ctx context.Context, label string) ([]int, error) {
	var pool struct {
		XMLName xml.Name `xml:"VM_GROUP_POOL"`
		Groups  []Object `xml:"VM_GROUP"`
	}
	err := s.limited(ctx, func() error { return s.client.read(ctx, &pool, "one.vmgrouppool.info", allVisible, anyID, anyID) })
	var ids []int
	for _, group := range pool.Groups {
		if slices.Contains(SplitLabels(group.Template.Get("LABELS")), label) {
			ids = append(ids, group.ID)
		}
	}
	slices.Sort(ids)
	return ids, err
}

// CreateVMGroup makes a group in which VMs of different roles never share a host, and VMs of one role may.
// OpenNebula refuses a second group of the same name and owner.
func (s *Session) CreateVMGroup(ctx context.Context, name, label string, roles []string) (int, error) {
	vectors := make([]Template, len(roles))
	for i, role := range roles {
		vectors[i] = Template{}.With("NAME", role)
	}
	text, err := Template{}.With("NAME", name).With("LABELS", label).
		WithVectors("ROLE", vectors...).With("ANTI_AFFINED", strings.Join(roles, ",")).XML()
	if err != nil {
		return 0, &Error{Kind: Refused, Message: err.Error()}
	}
	var id int
	err = s.limited(ctx, func() error {
		response, err := s.client.call(ctx, "one.vmgroup.allocate", text)
		if err == nil {
			id = response.BodyInt()
		}
		return err
	})
	return id, err
}

// DeleteVMGroup removes a group, whose VMs stay. A group that is already gone is no error.
func (s *Session) DeleteVMGroup(ctx context.Context, id int) error {
	err := s.limited(ctx, func() error {
		_, err := s.client.call(ctx, "one.vmgroup.delete", id)
		return err
	})
	if KindOf(err) == NotFound {
		return nil
	}
	return err
}
