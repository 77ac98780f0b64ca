package opennebula

import (
	"cmp"
	"strconv"

	"github.com/google/uuid"

	"github.com/omnebula/omnebula/internal/sandbox/opennebula/template"
)

// hardware names the attributes that go into a VM's TEMPLATE. All others go into its USER_TEMPLATE.
var hardware = []string{
	"CONTEXT", "CPU", "CPU_COST", "CPU_MODEL", "DISK", "DISK_COST", "FEATURES", "GRAPHICS", "INPUT", "MEMORY",
	"MEMORY_COST", "MEMORY_MAX", "NIC", "NIC_DEFAULT", "OS", "PCI", "RAW", "TEMPLATE_ID", "TOPOLOGY", "VCPU",
	"VCPU_MAX", "VIDEO", "VMGROUP", "VROUTER_ID", "VROUTER_KEEPALIVED_ID", "VROUTER_KEEPALIVED_PASSWORD",
}

func (c *cloud) vmAllocate(req *request) (any, error) {
	attributes, err := template.Parse(req.text(1))
	if err != nil {
		return nil, err
	}
	if err := checkRestricted(req.caller, attributes); err != nil {
		return nil, err
	}
	if err := req.caller.mayCreate(vmKind); err != nil {
		return nil, err
	}
	if err := c.admitVM(req.caller, attributes); err != nil {
		return nil, err
	}
	return c.createVM(req.caller, attributes, req.flag(2))
}

// createVM makes a VM. A failure keeps no lease and uses up no ID.
func (c *cloud) createVM(owner *user, attributes template.Template, hold bool) (int, error) {
	v := &vm{object: newObject("", owner), created: c.now}
	v.id = c.vms.nextID
	v.name = cmp.Or(attributes.Take("NAME").Get("NAME"), "one-"+strconv.Itoa(v.id))
	v.attributes = attributes.Take(hardware...)
	v.userAttributes = attributes
	v.attributes.Set("VMID", strconv.Itoa(v.id))
	if hold {
		v.attributes.Set("SUBMIT_ON_HOLD", "YES")
	}
	steps := []func(*vm) error{
		checkVM, setUUID, c.attachDisks, c.attachNICs, attachPCI, setBootOrder, c.createContext, c.joinVMGroup, checkStorable,
	}
	for _, step := range steps {
		if err := step(v); err != nil {
			v.release()
			return 0, err
		}
	}
	c.setPlacementRequirements(v)
	c.vms.add(v)
	if v.imagesIn(imageLocked) {
		c.enter(v, stateCloning, c.now)
	} else {
		c.enter(v, v.firstState(), c.now)
	}
	return v.id, nil
}

func checkVM(v *vm) error {
	if err := checkName(v.name); err != nil {
		return err
	}
	if atoi(v.attributes.Get("MEMORY")) <= 0 {
		return invalid("MEMORY attribute must be a positive integer value.")
	}
	if v.cpu() <= 0 {
		return invalid("CPU attribute must be a positive float or integer value.")
	}
	if vcpu, ok := v.attributes.Lookup("VCPU"); ok && atoi(vcpu) <= 0 {
		return invalid("VCPU attribute must be a positive integer value.")
	}
	if requirements, ok := v.userAttributes.Lookup("SCHED_REQUIREMENTS"); ok && requirements == "" {
		return invalid("Error parsing: . syntax error, unexpected $end, expecting VARIABLE or RSTRING at line 1, columns 1:1")
	}
	return nil
}

// setUUID generates a UUID unless one is given, which is checked neither for form nor for uniqueness.
func setUUID(v *vm) error {
	if v.attributes.Vector("OS") == nil {
		v.attributes.Add("OS", template.Vector{})
	}
	os := v.attributes.Vector("OS")
	os["UUID"] = cmp.Or(os["UUID"], uuid.NewString())
	return nil
}

func checkStorable(v *vm) error {
	if !v.attributes.Storable() || !v.userAttributes.Storable() {
		return invalid("Error transforming the VM to XML.")
	}
	return nil
}

func (c *cloud) setPlacementRequirements(v *vm) {
	requirements := "!(PIN_POLICY = PINNED)"
	if len(v.images)+len(v.leases) > 0 {
		requirements = "(" + joinIDs(c.clusterIDs(), "CLUSTER_ID = ", " | ") + ") & " + requirements
		inCluster := "(" + joinIDs(c.clusterIDs(), `"CLUSTERS/ID" @> `, " | ") + ")"
		v.attributes.Set("AUTOMATIC_DS_REQUIREMENTS", inCluster)
		v.attributes.Set("AUTOMATIC_NIC_REQUIREMENTS", inCluster)
	}
	v.attributes.Set("AUTOMATIC_REQUIREMENTS", requirements)
}
