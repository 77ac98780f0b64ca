package opennebula

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"maps"
	"net"
	"strconv"
	"strings"

	"github.com/omnebula/omnebula/internal/sandbox/opennebula/template"
)

func (c *cloud) attachDisks(v *vm) error {
	devices := map[string]int{}
	target := func(prefix string) string {
		devices[prefix]++
		return fmt.Sprintf("%s%c", prefix, 'a'+devices[prefix]-1)
	}
	disks := v.attributes.Vectors("DISK")
	for i, disk := range disks {
		if err := c.attachDisk(v, disk); err != nil {
			return invalid("DISK %d: %v", i, err)
		}
		disk["DISK_ID"] = strconv.Itoa(i)
		disk["TARGET"] = cmp.Or(disk["TARGET"], target(disk["DEV_PREFIX"]))
	}
	if context := v.attributes.Vector("CONTEXT"); context != nil {
		context["DISK_ID"] = strconv.Itoa(len(disks))
		context["TARGET"] = cmp.Or(context["TARGET"], target("hd"))
	}
	return nil
}

func (c *cloud) attachDisk(v *vm, disk template.Vector) error {
	img, err := c.diskImage(v.owner, disk)
	switch {
	case err != nil:
		return err
	case img == nil && !strings.EqualFold(disk["TYPE"], "fs") && !strings.EqualFold(disk["TYPE"], "swap"):
		return invalid("Unknown disk type %s", disk["TYPE"])
	case img == nil && atoi(disk["SIZE"]) <= 0:
		return invalid("SIZE attribute must be a positive integer value.")
	case img == nil:
		setDefaults(disk, template.Vector{"DEV_PREFIX": "sd"})
		return nil
	case img.state == imageError:
		return invalid("Cannot acquire image %d, it is in state: ERROR", img.id)
	case disk["SIZE"] != "" && atoi(disk["SIZE"]) < img.sizeMB:
		return invalid("SIZE of %sMB is less than the image [%d] size of %dMB.", disk["SIZE"], img.id, img.sizeMB)
	}
	img.vms[v.id] = true
	v.images = append(v.images, img)
	size := strconv.Itoa(img.sizeMB)
	setDefaults(disk, template.Vector{"DEV_PREFIX": img.attributes.Get("DEV_PREFIX"), "DRIVER": img.format, "SIZE": size})
	maps.Copy(disk, template.Vector{
		"ALLOW_ORPHANS": "NO", "CLONE": "YES", "CLONE_TARGET": "SYSTEM", "CLUSTER_ID": joinIDs(c.clusterIDs(), "", ","),
		"DATASTORE": img.datastore.name, "DATASTORE_ID": strconv.Itoa(img.datastore.id),
		"DISK_SNAPSHOT_TOTAL_SIZE": "0", "DISK_TYPE": "FILE", "FORMAT": img.format,
		"IMAGE": img.name, "IMAGE_ID": strconv.Itoa(img.id), "IMAGE_STATE": strconv.Itoa(int(imageUsed)), "LN_TARGET": "NONE",
		"ORIGINAL_SIZE": size, "PERSISTENT_SNAPSHOTS": "YES", "READONLY": "NO", "SAVE": "NO", "SOURCE": "dummy_path",
		"TM_MAD": "dummy", "TYPE": "FILE",
	})
	return nil
}

func (c *cloud) attachNICs(v *vm) error {
	for i, nic := range v.attributes.Vectors("NIC") {
		nic["NIC_ID"] = strconv.Itoa(i)
		setDefaults(nic, template.Vector{"NAME": "NIC" + nic["NIC_ID"]})
		setDefaults(nic, v.attributes.Vector("NIC_DEFAULT"))
		n, err := c.nicNetwork(v.owner, nic)
		if err != nil {
			return err
		}
		if n == nil {
			continue
		}
		if err := c.connect(v, nic, n); err != nil {
			return err
		}
	}
	return nil
}

func (c *cloud) connect(v *vm, nic template.Vector, n *network) error {
	if yes(nic["FLOATING_IP"]) && yes(nic["FLOATING_ONLY"]) {
		nic["MAC"] = randomMAC()
	} else {
		l, err := n.lease(holder{vmKind.tag, v.id}, nic)
		if err != nil {
			return err
		}
		v.leases = append(v.leases, l)
	}
	maps.Copy(nic, template.Vector{
		"BRIDGE": "br0", "BRIDGE_TYPE": "linux", "CLUSTER_ID": joinIDs(c.clusterIDs(), "", ","), "NETWORK": n.name,
		"NETWORK_ID": strconv.Itoa(n.id), "TARGET": fmt.Sprintf("one-%d-%s", v.id, nic["NIC_ID"]), "VN_MAD": "dummy",
	})
	if n.parent != nil {
		nic["PARENT_NETWORK_ID"] = strconv.Itoa(n.parent.id)
	}
	for _, key := range []string{"DNS", "GATEWAY"} {
		if value := cmp.Or(nic[key], n.settings[key]); value != "" {
			nic[key] = value
		}
	}
	c.applySecurityGroups(v, nic)
	return nil
}

func randomMAC() string {
	mac := net.HardwareAddr{2, 0, 0, 0, 0, 0}
	_, _ = rand.Read(mac[2:]) // It never fails.
	return mac.String()
}

// attachPCI numbers the devices. Every host has whatever is asked for.
func attachPCI(v *vm) error {
	for i, pci := range v.attributes.Vectors("PCI") {
		byModel, byAddress := pci["VENDOR"]+pci["DEVICE"]+pci["CLASS"] != "", pci["SHORT_ADDRESS"] != ""
		switch {
		case !byModel && !byAddress:
			return invalid("SHORT_ADDRESS, DEVICE, VENDOR or CLASS must be defined for PCI.")
		case byModel && byAddress:
			return invalid("SHORT_ADDRESS cannot be set with DEVICE, VENDOR or CLASS")
		}
		pci["PCI_ID"] = strconv.Itoa(i)
	}
	return nil
}
