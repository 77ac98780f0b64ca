package opennebula

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/omnebula/omnebula/internal/sandbox/opennebula/template"
)

// firstCustomID is where the IDs of security groups, datastores and clusters that are not built in start.
const firstCustomID = 100

type securityGroup struct {
	record
	vms map[int]bool
}

var portRanges = regexp.MustCompile(`^(\d+(:\d+)?(,\d+(:\d+)?)*)?$`)

func (c *cloud) securityGroupAllocate(req *request) (any, error) {
	rec, err := newRecord(req, securityGroupKind)
	if err != nil {
		return nil, err
	}
	if err := c.securityGroups.checkNewName(rec.name, req.caller); err != nil {
		return nil, err
	}
	for _, rule := range rec.attributes.Vectors("RULE") {
		switch {
		case !slices.Contains([]string{"INBOUND", "OUTBOUND"}, strings.ToUpper(rule["RULE_TYPE"])):
			return nil, invalid("Wrong RULE_TYPE in rule. Valid options: INBOUND, OUTBOUND.")
		case !portRanges.MatchString(rule["RANGE"]):
			return nil, invalid("Invalid RANGE specification.")
		}
	}
	return c.securityGroups.add(&securityGroup{rec, map[int]bool{}}), nil
}

func (c *cloud) securityGroupDelete(req *request) (any, error) {
	g, err := c.securityGroups.get(req.number(1), req.caller, manage)
	switch {
	case err != nil:
		return nil, err
	case g.id == 0:
		return nil, refuse(codeAction, "Cannot delete security group. The default security group (ID 0) cannot be deleted.")
	case len(g.vms) > 0:
		return nil, refuse(codeAction, "Cannot delete security group. The security group has VMs using it")
	}
	delete(c.securityGroups.byID, g.id)
	return g.id, nil
}

// securityGroupsOf returns the groups that a NIC lists. One that does not exist is passed over without a word.
func (c *cloud) securityGroupsOf(nic template.Vector) []*securityGroup {
	var groups []*securityGroup
	for _, id := range splitList(nic["SECURITY_GROUPS"]) {
		if g, ok := byTextID(&c.securityGroups, id); ok {
			groups = append(groups, g)
		}
	}
	return groups
}

// applySecurityGroups adds the default group, which allows everything, to the NIC's, and copies their rules to the VM.
func (c *cloud) applySecurityGroups(v *vm, nic template.Vector) {
	ids := map[int]bool{0: true}
	for _, id := range splitList(nic["SECURITY_GROUPS"]) {
		ids[atoi(id)] = true
	}
	nic["SECURITY_GROUPS"] = joinIDs(sortedIDs(ids), "", ",")
	for _, g := range c.securityGroupsOf(nic) {
		if g.vms[v.id] {
			continue
		}
		g.vms[v.id] = true
		v.securityGroups = append(v.securityGroups, g)
		for _, rule := range g.attributes.Vectors("RULE") {
			rule = maps.Clone(rule)
			rule["SECURITY_GROUP_ID"], rule["SECURITY_GROUP_NAME"] = strconv.Itoa(g.id), g.name
			v.attributes.Add("SECURITY_GROUP_RULE", rule)
		}
	}
}

func (g *securityGroup) xml() string {
	return element("SECURITY_GROUP", g.identityXML(), g.permissionsXML(), idList("UPDATED_VMS", sortedIDs(g.vms)),
		element("OUTDATED_VMS"), element("UPDATING_VMS"), element("ERROR_VMS"), g.templateXML())
}
