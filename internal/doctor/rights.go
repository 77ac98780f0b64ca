package doctor

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	one "github.com/omnebula/omnebula/internal/opennebula"
	"github.com/omnebula/omnebula/internal/record"
)

var creatableNouns = map[one.Creatable]string{one.VMs: "VMs", one.Templates: "VM templates", one.Routers: "virtual routers", one.VMGroups: "VM groups"}

func (c *cloud) needRight(ctx context.Context, kind one.Creatable) {
	if c.first("create " + string(kind)) {
		c.reportRight(c.session.MayCreate(ctx, kind), string(kind), creatableNouns[kind])
	}
}

// wantRecords only warns, since a cluster works without its record.
func (c *cloud) wantRecords(ctx context.Context) {
	if !c.first("create DOCUMENT") {
		return
	}
	err := c.session.MayCreateDocument(ctx, record.DocumentType)
	if one.KindOf(err) == one.Forbidden {
		c.found.Warnf(RightsCheck, c.grant("DOCUMENT"), "%s may not create documents, so `omnebula list --opennebula` will not find its clusters: %v", c.user.Name, err)
		return
	}
	c.reportRight(err, "DOCUMENT", "documents")
}

func (c *cloud) grant(kind string) string {
	return fmt.Sprintf("as an administrator: oneacl create '#%d %s/* CREATE'", c.user.ID, kind)
}

func (c *cloud) reportRight(err error, kind, things string) {
	fix := c.grant(kind)
	switch {
	case err == nil:
		c.found.Passf(RightsCheck, "%s may create %s", c.user.Name, things)
	case one.KindOf(err) == one.Forbidden:
		c.found.Failf(RightsCheck, fix, "%s may not create %s: %v", c.user.Name, things, err)
	default:
		c.found.Warnf(RightsCheck, fix, "OpenNebula does not tell whether %s may create %s: %v", c.user.Name, things, err)
	}
}

// checkRestricted asks whether the user may set the attributes that the settings name freely.
func (c *cloud) checkRestricted(ctx context.Context, found Findings, settings infrav1.OpenNebulaMachineSettings) {
	attributes := freeAttributes(settings)
	if len(attributes) == 0 {
		return
	}
	switch err := c.session.MayCreateVMWith(ctx, attributes); {
	case err == nil:
		found.Passf(RightsCheck, "none of its attributes is restricted")
	case strings.Contains(err.Error(), "restricted attribute"):
		found.Failf(RightsCheck, "have an administrator put the attribute in the base template, or take it out of VM_RESTRICTED_ATTR in oned.conf", "%v", err)
	default:
		found.Skipf(RightsCheck, "OpenNebula does not tell whether its attributes are restricted: %v", err)
	}
}

// freeAttributes has the names only. They are all that a restriction looks at, and a value may be secret.
func freeAttributes(settings infrav1.OpenNebulaMachineSettings) (attributes one.Template) {
	vector := func(name string, keys ...string) {
		var fields one.Template
		for _, key := range slices.Sorted(slices.Values(keys)) {
			fields = fields.With(key, "1")
		}
		if len(fields) > 0 {
			attributes = append(attributes, one.Attribute{Name: name, Fields: fields})
		}
	}
	vector("CONTEXT", slices.Collect(maps.Keys(settings.Context))...)
	for _, nic := range settings.Networks {
		keys := slices.Collect(maps.Keys(nic.Attributes))
		if nic.IP != "" || len(nic.AddressesFromPools) > 0 {
			keys = append(keys, "IP")
		}
		vector("NIC", keys...)
	}
	for _, disk := range settings.ExtraDisks {
		vector("DISK", slices.Collect(maps.Keys(disk.Attributes))...)
	}
	for _, device := range settings.PCIDevices {
		vector("PCI", append(slices.Collect(maps.Keys(device.Attributes)), "VENDOR")...)
	}
	for _, attribute := range settings.Attributes {
		if len(attribute.Fields) == 0 {
			attributes = attributes.With(attribute.Name, "1")
		}
		vector(attribute.Name, slices.Collect(maps.Keys(attribute.Fields))...)
	}
	return attributes
}
