package opennebula

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/cluster-api/util/conditions"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	one "github.com/omnebula/omnebula/internal/opennebula"
	"github.com/omnebula/omnebula/internal/progress"
)

// setTemplateStatus keeps the last known capacity while the base cannot be read, unless the spec has changed.
func setTemplateStatus(template *infrav1.OpenNebulaMachineTemplate, base one.Template, unread error) {
	status, settings := &template.Status, template.Spec.Template.Spec
	if unread == nil {
		base, unread = slices.Concat(renderAttributes(base, settings.Attributes), base), checkSettings(settings)
	}
	switch last := conditions.Get(template, infrav1.CapacityKnownCondition); {
	case unread == nil:
		status.Capacity = capacityOf(base, settings)
		status.NodeInfo = infrav1.NodeInfo{Architecture: architectureOf(base, settings), OperatingSystem: "linux"}
		if status.Capacity.Memory().IsZero() {
			unread = progress.Waitf(infrav1.ReferenceNotFoundReason, "the base template has no MEMORY; set memory")
		}
	case last == nil || last.ObservedGeneration != template.Generation:
		status.Capacity, status.NodeInfo = nil, infrav1.NodeInfo{}
	}
	progress.Report(template, infrav1.CapacityKnownCondition, infrav1.CapacityKnownCondition, unread)
}

// capacityOf returns what the guest of a new VM sees.
func capacityOf(base one.Template, settings infrav1.OpenNebulaMachineSettings) corev1.ResourceList {
	sizes := slices.Concat(renderCapacity(base, settings), base)
	// Without VCPU a guest has one processor, whatever its share of the host.
	capacity := corev1.ResourceList{corev1.ResourceCPU: *resource.NewQuantity(max(wholeNumber(sizes.Get("VCPU")), 1), resource.DecimalSI)}
	for name, size := range map[corev1.ResourceName]string{
		corev1.ResourceMemory: sizes.Get("MEMORY"), corev1.ResourceEphemeralStorage: bootDiskSize(base, settings),
	} {
		if mib := wholeNumber(size); mib > 0 {
			capacity[name] = *resource.NewQuantity(mib<<20, resource.BinarySI)
		}
	}
	devices := renderPCI(base, settings.PCIDevices)
	if len(devices) == 0 {
		devices = base.Vectors("PCI")
	}
	for _, device := range devices {
		if name := gpuResource(device); name != "" {
			count := capacity[name]
			capacity[name] = *resource.NewQuantity(count.Value()+1, resource.DecimalSI)
		}
	}
	return capacity
}

// wholeNumber returns 0 for what is not a number.
func wholeNumber(text string) int64 {
	number, err := strconv.ParseInt(strings.TrimSpace(text), 10, 32)
	if err != nil {
		return 0
	}
	return number
}

// bootDiskSize returns MiB, or "" where the image decides.
func bootDiskSize(base one.Template, settings infrav1.OpenNebulaMachineSettings) string {
	if settings.DiskSize != nil {
		return mebibytes(settings.DiskSize)
	}
	if disk := base.Vector("DISK"); !isVolatile(disk) {
		return disk.Get("SIZE")
	}
	return ""
}

// gpuResource returns the name under which the vendor's device plugin offers the device, or "" if it is no GPU.
func gpuResource(device one.Template) corev1.ResourceName {
	const displayClass = "03"
	class := device.Get("CLASS")
	display := strings.HasPrefix(class, displayClass)
	switch vendor := strings.ToLower(device.Get("VENDOR")); {
	case strings.EqualFold(device.Get("TYPE"), "NIC"), class != "" && !display:
		return ""
	case vendor == "10de":
		return "nvidia.com/gpu"
	case vendor == "1002":
		return "amd.com/gpu"
	case vendor == "8086" && display:
		return "gpu.intel.com/i915"
	}
	return ""
}

// architectures maps the names of OpenNebula's OS/ARCH to those of Kubernetes.
var architectures = map[string]string{"x86_64": "amd64", "aarch64": "arm64", "ppc64le": "ppc64le", "s390x": "s390x"}

func architectureOf(base one.Template, settings infrav1.OpenNebulaMachineSettings) string {
	if image := settings.Image; image != nil && image.Talos != nil && image.Talos.Architecture != "" {
		return image.Talos.Architecture
	}
	return cmp.Or(architectures[base.Vector("OS").Get("ARCH")], "amd64")
}
