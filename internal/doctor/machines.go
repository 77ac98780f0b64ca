package doctor

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/api/resource"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	one "github.com/omnebula/omnebula/internal/opennebula"
	"github.com/omnebula/omnebula/internal/ownership"
	"github.com/omnebula/omnebula/internal/vmsettings"
)

// checkPool checks what a pool's machines refer to, and adds what is yet to be made to the totals.
func (c *cloud) checkPool(ctx context.Context, p pool) {
	f, settings := c.finderFor(p.subject), p.settings
	if err := vmsettings.Check(settings); err != nil {
		f.Failf(ObjectsCheck, "correct that field", "%v", err)
	}
	c.needRight(ctx, one.VMs)
	c.checkRestricted(ctx, f.Findings, settings)
	var base one.Template
	if settings.Template != nil {
		template, usable := f.named(machineTemplates, c.survey.Templates, *settings.Template)
		if base = template.Template; usable {
			f.checkComplete(settings, template)
		}
	}
	if settings.Datastore != nil {
		f.named(systemDatastores, c.survey.Datastores, *settings.Datastore)
	}
	each := sizeOf(settings, base)
	f.addDisks(ctx, each, p, base)
	f.addNICs(each, p, base)

	made := max(p.made, c.countVMs(p))
	missing := max(p.replicas-made, 0)
	c.needed.add(each, missing)
	c.headroom.add(each, p.replicas+p.headroom-made-missing)
}

// checkComplete reports what the settings leave to a base template that lacks it.
func (f finder) checkComplete(settings infrav1.OpenNebulaMachineSettings, base one.Surveyed) {
	size := sizeOf(settings, base.Template)
	if size[vmCounter("CPU")] == 0 {
		f.Failf(TemplateCheck, "set cpu or vcpu", "VM template %q has no CPU", base.Name)
	}
	if size[vmCounter("MEMORY")] == 0 {
		f.Failf(TemplateCheck, "set memory", "VM template %q has no MEMORY", base.Name)
	}
	changesDisks := settings.DiskSize != nil || len(settings.ExtraDisks) > 0
	if changesDisks && settings.Image == nil && len(base.Template.Vectors("DISK")) == 0 {
		f.Failf(TemplateCheck, "set image", "VM template %q has no disk to boot from", base.Name)
	}
}

func (c *cloud) countVMs(p pool) (count int) {
	for _, vm := range c.survey.VMs.Own() {
		if p.machineName != nil && p.machineName.MatchString(vm.Name) && slices.ContainsFunc(one.SplitLabels(vm.VMLabels), ownership.IsMark) {
			count++
		}
	}
	return count
}

// sizeOf returns what one VM takes of the VM quota, less its disks.
func sizeOf(settings infrav1.OpenNebulaMachineSettings, base one.Template) amounts {
	cpu := cmp.Or(numberIn(base, "CPU"), float64(settings.VCPU))
	if settings.CPU != nil {
		cpu = settings.CPU.AsApproximateFloat64()
	}
	each := amounts{}
	for name, amount := range map[string]float64{
		"VMS": 1, "CPU": cpu, "MEMORY": cmp.Or(mebibytes(settings.Memory), numberIn(base, "MEMORY")),
		"PCI_DEV": float64(len(settings.PCIDevices) + len(base.Vectors("PCI"))),
	} {
		each[vmCounter(name)], each[vmCounter("RUNNING_"+name)] = amount, amount
	}
	return each
}

func (f finder) addDisks(ctx context.Context, each amounts, p pool, base one.Template) {
	disks, bootSize := base.Vectors("DISK"), mebibytes(p.settings.DiskSize)
	if p.settings.Image != nil {
		if len(disks) > 0 && disks[0].Get("IMAGE")+disks[0].Get("IMAGE_ID") != "" {
			bootSize, disks = cmp.Or(bootSize, numberIn(disks[0], "SIZE")), disks[1:]
		}
		image, ok := f.imageFrom(ctx, *p.settings.Image, p.cluster)
		f.addDisk(each, p, image, ok, bootSize)
		bootSize = 0
	}
	for _, disk := range disks {
		image, ok := f.selected(images, f.survey.Images, disk, "IMAGE")
		f.addDisk(each, p, image, ok, cmp.Or(bootSize, numberIn(disk, "SIZE")))
		bootSize = 0
	}
	for _, disk := range p.settings.ExtraDisks {
		var image one.Surveyed
		ok := disk.Image != nil
		if ok {
			image, ok = f.named(images, f.survey.Images, *disk.Image)
		}
		size, _ := resource.ParseQuantity(disk.Size) // Unset, it is 0; the schema refuses anything else.
		f.addDisk(each, p, image, ok, mebibytes(&size))
	}
}

// addDisk takes a size of 0 for the image's own.
func (f finder) addDisk(each amounts, p pool, image one.Surveyed, hasImage bool, sizeMB float64) {
	space := vmCounter("SYSTEM_DISK_SIZE")
	if !hasImage {
		each[space] += sizeMB
		return
	}
	each[one.Counter{Section: one.ImageQuota, ID: image.ID, Name: "RVMS"}]++
	if sizeMB > 0 && sizeMB < image.SizeMB {
		f.Failf(ImageCheck, fmt.Sprintf("give the disk at least %sMi", number(image.SizeMB)), "image %q does not fit a disk of %s MiB", image.Name, number(sizeMB))
	}
	if image.Persistent {
		f.checkExclusive(ImageCheck, p, fmt.Sprintf("the persistent image %q", image.Name), fmt.Sprintf("as its owner: oneimage nonpersistent %d", image.ID))
		return
	}
	// Ceph and its like keep a VM's copy beside the image.
	if datastore, err := f.survey.Datastores.WithID(image.DatastoreID); err == nil && datastore.Template.Get("CLONE_TARGET") == "SELF" {
		space = one.Counter{Section: one.DatastoreQuota, ID: datastore.ID, Name: "SIZE"}
	}
	each[space] += cmp.Or(sizeMB, image.SizeMB)
}

func (f finder) addNICs(each amounts, p pool, base one.Template) {
	nics := p.settings.Networks
	if len(nics) == 0 && p.infrastructure != nil && p.infrastructure.Spec.Networks.OfMachines() != nil {
		nics = []infrav1.OpenNebulaNetworkInterface{{OpenNebulaReference: p.infrastructure.Spec.Networks.OfMachines().OpenNebulaReference}}
	}
	for _, nic := range nics {
		if network, ok := f.named(networks, f.survey.Networks, nic.OpenNebulaReference); ok {
			each[leasesOf(network)]++
			f.checkAddress(network, cmp.Or(nic.IP, nic.IP6))
		}
		if address := cmp.Or(nic.IP, nic.IP6); address != "" {
			f.checkExclusive(NetworkCheck, p, "the address "+address, "use addressesFromPools, or leave the address to OpenNebula")
		}
		for _, group := range nic.SecurityGroups {
			f.named(securityGroups, f.survey.SecurityGroups, group)
		}
	}
	if len(nics) > 0 {
		return
	}
	for _, nic := range base.Vectors("NIC") {
		if network, ok := f.selected(networks, f.survey.Networks, nic, "NETWORK"); ok {
			each[leasesOf(network)]++
		}
	}
}

// checkExclusive reports a pool that shares out what only one VM can have.
func (f finder) checkExclusive(check Check, p pool, thing, fix string) {
	switch {
	case p.replicas > 1:
		f.Failf(check, fix, "only one of the %d machines can have %s", p.replicas, thing)
	case p.replicas+p.headroom > 1:
		f.Warnf(check, fix, "only one machine can have %s, which stalls %s", thing, forHeadroom)
	}
}

// numberIn returns 0 for an attribute that is unset or no number.
func numberIn(template one.Template, name string) float64 {
	n, _ := strconv.ParseFloat(template.Get(name), 64)
	return n
}

func mebibytes(size *resource.Quantity) float64 {
	if size == nil {
		return 0
	}
	return math.Ceil(size.AsApproximateFloat64() / (1 << 20))
}
