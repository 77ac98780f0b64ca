package opennebula

import "maps"

// method is one XML-RPC method. Its parameters after the credentials are given as one letter each: s for a string,
// i for an integer, b for a boolean. The result is a string or an int.
type method struct {
	required, optional string
	run                func(*cloud, *request) (any, error)
}

const imageAllocateMethod = "one.image.allocate"

var methods = withAccessMethods(map[string]method{
	"one.system.version": {"", "", func(*cloud, *request) (any, error) { return Version, nil }},

	"one.user.info":   {"i", "b", (*cloud).userInfo},
	"one.user.update": {"is", "i", (*cloud).userUpdate},
	"one.user.login":  {"ssi", "i", (*cloud).userLogin},
	"one.group.info":  {"i", "b", (*cloud).groupInfo},

	"one.vm.allocate":   {"s", "b", (*cloud).vmAllocate},
	"one.vm.info":       {"i", "b", (*cloud).vmInfo},
	"one.vm.action":     {"si", "", (*cloud).vmAction},
	"one.vm.recover":    {"ii", "", (*cloud).vmRecover},
	"one.vm.update":     {"is", "i", (*cloud).vmUpdate},
	"one.vm.updateconf": {"is", "i", (*cloud).vmUpdateConf},
	"one.vm.diskresize": {"iis", "", (*cloud).vmDiskResize},

	"one.vmpool.info":         {"iiii", "s", (*cloud).vmPoolInfo},
	"one.vmpool.infoextended": {"iiii", "s", (*cloud).vmPoolInfoExtended},
	"one.vmpool.infoset":      {"sb", "", (*cloud).vmPoolInfoSet},

	"one.template.allocate":    {"s", "", (*cloud).templateAllocate},
	"one.template.info":        infoMethod(templates),
	"one.template.instantiate": {"is", "bsb", (*cloud).templateInstantiate},
	"one.template.update":      {"is", "i", (*cloud).templateUpdate},
	"one.template.delete":      deleteMethod(templates),
	"one.templatepool.info":    listMethod("VMTEMPLATE_POOL", templates),

	imageAllocateMethod:  {"si", "b", (*cloud).imageAllocate},
	"one.image.info":     infoMethod(images),
	"one.image.update":   updateMethod(images),
	"one.image.delete":   {"i", "b", (*cloud).imageDelete},
	"one.imagepool.info": listMethod("IMAGE_POOL", images),

	"one.vn.info":     {"i", "b", (*cloud).networkInfo},
	"one.vn.reserve":  {"is", "", (*cloud).networkReserve},
	"one.vn.update":   {"is", "i", (*cloud).networkUpdate},
	"one.vn.hold":     {"is", "", (*cloud).networkHold},
	"one.vn.release":  {"is", "", (*cloud).networkRelease},
	"one.vn.delete":   {"i", "b", (*cloud).networkDelete},
	"one.vnpool.info": {"iii", "", (*cloud).networkPoolInfo},

	"one.vrouter.allocate":    {"s", "", (*cloud).routerAllocate},
	"one.vrouter.instantiate": {"iiisbs", "", (*cloud).routerInstantiate},
	"one.vrouter.info":        infoMethod(routers),
	"one.vrouter.update":      {"is", "i", (*cloud).routerUpdate},
	"one.vrouter.delete":      {"i", "b", (*cloud).routerDelete},
	"one.vrouterpool.info":    listMethod("VROUTER_POOL", routers),

	"one.vmgroup.allocate":   {"s", "", (*cloud).vmGroupAllocate},
	"one.vmgroup.info":       infoMethod(vmGroups),
	"one.vmgroup.update":     {"is", "i", (*cloud).vmGroupUpdate},
	"one.vmgroup.roleadd":    {"is", "", (*cloud).vmGroupAddRole},
	"one.vmgroup.roleupdate": {"iis", "", (*cloud).vmGroupUpdateRole},
	"one.vmgroup.roledelete": {"ii", "", (*cloud).vmGroupDeleteRole},
	"one.vmgroup.delete":     deleteMethod(vmGroups),
	"one.vmgrouppool.info":   listMethod("VM_GROUP_POOL", vmGroups),

	"one.secgroup.allocate": {"s", "", (*cloud).securityGroupAllocate},
	"one.secgroup.info":     infoMethod(securityGroups),
	"one.secgroup.delete":   {"i", "b", (*cloud).securityGroupDelete},
	"one.secgrouppool.info": listMethod("SECURITY_GROUP_POOL", securityGroups),

	"one.document.allocate": {"si", "", (*cloud).documentAllocate},
	"one.document.info":     infoMethod(documents),
	"one.document.update":   updateMethod(documents),
	"one.document.delete":   deleteMethod(documents),
	"one.documentpool.info": {"iiii", "", (*cloud).documentPoolInfo},

	"one.datastore.info":     {"i", "b", (*cloud).datastoreInfo},
	"one.datastorepool.info": {"", "", (*cloud).datastorePoolInfo},
	"one.hostpool.info":      {"", "", (*cloud).hostPoolInfo},
})

func withAccessMethods(all map[string]method) map[string]method {
	maps.Copy(all, accessMethods("one.vm", vms))
	maps.Copy(all, accessMethods("one.image", images))
	maps.Copy(all, accessMethods("one.template", templates))
	maps.Copy(all, accessMethods("one.vn", networks))
	maps.Copy(all, accessMethods("one.vrouter", routers))
	maps.Copy(all, accessMethods("one.vmgroup", vmGroups))
	maps.Copy(all, accessMethods("one.document", documents))
	return all
}

// admit finds a call's method and its caller, and checks its parameters.
func (c *cloud) admit(req *request) (method, error) {
	m, ok := methods[req.Method]
	if !ok {
		return m, &fault{faultNoSuchMethod, "Method '" + req.Method + "' not defined"}
	}
	if err := req.check("s", ""); err != nil {
		return m, err
	}
	if req.caller = c.authenticate(req.text(0)); req.caller == nil {
		return m, refuse(codeAuthentication, "User couldn't be authenticated, aborting call.")
	}
	return m, req.check("s"+m.required, m.optional)
}
