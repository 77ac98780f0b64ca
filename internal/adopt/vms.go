package adopt

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/api/shared"
	one "github.com/omnebula/omnebula/internal/opennebula"
	"github.com/omnebula/omnebula/internal/ownership"
)

const vmProviderIDPrefix = "one://"

// vm is a member's VM.
type vm struct {
	providerID string
	adoption   infrav1.VMAdoption
	settings   infrav1.OpenNebulaMachineSettings
}

// findVM returns the VM with the UUID, or why there is none to take.
func (p *planner) findVM(uuid string) (found *vm, why string) {
	if p.OpenNebula.Endpoint == "" {
		return nil, ""
	}
	matches := slices.DeleteFunc(slices.Clone(p.VMs), func(candidate one.VMDetails) bool { return candidate.UUID() != uuid })
	if len(matches) != 1 {
		return nil, fmt.Sprintf("the OpenNebula user sees %d VMs with its UUID", len(matches))
	}
	details := matches[0]
	found = &vm{providerID: vmProviderIDPrefix + strconv.Itoa(details.ID), adoption: infrav1.VMAdoption{UUID: uuid}, settings: settingsOf(details.Template)}
	if found.settings.Image == nil && found.settings.Template == nil {
		return nil, fmt.Sprintf("VM %d was made from neither an image nor a template", details.ID)
	}
	found.settings.ConnectionRef = &shared.LocalReference{Name: p.Name}
	for _, label := range one.SplitLabels(details.Labels) {
		if ownership.IsMark(label) {
			found.adoption.Mark = shared.Mark(label)
		}
	}
	if strings.EqualFold(bootDisk(details.Template).Get("PERSISTENT"), "YES") {
		p.note("VM %d boots from a persistent image, which no second VM can use; name another in its set's OpenNebulaMachineTemplate before scaling", details.ID)
	}
	return found, ""
}

// settingsOf describes a VM like the given one. It names things by ID, as names may be ambiguous or may have changed.
func settingsOf(template one.Template) infrav1.OpenNebulaMachineSettings {
	disk := bootDisk(template)
	settings := infrav1.OpenNebulaMachineSettings{
		Template: reference(template.Get("TEMPLATE_ID")),
		Image:    imageSource(disk.Get("IMAGE_ID")),
		CPU:      quantity(template.Get("CPU")),
		Memory:   quantity(template.Get("MEMORY") + "Mi"),
		DiskSize: quantity(disk.Get("SIZE") + "Mi"),
	}
	if vcpu, err := strconv.ParseInt(cmp.Or(template.Get("VCPU"), "1"), 10, 32); err == nil {
		settings.VCPU = int32(vcpu)
	}
	for _, nic := range template.Vectors("NIC") {
		if network := reference(nic.Get("NETWORK_ID")); network != nil {
			settings.Networks = append(settings.Networks, infrav1.OpenNebulaNetworkInterface{OpenNebulaReference: *network})
		}
	}
	return settings
}

func bootDisk(template one.Template) one.Template {
	for _, disk := range template.Vectors("DISK") {
		if disk.Get("IMAGE_ID") != "" {
			return disk
		}
	}
	return nil
}

func reference(id string) *infrav1.OpenNebulaReference {
	number, err := strconv.ParseInt(id, 10, 32)
	if err != nil || number < 0 {
		return nil
	}
	return &infrav1.OpenNebulaReference{ID: new(int32(number))}
}

func quantity(text string) *resource.Quantity {
	parsed, err := resource.ParseQuantity(text)
	if err != nil || parsed.IsZero() {
		return nil
	}
	return &parsed
}

func imageSource(id string) *infrav1.OpenNebulaImageSource {
	if image := reference(id); image != nil {
		return &infrav1.OpenNebulaImageSource{ID: image.ID}
	}
	return nil
}
