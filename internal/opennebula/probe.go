package opennebula

import (
	"context"
	"strings"
)

// Creatable is a kind of object that takes the right CREATE, in the words of an ACL rule.
type Creatable string

// The kinds that MayCreate can ask about.
const (
	VMs       Creatable = "VM"
	Templates Creatable = "TEMPLATE"
	Routers   Creatable = "VROUTER"
	VMGroups  Creatable = "VMGROUP"
)

// impossibleName is what makes a probe harmless. A tenant cannot read the ACLs, but oned authorizes an
// allocation before it looks at the name, and no object can have a slash in its name.
const impossibleName = "omnebula/doctor"

// MayCreate finds out, and creates nothing. It returns nil if the user has the right, an error of kind
// Forbidden if not, and another error if OpenNebula's answer does not tell.
func (s *Session) MayCreate(ctx context.Context, kind Creatable) error {
	return s.probe(ctx, "one."+strings.ToLower(string(kind))+".allocate", nil)
}

// MayCreateVMWith is like MayCreate, for a VM with attributes that may be restricted to administrators.
func (s *Session) MayCreateVMWith(ctx context.Context, attributes Template) error {
	return s.probe(ctx, "one.vm.allocate", attributes.Without("CPU", "MEMORY"))
}

// MayCreateImage is like MayCreate, for an image in a datastore.
func (s *Session) MayCreateImage(ctx context.Context, datastoreID int) error {
	// An empty disk is the one image that oned can size without fetching anything.
	return s.probe(ctx, "one.image.allocate", Template{}.With("TYPE", "DATABLOCK").With("SIZE", "1"), datastoreID)
}

func (s *Session) probe(ctx context.Context, method string, attributes Template, more ...any) error {
	text, err := attributes.With("NAME", impossibleName).XML()
	if err != nil {
		return &Error{Kind: Refused, Message: err.Error()}
	}
	return probeVerdict(s.limited(ctx, func() error {
		_, err := s.client.call(ctx, method, append([]any{text}, more...)...)
		return err
	}))
}

// probeVerdict takes a complaint that comes only after authorization as a yes.
func probeVerdict(err error) error {
	if err == nil {
		return &Error{Kind: Refused, Message: "OpenNebula accepted the impossible name " + impossibleName + "; delete what has it"}
	}
	// The quota check, which has the code of a missing right, is the first to miss a VM's size.
	for _, afterAuthorization := range []string{"Invalid NAME", "NAME is too long", "MEMORY attribute", "CPU attribute"} {
		if strings.Contains(err.Error(), afterAuthorization) {
			return nil
		}
	}
	if KindOf(err) == QuotaExceeded {
		return nil
	}
	return err
}
