package opennebula

import (
	"maps"
	"strconv"

	"github.com/omnebula/omnebula/internal/sandbox/opennebula/template"
)

// admitVM checks the caller's rights and quotas. What does not exist passes here, and fails the creation.
func (c *cloud) admitVM(caller *user, t template.Template) error {
	resolved := t.Clone()
	for _, disk := range resolved.Vectors("DISK") {
		if img, err := c.diskImage(caller, disk); err == nil && img != nil {
			if err := img.authorize(imageKind, caller, use); err != nil {
				return err
			}
			disk["IMAGE_ID"] = strconv.Itoa(img.id)
			setDefaults(disk, template.Vector{"SIZE": strconv.Itoa(img.sizeMB)})
		}
	}
	for _, nic := range resolved.Vectors("NIC") {
		if n, err := c.nicNetwork(caller, nic); err == nil && n != nil {
			if err := n.authorize(networkKind, caller, use); err != nil {
				return err
			}
			nic["NETWORK_ID"] = strconv.Itoa(n.id)
		}
	}
	if err := c.admitToGroups(caller, t); err != nil {
		return err
	}
	wanted := amounts{}
	wanted.addVM(resolved, true)
	return c.checkQuota(caller, wanted)
}

func (c *cloud) admitToGroups(caller *user, t template.Template) error {
	for _, nic := range t.Vectors("NIC") {
		for _, g := range c.securityGroupsOf(nic) {
			if err := g.authorize(securityGroupKind, caller, use); err != nil {
				return err
			}
		}
	}
	if g, ok := c.findVMGroup(caller, t.Vector("VMGROUP")); ok {
		return g.authorize(vmGroupKind, caller, use)
	}
	return nil
}

// diskImage returns the image that a disk names, or nil for a blank disk.
func (c *cloud) diskImage(caller *user, disk template.Vector) (*image, error) {
	if id := disk["IMAGE_ID"]; id != "" {
		if img, ok := byTextID(&c.images, id); ok {
			return img, nil
		}
		return nil, invalid("Image with ID: %s does not exist", id)
	}
	if disk["IMAGE"] == "" {
		return nil, nil
	}
	owner, known := c.ownerID(caller, disk, "IMAGE")
	if img, ok := c.images.named(disk["IMAGE"], owner); ok && known {
		return img, nil
	}
	return nil, invalid("User %d does not own an image with name: %s . Set IMAGE_UNAME or IMAGE_UID of owner in DISK.",
		owner, disk["IMAGE"])
}

// nicNetwork returns the network that a NIC names, or nil if it names none.
func (c *cloud) nicNetwork(caller *user, nic template.Vector) (*network, error) {
	if id := nic["NETWORK_ID"]; id != "" {
		if n, ok := byTextID(&c.networks, id); ok {
			return n, nil
		}
		return nil, invalid("Virtual network with ID: %s does not exist", id)
	}
	if nic["NETWORK"] == "" {
		return nil, nil
	}
	owner, known := c.ownerID(caller, nic, "NETWORK")
	if !known {
		return nil, invalid("User set in NETWORK_UNAME does not exist")
	}
	if n, ok := c.networks.named(nic["NETWORK"], owner); ok {
		return n, nil
	}
	return nil, invalid("User %d does not own a network with name: %s . Set NETWORK_UNAME or NETWORK_UID of owner in NIC.",
		owner, nic["NETWORK"])
}

func byTextID[T owned](p *pool[T], text string) (T, bool) {
	id, err := strconv.Atoi(text)
	item, ok := p.byID[id]
	return item, ok && err == nil
}

// ownerID says among whose objects a name is looked up: the caller's, unless the device names another user.
func (c *cloud) ownerID(caller *user, device template.Vector, prefix string) (id int, known bool) {
	if id := device[prefix+"_UID"]; id != "" {
		return atoi(id), true
	}
	name := device[prefix+"_UNAME"]
	if u := c.userNamed(name); u != nil {
		return u.id, true
	}
	return caller.id, name == ""
}

// setDefaults adds the keys that v lacks.
func setDefaults(v, defaults template.Vector) {
	given := maps.Clone(v)
	maps.Copy(v, defaults)
	maps.Copy(v, given)
}
