package opennebula

import (
	"maps"
	"regexp"
	"slices"

	"github.com/omnebula/omnebula/internal/sandbox/opennebula/template"
)

// vmUpdate changes the user attributes, in any state.
func (c *cloud) vmUpdate(req *request) (any, error) {
	v, err := c.vms.get(req.number(1), req.caller, manage)
	if err != nil {
		return nil, err
	}
	return v.id, v.update(req.caller, req.text(2), req.number(3))
}

func (v *vm) update(caller *user, text string, mode int) error {
	given, err := template.Parse(text)
	if err != nil {
		return refuse(codeAction, "%v", err)
	}
	if name, found := changesRestricted(caller, v.userAttributes, given); found {
		return invalid("Cannot update template. User Template includes a restricted attribute %s", name)
	}
	return applyUpdate(&v.userAttributes, given, mode)
}

var (
	interfaceKey = regexp.MustCompile(`^ETH\d+_\w+$`)

	configurableSections = []string{"OS", "FEATURES", "INPUT", "GRAPHICS", "VIDEO", "RAW", "CPU_MODEL"}
	unconfigurableStates = []state{
		stateDone, stateSuspended, stateStopped, stateBoot, stateBootPoweroff, stateUnknown, stateHotplug,
		stateDiskResize, stateSaveStop, stateSaveSuspend, stateBackup, stateBackupPoweroff,
	}
)

// vmUpdateConf changes the context and the configurable sections. Unless it merges, it removes the sections left out.
func (c *cloud) vmUpdateConf(req *request) (any, error) {
	v, err := c.vms.get(req.number(1), req.caller, manage)
	if err != nil {
		return nil, err
	}
	given, err := template.Parse(req.text(2))
	if err != nil {
		return nil, err
	}
	if name, found := changesRestricted(req.caller, v.attributes, given); found {
		return nil, forbid(req.caller, "Template includes a restricted attribute %s.", name)
	}
	if slices.Contains(unconfigurableStates, v.state) {
		return nil, invalid("configuration cannot be updated in state %s", v.state.name)
	}
	if !given.Storable() {
		return nil, invalid("Error transforming the VM to XML.")
	}
	merging := req.number(3) == merge
	if context := given.Vector("CONTEXT"); context != nil {
		if err := c.updateContext(v, context, merging); err != nil {
			return nil, err
		}
	}
	for _, name := range configurableSections {
		updateSection(&v.attributes, name, given.Vector(name), merging)
	}
	return v.id, nil
}

func updateSection(t *template.Template, name string, given template.Vector, merging bool) {
	if current := t.Vector(name); merging && current != nil {
		maps.Copy(current, given)
		return
	}
	t.Take(name)
	if given != nil {
		t.Add(name, given)
	}
}

func (c *cloud) updateContext(v *vm, given template.Vector, merging bool) error {
	current := v.attributes.Vector("CONTEXT")
	if current == nil {
		return invalid("Virtual machine does not have context, cannot add a new one.")
	}
	// Values that are sent back as they were are not expanded again.
	unchanged := template.Vector{}
	for _, key := range given.Keys() {
		old, present := current[key]
		switch {
		case present && old == given[key]:
			unchanged[key] = old
			if merging || key != "NETWORK" {
				delete(given, key)
			}
		case interfaceKey.MatchString(key) && present:
			return invalid("Unable to update %s, update NIC to update network context", key)
		case interfaceKey.MatchString(key):
			return invalid("Unable to add %s, update NIC to update network context", key)
		}
	}
	given["TARGET"], given["DISK_ID"] = current["TARGET"], current["DISK_ID"]
	complete, err := c.completeContext(v, given)
	if err != nil {
		return err
	}
	maps.Copy(complete, unchanged)
	before := maps.Clone(current)
	updateSection(&v.attributes, "CONTEXT", complete, merging)
	if v.state == stateRunning && !maps.Equal(before, v.attributes.Vector("CONTEXT")) {
		c.enter(v, stateHotplug, c.now)
	}
	return nil
}

func (c *cloud) vmDiskResize(req *request) (any, error) {
	v, err := c.vms.get(req.number(1), req.caller, manage)
	if err != nil {
		return nil, err
	}
	disks, index, size := v.attributes.Vectors("DISK"), req.number(2), req.text(3)
	switch {
	case index < 0 || index >= len(disks):
		return nil, refuse(codeAction, "VM disk does not exist")
	case atoi(size) <= atoi(disks[index]["SIZE"]):
		return nil, refuse(codeAction, "New disk size has to be greater than current one")
	}
	resize := action{"resize disk for", map[state]state{
		stateRunning: stateDiskResize, statePoweroff: statePoweroff, stateUndeployed: stateUndeployed,
	}}
	if err := c.perform(resize, v); err != nil {
		return nil, err
	}
	disks[index]["SIZE"] = size
	return v.id, nil
}
