package opennebula

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/omnebula/omnebula/internal/sandbox/opennebula/template"
)

// vmTemplate is a stored template from which VMs are instantiated.
type vmTemplate struct {
	record
	registered time.Time
}

func (c *cloud) templateAllocate(req *request) (any, error) {
	attributes, err := template.Parse(req.text(1))
	if err != nil {
		return nil, err
	}
	if err := checkRestricted(req.caller, attributes); err != nil {
		return nil, err
	}
	if err := req.caller.mayCreate(templateKind); err != nil {
		return nil, err
	}
	name := attributes.Take("NAME").Get("NAME")
	if err := c.templates.checkNewName(name, req.caller); err != nil {
		return nil, err
	}
	if !attributes.Storable() {
		return nil, invalid("Error transforming the Template to XML.")
	}
	return c.templates.add(&vmTemplate{record{newObject(name, req.caller), attributes}, c.now}), nil
}

func (c *cloud) templateUpdate(req *request) (any, error) {
	t, err := c.templates.get(req.number(1), req.caller, manage)
	if err != nil {
		return nil, err
	}
	updated := t.attributes.Clone()
	if err := update(&updated, req); err != nil {
		return nil, err
	}
	if name, found := changesRestricted(req.caller, t.attributes, updated); found {
		return nil, invalid("Cannot update template. User Template includes a restricted attribute %s", name)
	}
	t.attributes = updated
	return t.id, nil
}

func (c *cloud) templateInstantiate(req *request) (any, error) {
	t, err := c.templates.get(req.number(1), req.caller, use)
	if err != nil {
		return nil, err
	}
	if yes(t.attributes.Get("VROUTER")) {
		return nil, refuse(codeAction, "Virtual router templates cannot be instantiated")
	}
	v, err := c.instantiate(req.caller, t, instantiation{kind: templateKind, name: req.text(2), extra: req.text(4), hold: req.flag(3)})
	if err != nil {
		return nil, err
	}
	return v.id, nil
}

// instantiation is what a call adds to a stored template.
type instantiation struct {
	// kind is what the call's errors speak of.
	kind kind
	name string
	// extra comes from the caller, and imposed from the server. Each replaces whole attributes.
	extra   string
	imposed template.Template
	hold    bool
}

func (c *cloud) instantiate(caller *user, t *vmTemplate, call instantiation) (*vm, error) {
	extra, err := template.Parse(call.extra)
	if err != nil {
		return nil, err
	}
	if name, found := changesRestricted(caller, t.attributes, extra); found {
		return nil, forbid(caller, "User Template includes a restricted attribute %s.", name)
	}
	if err := caller.mayCreate(templateKind); err != nil && call.extra != "" {
		return nil, err
	}
	attributes := t.attributes.Clone()
	attributes.Merge(extra)
	attributes.Merge(call.imposed)
	attributes.Set("TEMPLATE_ID", strconv.Itoa(t.id))
	attributes.Set("NAME", cmp.Or(call.name, t.name+"-"+strconv.Itoa(c.vms.nextID)))
	if err := c.admitVM(caller, attributes); err != nil {
		return nil, err
	}
	id, err := c.createVM(caller, attributes, call.hold)
	if err != nil {
		return nil, cannotAllocate(call.kind, err)
	}
	return c.vms.byID[id], nil
}

func (t *vmTemplate) xml() string {
	return element("VMTEMPLATE", t.identityXML(), t.lockXML(), t.permissionsXML(), timestamp("REGTIME", t.registered), t.templateXML())
}

func yes(value string) bool {
	return strings.EqualFold(value, "YES")
}
