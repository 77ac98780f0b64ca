package opennebula

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/omnebula/omnebula/internal/sandbox/opennebula/template"
)

// vmGroup keeps VMs together or apart. It can be deleted while it has members, which are then free of its rules.
type vmGroup struct {
	record
	roles      []*role
	nextRoleID int
}

type role struct {
	settings template.Vector
	vms      map[int]bool
}

func (c *cloud) vmGroupAllocate(req *request) (any, error) {
	rec, err := newRecord(req, vmGroupKind)
	if err != nil {
		return nil, err
	}
	if err := c.vmGroups.checkNewName(rec.name, req.caller); err != nil {
		return nil, err
	}
	g := &vmGroup{record: rec}
	for _, settings := range g.attributes.Take("ROLE").Vectors("ROLE") {
		if err := g.addRole(settings); err != nil {
			return nil, invalid("%v", err)
		}
	}
	return c.vmGroups.add(g), nil
}

func (g *vmGroup) addRole(settings template.Vector) error {
	switch {
	case settings["NAME"] == "":
		return refuse(codeAction, "Missing NAME in VM group role")
	case g.role("NAME", settings["NAME"]) != nil:
		return refuse(codeAction, "Role already exists")
	}
	settings["ID"] = strconv.Itoa(g.nextRoleID)
	delete(settings, "VMS")
	g.nextRoleID++
	g.roles = append(g.roles, &role{settings, map[int]bool{}})
	return nil
}

func (g *vmGroup) role(key, value string) *role {
	if i := slices.IndexFunc(g.roles, func(r *role) bool { return r.settings[key] == value }); i >= 0 {
		return g.roles[i]
	}
	return nil
}

func (g *vmGroup) members() []int {
	all := map[int]bool{}
	for _, r := range g.roles {
		maps.Copy(all, r.vms)
	}
	return sortedIDs(all)
}

// vmGroupUpdate is refused while the group has members, and leaves the roles alone.
func (c *cloud) vmGroupUpdate(req *request) (any, error) {
	g, err := c.vmGroups.get(req.number(1), req.caller, manage)
	if err != nil {
		return nil, err
	}
	if count := len(g.members()); count > 0 {
		return nil, invalid("Cannot update template. VM Group has %d VMs", count)
	}
	err = update(&g.attributes, req)
	g.attributes.Take("ROLE")
	return g.id, err
}

// groupAndRole reads a call that has a group's ID first, and a ROLE in the given parameter.
func (c *cloud) groupAndRole(req *request, parameter int) (*vmGroup, template.Vector, error) {
	g, err := c.vmGroups.get(req.number(1), req.caller, manage)
	if err != nil {
		return nil, nil, err
	}
	given, err := template.Parse(req.text(parameter))
	if err != nil {
		return nil, nil, refuse(codeAction, "%v", err)
	}
	if given.Vector("ROLE") == nil {
		return nil, nil, refuse(codeAction, "No ROLE attribute in template")
	}
	return g, given.Vector("ROLE"), nil
}

func (c *cloud) vmGroupAddRole(req *request) (any, error) {
	g, settings, err := c.groupAndRole(req, 2)
	if err != nil {
		return nil, err
	}
	return g.id, g.addRole(settings)
}

// vmGroupUpdateRole is refused while the role has members.
func (c *cloud) vmGroupUpdateRole(req *request) (any, error) {
	g, settings, err := c.groupAndRole(req, 3)
	if err != nil {
		return nil, err
	}
	id := req.number(2)
	r, namesake := g.role("ID", strconv.Itoa(id)), g.role("NAME", settings["NAME"])
	switch {
	case r == nil:
		return nil, refuse(codeAction, "VMGroup %d doesn't have role %d", g.id, id)
	case len(r.vms) > 0:
		return nil, refuse(codeAction, "VMGroup %d Role %d has VMs, unable to update", g.id, id)
	case namesake != nil && namesake != r:
		return nil, refuse(codeAction, "VMGroup %d Role %d can not update name, role with name %s already exists", g.id, id, settings["NAME"])
	}
	delete(settings, "VMS")
	maps.Copy(r.settings, settings)
	return g.id, nil
}

func (c *cloud) vmGroupDeleteRole(req *request) (any, error) {
	g, err := c.vmGroups.get(req.number(1), req.caller, manage)
	if err != nil {
		return nil, err
	}
	id := req.number(2)
	r := g.role("ID", strconv.Itoa(id))
	switch {
	case r == nil:
		return nil, refuse(codeAction, "Unable to delete role %d, the role doesn't exists", id)
	case len(r.vms) > 0:
		return nil, refuse(codeAction, "Unable to delete role %d, the role has assigned VMs ", id)
	}
	g.roles = slices.DeleteFunc(g.roles, func(other *role) bool { return other == r })
	return g.id, nil
}

func (c *cloud) findVMGroup(caller *user, membership template.Vector) (*vmGroup, bool) {
	if id := membership["VMGROUP_ID"]; id != "" {
		return byTextID(&c.vmGroups, id)
	}
	owner, known := c.ownerID(caller, membership, "VMGROUP")
	g, ok := c.vmGroups.named(membership["VMGROUP_NAME"], owner)
	return g, ok && known
}

func (c *cloud) joinVMGroup(v *vm) error {
	membership := v.attributes.Vector("VMGROUP")
	if membership == nil {
		return nil
	}
	if membership["ROLE"] == "" {
		return invalid("Missing role name in VM Group definition")
	}
	g, ok := c.findVMGroup(v.owner, membership)
	if !ok {
		return invalid("Cannot find VM Group to associate the VM")
	}
	if v.role = g.role("NAME", membership["ROLE"]); v.role == nil {
		return invalid("Role does not exist in VM Group")
	}
	membership["VMGROUP_ID"] = strconv.Itoa(g.id)
	v.role.vms[v.id] = true
	return nil
}

func (g *vmGroup) xml() string {
	roles := poolXML("ROLES", g.roles, func(r *role) string {
		settings := maps.Clone(r.settings)
		if len(r.vms) > 0 {
			settings["VMS"] = joinIDs(sortedIDs(r.vms), "", ",")
		}
		return element("ROLE", settings.XML(settings.Keys()...))
	})
	return element("VM_GROUP", g.identityXML(), g.permissionsXML(), g.lockXML(), roles, g.templateXML())
}

// joinIDs writes each ID after the prefix, with the separator between them.
func joinIDs(ids []int, prefix, separator string) string {
	items := make([]string, len(ids))
	for i, id := range ids {
		items[i] = prefix + strconv.Itoa(id)
	}
	return strings.Join(items, separator)
}

// splitList reads a list with commas.
func splitList(list string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ' ' })
}
