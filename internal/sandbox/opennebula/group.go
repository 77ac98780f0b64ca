package opennebula

type group struct {
	id     int
	name   string
	limits map[counter]int
}

const (
	adminGroupID = 0
	usersGroupID = 1
)

func (c *cloud) addGroup(id int, name string) *group {
	c.groups[id] = &group{id, name, map[counter]int{}}
	return c.groups[id]
}

func (c *cloud) groupInfo(req *request) (any, error) {
	id := req.number(1)
	if id == self {
		id = req.caller.group.id
	}
	g, ok := c.groups[id]
	if !ok {
		return nil, missing(groupKind, id)
	}
	if g != req.caller.group && !req.caller.admin() {
		return nil, forbid(req.caller, "Not authorized to perform USE GROUP [%d].", id)
	}
	var members []int
	for _, u := range c.users {
		if g.has(u) {
			members = append(members, u.id)
		}
	}
	return element("GROUP", field("ID", g.id), field("NAME", g.name), element("TEMPLATE"), idList("USERS", members), element("ADMINS"),
		quotaXML(g.limits, c.usage(g.has)), element("DEFAULT_GROUP_QUOTAS", quotaXML(nil, nil))), nil
}

func (g *group) has(u *user) bool { return u.group == g }
