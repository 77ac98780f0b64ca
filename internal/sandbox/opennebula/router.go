package opennebula

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/omnebula/omnebula/internal/sandbox/opennebula/template"
)

// router is a virtual router. Its names may repeat, and nothing replaces a VM that it loses.
type router struct {
	record
	// leases are the floating addresses.
	leases []lease
	vms    map[int]bool
}

// routerKeys go from a router into the TEMPLATE and the CONTEXT of its VMs.
var routerKeys = []string{"VROUTER_ID", "VROUTER_KEEPALIVED_ID", "VROUTER_KEEPALIVED_PASSWORD"}

// routerAllocate takes the floating addresses, and creates no VM.
func (c *cloud) routerAllocate(req *request) (any, error) {
	rec, err := newRecord(req, routerKind)
	if err != nil {
		return nil, err
	}
	wanted := amounts{}
	for _, nic := range rec.attributes.Vectors("NIC") {
		n, err := c.nicNetwork(req.caller, nic)
		if err != nil || n == nil {
			continue // Reported below.
		}
		if err := n.authorize(networkKind, req.caller, use); err != nil {
			return nil, err
		}
		if yes(nic["FLOATING_IP"]) {
			wanted[leasesOf(n.id)]++
		}
	}
	if err := c.checkQuota(req.caller, wanted); err != nil {
		return nil, err
	}
	if err := checkName(rec.name); err != nil {
		return nil, err
	}
	r := &router{record: rec, vms: map[int]bool{}}
	for i, nic := range r.attributes.Vectors("NIC") {
		nic["NIC_ID"] = strconv.Itoa(i)
		if err := c.connectRouter(r, nic); err != nil {
			freeAll(r.leases)
			return nil, err
		}
	}
	return c.routers.add(r), nil
}

func (c *cloud) connectRouter(r *router, nic template.Vector) error {
	n, err := c.nicNetwork(r.owner, nic)
	if err != nil || n == nil {
		return err
	}
	nic["NETWORK"], nic["NETWORK_ID"] = n.name, strconv.Itoa(n.id)
	if !yes(nic["FLOATING_IP"]) {
		return nil
	}
	l, err := n.lease(holder{routerKind.tag, c.routers.nextID}, nic)
	if err != nil {
		return err
	}
	r.leases = append(r.leases, l)
	for _, key := range []string{"MAC", "IP", "IP6_LINK", "IP6_GLOBAL"} {
		if value, ok := nic[key]; ok {
			nic["VROUTER_"+key] = value
			delete(nic, key)
		}
	}
	return nil
}

// routerInstantiate adds VMs, all or none, and returns the router's ID. Their numbers start from 0 on every call.
func (c *cloud) routerInstantiate(req *request) (any, error) {
	r, err := c.routers.get(req.number(1), req.caller, manage)
	if err != nil {
		return nil, err
	}
	t, err := c.routerTemplate(r, req.number(3), req.caller)
	if err != nil {
		return nil, err
	}
	var created []*vm
	for i := range req.number(2) {
		name := strings.ReplaceAll(cmp.Or(req.text(4), "vr-"+r.name+"-%i"), "%i", strconv.Itoa(i))
		v, err := c.instantiate(req.caller, t, instantiation{routerKind, name, req.text(6), r.vmAttributes(), true})
		if err != nil {
			for _, v := range created {
				c.destroy(v)
			}
			return nil, err
		}
		created = append(created, v)
	}
	r.attributes.Set("TEMPLATE_ID", strconv.Itoa(t.id))
	for _, v := range created {
		r.vms[v.id], v.router = true, r
		// A VM that waits for its image cannot be released, and comes out of CLONING on hold.
		if hold := req.flag(5); !hold && v.state == stateHold {
			c.enter(v, statePending, c.now)
		}
	}
	return r.id, nil
}

func (c *cloud) routerTemplate(r *router, id int, caller *user) (*vmTemplate, error) {
	if id == -1 {
		last, ok := r.attributes.Lookup("TEMPLATE_ID")
		if !ok {
			return nil, refuse(codeAction, "A template ID was not provided, and the virtual router does not have a default one")
		}
		id = atoi(last)
	}
	t, err := c.templates.get(id, caller, use)
	if err == nil && !yes(t.attributes.Get("VROUTER")) {
		err = refuse(codeAction, "Only virtual router templates are allowed")
	}
	return t, err
}

func (r *router) vmAttributes() template.Template {
	const vrrpIDs = 255
	all := r.attributes.Clone()
	t := all.Take("NIC")
	t.Set("VROUTER_ID", strconv.Itoa(r.id))
	t.Set("VROUTER_KEEPALIVED_ID", cmp.Or(all.Get("KEEPALIVED_ID"), strconv.Itoa(r.id%vrrpIDs+1)))
	if password := all.Get("KEEPALIVED_PASSWORD"); password != "" {
		t.Set("VROUTER_KEEPALIVED_PASSWORD", password)
	}
	return t
}

// routerUpdate changes everything but the NICs.
func (c *cloud) routerUpdate(req *request) (any, error) {
	r, err := c.routers.get(req.number(1), req.caller, manage)
	if err != nil {
		return nil, err
	}
	nics := r.attributes.Take("NIC")
	err = update(&r.attributes, req)
	r.attributes.Take("NIC")
	r.attributes.Merge(nics)
	return r.id, err
}

// routerDelete returns while the VMs are still shutting down. It heeds neither their states nor their locks.
func (c *cloud) routerDelete(req *request) (any, error) {
	r, err := c.routers.get(req.number(1), req.caller, manage)
	if err != nil {
		return nil, err
	}
	delete(c.routers.byID, r.id)
	freeAll(r.leases)
	for _, id := range sortedIDs(r.vms) {
		if v := c.vms.byID[id]; c.perform(actions["terminate-hard"], v) != nil {
			c.enter(v, stateCleanupDelete, c.now)
		}
	}
	return r.id, nil
}

func (r *router) xml() string {
	return element("VROUTER", r.identityXML(), r.permissionsXML(), r.lockXML(), idList("VMS", sortedIDs(r.vms)), r.templateXML())
}

func freeAll(leases []lease) {
	for _, l := range leases {
		l.free()
	}
}

func sortedIDs(set map[int]bool) []int {
	return slices.Sorted(maps.Keys(set))
}
