package opennebula

import (
	"slices"
	"strings"
)

// State filters of a VM list. A value from 0 up is one state.
const (
	anyState   = -2
	allButDone = -1
)

func (c *cloud) vmPoolInfo(req *request) (any, error) {
	return c.listVMs(req, (*vm).shortXML)
}

func (c *cloud) vmPoolInfoExtended(req *request) (any, error) {
	return c.listVMs(req, (*vm).xml)
}

func (c *cloud) listVMs(req *request, render func(*vm) string) (any, error) {
	filter := req.number(4)
	if filter < anyState || filter > stateCloningFailure.main {
		return nil, refuse(codeAPI, "Incorrect state filter %d", filter)
	}
	if req.text(5) != "" {
		return nil, invalid("JSON query search is not supported by the SQL backend")
	}
	vms, err := c.vms.list(req, func(v *vm) bool {
		return filter == anyState || filter == v.state.main || filter == allButDone && v.state != stateDone
	})
	return poolXML("VM_POOL", vms, render), err
}

// vmPoolInfoSet lists VMs by ID, and leaves out the missing and the forbidden alike.
func (c *cloud) vmPoolInfoSet(req *request) (any, error) {
	var vms []*vm
	for id := range strings.SplitSeq(req.text(1), ",") {
		if v, ok := byTextID(&c.vms, strings.TrimSpace(id)); ok && v.allows(req.caller, view) {
			vms = append(vms, v)
		}
	}
	slices.SortFunc(vms, func(a, b *vm) int { return b.id - a.id })
	render := (*vm).shortXML
	if extended := req.flag(2); extended {
		render = (*vm).xml
	}
	return poolXML("VM_POOL", slices.Compact(vms), render), nil
}
