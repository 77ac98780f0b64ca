package opennebula

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	one "github.com/omnebula/omnebula/internal/opennebula"
	"github.com/omnebula/omnebula/internal/progress"
)

// renderDisks returns no disks if the base's are to stay as they are.
func renderDisks(base one.Template, settings infrav1.OpenNebulaMachineSettings, from sources) ([]one.Template, error) {
	if from.image == nil && settings.DiskSize == nil && len(settings.ExtraDisks) == 0 {
		return nil, nil
	}
	disks := base.Vectors("DISK")
	if len(disks) == 0 && from.image == nil {
		return nil, progress.Waitf(infrav1.ReferenceNotFoundReason, "the base template has no disk to boot from; set image")
	}
	if len(disks) == 0 || (from.image != nil && isVolatile(disks[0])) {
		disks = slices.Insert(disks, 0, nil)
	}
	if from.image != nil {
		disks[0] = slices.Concat(disks[0].Without("IMAGE", "IMAGE_ID", "IMAGE_UNAME", "IMAGE_UID"), from.image)
	}
	if settings.DiskSize != nil {
		disks[0] = disks[0].With("SIZE", mebibytes(settings.DiskSize))
	}
	for i, extra := range settings.ExtraDisks {
		disk := from.diskImages[i]
		if disk == nil {
			disk = disk.With("TYPE", "fs").With("FORMAT", "raw").With("DEV_PREFIX", "vd")
		}
		if extra.Size != "" {
			size, err := resource.ParseQuantity(extra.Size)
			if err != nil {
				return nil, invalidf("extraDisks[%d].size is no quantity", i)
			}
			disk = disk.With("SIZE", mebibytes(&size))
		}
		disks = append(disks, withFields(disk, extra.Attributes))
	}
	return disks, nil
}

// isVolatile reports whether a disk is scratch or swap space, which has no image to replace.
func isVolatile(disk one.Template) bool {
	return strings.EqualFold(disk.Get("TYPE"), "fs") || strings.EqualFold(disk.Get("TYPE"), "swap")
}

// networkBound are the fields of a NIC that pick its network, or make sense only on that one.
var networkBound = []string{
	"NETWORK", "NETWORK_ID", "NETWORK_UNAME", "NETWORK_UID", "NETWORK_MODE", "SCHED_REQUIREMENTS", "SCHED_RANK",
	"AR_ID", "MAC", "IP", "IP6", "NETWORK_ADDRESS", "NETWORK_MASK", "PREFIX_LENGTH", "GATEWAY", "GATEWAY6", "DNS", "ROUTES",
}

// renderNICs keeps the other fields of the base's NIC in the same position. OpenNebula refuses a tenant
// who drops a restricted one, such as a spoofing filter.
func renderNICs(base one.Template, wanted []infrav1.OpenNebulaNetworkInterface, from sources) []one.Template {
	inherited := base.Vectors("NIC")
	nics := make([]one.Template, len(wanted))
	for i, want := range wanted {
		var nic one.Template
		if i < len(inherited) {
			nic = inherited[i].Without(networkBound...)
		}
		nic = slices.Concat(nic, from.networks[i], from.addresses[i])
		nic = withAny(nic, "IP", want.IP)
		nic = withAny(nic, "IP6", want.IP6)
		nic = withAny(nic, "GATEWAY", want.Gateway)
		nic = withAny(nic, "GATEWAY6", want.Gateway6)
		nic = withAny(nic, "DNS", strings.Join(want.DNS, " "))
		if groups := from.securityGroups[i]; len(groups) > 0 {
			// OpenNebula gives the default groups only to a NIC that names none.
			kept := cmp.Or(nic.Get("SECURITY_GROUPS"), base.Vector("NIC_DEFAULT").Get("SECURITY_GROUPS"))
			nic = nic.With("SECURITY_GROUPS", strings.Join(slices.Concat(one.SplitLabels(kept), groups), ","))
		}
		nics[i] = withFields(nic, want.Attributes)
	}
	return nics
}

// renderPCI returns no devices if the base's are to stay as they are.
func renderPCI(base one.Template, wanted []infrav1.OpenNebulaPCIDevice) []one.Template {
	if len(wanted) == 0 {
		return nil
	}
	devices := base.Vectors("PCI")
	for _, want := range wanted {
		device := withAny(nil, "SHORT_ADDRESS", want.ShortAddress)
		device = withAny(device, "VENDOR", string(want.Vendor))
		device = withAny(device, "DEVICE", string(want.Device))
		device = withAny(device, "CLASS", string(want.Class))
		devices = append(devices, withFields(device, want.Attributes))
	}
	return devices
}

func renderOS(base one.Template, settings infrav1.OpenNebulaMachineSettings, uuid string) one.Template {
	os := withAny(base.Vector("OS"), "FIRMWARE", settings.Firmware)
	if len(settings.ExtraDisks) > 0 && os.Get("BOOT") == "" {
		// The firmware would otherwise go by bus, and might try an extra disk.
		os = os.With("BOOT", "disk0")
	}
	if settings.SecureBoot != nil {
		os = os.With("FIRMWARE_SECURE", map[bool]string{true: "YES", false: "NO"}[*settings.SecureBoot])
	}
	return os.With("UUID", uuid)
}

// withAny leaves the template as it is if there is no value.
func withAny(t one.Template, name, value string) one.Template {
	if value == "" {
		return t
	}
	return t.With(name, value)
}

// fixedAddress returns the first address that the settings insist on, or "".
func fixedAddress(settings infrav1.OpenNebulaMachineSettings) string {
	for _, nic := range settings.Networks {
		if address := cmp.Or(nic.IP, nic.IP6); address != "" {
			return address
		}
	}
	return ""
}
