package opennebula

import (
	"slices"
	"strconv"
	"time"

	"github.com/omnebula/omnebula/internal/sandbox/opennebula/template"
)

type vm struct {
	object
	attributes     template.Template
	userAttributes template.Template
	images         []*image
	leases         []lease
	securityGroups []*securityGroup
	// router and role are nil unless the VM belongs to one.
	router *router
	role   *role

	state state
	// since is when the VM entered its state, or when the scheduler last turned it down.
	since          time.Time
	created, ended time.Time
	// placed is when the VM got its host.
	placed          time.Time
	host            host
	systemDatastore int
	deployID        string
	boots           int
}

func (v *vm) cpu() float64 {
	cpu, _ := strconv.ParseFloat(v.attributes.Get("CPU"), 64) // Malformed reads as 0, which is refused.
	return cpu
}

func (v *vm) firstState() state {
	if yes(v.attributes.Get("SUBMIT_ON_HOLD")) {
		return stateHold
	}
	return statePending
}

func (v *vm) imagesIn(s imageState) bool {
	return slices.ContainsFunc(v.images, func(img *image) bool { return img.state == s })
}

// release frees all that the VM holds or belongs to. Its attributes go on naming them.
func (v *vm) release() {
	freeAll(v.leases)
	for _, img := range v.images {
		delete(img.vms, v.id)
	}
	for _, g := range v.securityGroups {
		delete(g.vms, v.id)
	}
	if v.router != nil {
		delete(v.router.vms, v.id)
	}
	if v.role != nil {
		delete(v.role.vms, v.id)
	}
	v.leases, v.images, v.securityGroups = nil, nil, nil
}

func (c *cloud) vmInfo(req *request) (any, error) {
	v, err := c.vms.get(req.number(1), req.caller, view)
	if err != nil {
		return nil, err
	}
	return v.xml(), nil
}

func (v *vm) xml() string {
	return element("VM", v.identityXML(), v.permissionsXML(), field("LAST_POLL", 0),
		field("STATE", v.state.main), field("LCM_STATE", v.state.lcm),
		field("PREV_STATE", v.state.main), field("PREV_LCM_STATE", v.state.lcm),
		v.timesXML(), v.lockXML(), element("MONITORING"), element("SCHED_ACTIONS"),
		element("TEMPLATE", v.attributes.XML()), element("USER_TEMPLATE", v.userAttributes.XML()),
		v.historyXML(field("HOSTNAME", v.host.Name), field("HID", v.host.id), field("CID", v.host.ClusterID),
			timestamp("STIME", v.placed), timestamp("ETIME", v.ended), cdata("VM_MAD", "dummy"), cdata("TM_MAD", "dummy"),
			field("DS_ID", v.systemDatastore), field("PLAN_ID", -1), field("ACTION_ID", 0),
			timestamp("PSTIME", v.placed), timestamp("PETIME", v.placed), timestamp("RSTIME", v.placed),
			timestamp("RETIME", v.ended), timestamp("ESTIME", v.ended), timestamp("EETIME", v.ended),
			field("ACTION", 0), field("UID", -1), field("GID", -1), field("REQUEST_ID", -1)),
		element("BACKUPS", element("BACKUP_CONFIG"), element("BACKUP_IDS")))
}

// What the short list keeps. CONTEXT, OS and custom attributes are not among it.
var (
	shortDisk = []string{
		"DISK_ID", "DATASTORE", "DATASTORE_ID", "IMAGE", "IMAGE_ID", "SIZE", "TYPE", "CLONE", "CLONE_TARGET", "LN_TARGET",
		"DISK_SNAPSHOT_TOTAL_SIZE",
	}
	shortNIC  = []string{"IP", "IP6", "IP6_LINK", "IP6_GLOBAL", "MAC", "NETWORK", "NETWORK_ID", "NIC_ID", "SECURITY_GROUPS"}
	shortUser = []string{
		"LABELS", "ERROR", "SCHED_MESSAGE", "SCHED_RANK", "SCHED_DS_RANK", "SCHED_REQUIREMENTS", "SCHED_DS_REQUIREMENTS",
		"USER_PRIORITY",
	}
)

func (v *vm) shortXML() string {
	var kept, keptUser []string
	for _, name := range []string{"CPU", "MEMORY", "VCPU"} {
		kept = append(kept, field(name, v.attributes.Get(name)))
	}
	for _, disk := range v.attributes.Vectors("DISK") {
		kept = append(kept, element("DISK", disk.XML(shortDisk...)))
	}
	for _, nic := range v.attributes.Vectors("NIC") {
		kept = append(kept, element("NIC", nic.XML(shortNIC...)))
	}
	for _, name := range shortUser {
		if value := v.userAttributes.Get(name); value != "" {
			keptUser = append(keptUser, cdata(name, value))
		}
	}
	return element("VM", v.identityXML(), field("LAST_POLL", 0), field("STATE", v.state.main), field("LCM_STATE", v.state.lcm),
		v.timesXML(), v.shortLockXML(), element("TEMPLATE", kept...), element("MONITORING"), element("USER_TEMPLATE", keptUser...),
		v.historyXML(cdata("HOSTNAME", v.host.Name), field("HID", v.host.id), field("CID", v.host.ClusterID), field("DS_ID", v.systemDatastore),
			cdata("VM_MAD", "dummy"), cdata("TM_MAD", "dummy"), cdata("ACTION", "0")))
}

func (v *vm) shortLockXML() string {
	if v.lock == nil {
		return ""
	}
	return element("LOCK", field("LOCKED", v.lock.level))
}

func (v *vm) timesXML() string {
	return field("RESCHED", 0) + timestamp("STIME", v.created) + timestamp("ETIME", v.ended) + field("DEPLOY_ID", v.deployID)
}

// historyXML has one record once the VM has a host.
func (v *vm) historyXML(fields ...string) string {
	if v.placed.IsZero() {
		return element("HISTORY_RECORDS")
	}
	return element("HISTORY_RECORDS", element("HISTORY", append([]string{field("OID", v.id), field("SEQ", 0)}, fields...)...))
}
