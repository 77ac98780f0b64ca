package opennebula

import (
	"strings"
	"time"
)

// kind names a type of object: tag in XML and rights, noun in prose, and title in a few errors.
type kind struct{ tag, noun, title string }

var (
	vmKind            = kind{"VM", "virtual machine", "VM"}
	imageKind         = kind{"IMAGE", "image", "IMAGE"}
	networkKind       = kind{"NET", "virtual network", "NET"}
	templateKind      = kind{"TEMPLATE", "virtual machine template", "TEMPLATE"}
	userKind          = kind{"USER", "user", "USER"}
	groupKind         = kind{"GROUP", "group", "GROUP"}
	datastoreKind     = kind{"DATASTORE", "datastore", "DATASTORE"}
	routerKind        = kind{"VROUTER", "virtual router", "VirtualRouter"}
	vmGroupKind       = kind{"VMGROUP", "vm group", "VMGroup"}
	securityGroupKind = kind{"SECGROUP", "security group", "SecurityGroup"}
	documentKind      = kind{"DOCUMENT", "document", "Document"}
)

// right is what an operation needs. The values are also the lock levels.
type right int

const (
	// view is USE for reading, which no lock prevents.
	view right = iota
	use
	manage
	administer
)

func (r right) String() string {
	return [...]string{"USE", "USE", "MANAGE", "ADMIN"}[r]
}

// object is what everything with an owner has in common.
type object struct {
	id    int
	name  string
	owner *user
	mode  permissions
	lock  *lock
}

func newObject(name string, owner *user) object {
	return object{name: name, owner: owner, mode: ownerUse | ownerManage}
}

// sharedObject is one that every user may use.
func sharedObject(name string, owner *user) object {
	return object{name: name, owner: owner, mode: ownerUse | ownerManage | otherUse}
}

// permissions has a bit for each of permissionNames, from the highest down.
type permissions int

const (
	ownerUse          permissions = 0o400
	ownerManage       permissions = 0o200
	otherUse          permissions = 0o004
	anyoneAdministers permissions = 0o111
)

var permissionNames = []string{"OWNER_U", "OWNER_M", "OWNER_A", "GROUP_U", "GROUP_M", "GROUP_A", "OTHER_U", "OTHER_M", "OTHER_A"}

// lock forbids its level and all above, to everyone.
type lock struct {
	level right
	owner int
	since time.Time
}

func (o *object) meta() *object { return o }

func (o *object) allows(caller *user, r right) bool {
	switch {
	case o.lock != nil && r >= o.lock.level:
		return false
	case caller.admin():
		return true
	}
	granted := o.mode
	if caller.group == o.owner.group {
		granted |= o.mode >> 3
	}
	if caller == o.owner {
		granted |= o.mode >> 6
	}
	return granted&(otherUse>>(max(r, use)-use)) != 0
}

func (o *object) authorize(k kind, caller *user, r right) error {
	if !o.allows(caller, r) {
		return forbid(caller, "Not authorized to perform %s %s [%d].", r, k.tag, o.id)
	}
	return nil
}

func (o *object) identityXML() string {
	return field("ID", o.id) + field("UID", o.owner.id) + field("GID", o.owner.group.id) +
		field("UNAME", o.owner.name) + field("GNAME", o.owner.group.name) + field("NAME", o.name)
}

func (o *object) permissionsXML() string {
	bits := make([]string, len(permissionNames))
	for i, name := range permissionNames {
		bits[i] = field(name, min(o.mode&(ownerUse>>i), 1))
	}
	return element("PERMISSIONS", bits...)
}

func (o *object) lockXML() string {
	if o.lock == nil {
		return ""
	}
	return element("LOCK", field("LOCKED", o.lock.level), field("OWNER", o.lock.owner),
		timestamp("TIME", o.lock.since), field("REQ_ID", -1))
}

const maxNameLength = 128

func checkName(name string) error {
	if name == "" {
		return invalid("Invalid NAME, it cannot be empty")
	}
	if i := strings.IndexAny(name, "&|:\\\";/'#{}$<>\t\n\v\f\r"); i >= 0 {
		return invalid("Invalid NAME, char '%c' is not allowed", name[i])
	}
	if len(name) > maxNameLength {
		return invalid("Invalid NAME, max length is %d chars", maxNameLength)
	}
	return nil
}
