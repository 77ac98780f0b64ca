package opennebula

import (
	"crypto/sha256"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	one "github.com/omnebula/omnebula/internal/opennebula"
	"github.com/omnebula/omnebula/internal/ownership"
)

// guest is what sets one VM apart from the others of its template.
type guest struct {
	hostname, uuid, mark string
	userData             []byte
}

// renderVM returns the call that creates a machine's VM. OpenNebula replaces a base template's attributes
// whole, so each vector that is touched repeats the rest of the base's fields.
func renderVM(settings infrav1.OpenNebulaMachineSettings, from sources, g guest) (one.VMRequest, error) {
	request := one.VMRequest{Name: g.hostname}
	if err := checkSettings(settings); err != nil {
		return request, err
	}
	var base one.Template
	if from.base != nil {
		request.BaseID, base = &from.base.ID, from.base.Template
	}
	raw := renderAttributes(base, settings.Attributes)
	for _, attribute := range raw {
		base = base.Without(attribute.Name)
	}
	// All else is laid over the raw attributes, so they cannot override what identifies the VM.
	base = slices.Concat(base, raw)
	disks, err := renderDisks(base, settings, from)
	if err != nil {
		return request, err
	}
	rendered := slices.Concat(raw, renderCapacity(base, settings), renderContext(base, settings.Context, g)).
		WithVectors("DISK", disks...).
		WithVectors("NIC", renderNICs(base, settings.Networks, from)...).
		WithVectors("PCI", renderPCI(base, settings.PCIDevices)...)
	rendered = withAny(rendered, "SCHED_REQUIREMENTS", renderHostRequirements(base, settings.SchedulingRequirements))
	if from.datastoreID != "" {
		rendered = rendered.With("SCHED_DS_REQUIREMENTS", allOf(raw.Get("SCHED_DS_REQUIREMENTS"), "ID = "+from.datastoreID))
	}
	if settings.CPUModel != "" {
		rendered = rendered.WithVectors("CPU_MODEL", base.Vector("CPU_MODEL").With("MODEL", settings.CPUModel))
	}
	request.Attributes = rendered.With("LABELS", renderLabels(base, g.mark)).WithVectors("OS", renderOS(base, settings, g.uuid))
	if _, err := request.Attributes.XML(); err != nil {
		return request, invalidf("%v", err)
	}
	return request, nil
}

func renderCapacity(base one.Template, settings infrav1.OpenNebulaMachineSettings) one.Template {
	var capacity one.Template
	vcpu := strconv.Itoa(int(settings.VCPU))
	switch {
	case settings.CPU != nil:
		capacity = capacity.With("CPU", strconv.FormatFloat(float64(settings.CPU.MilliValue())/1000, 'f', -1, 64))
	case settings.VCPU > 0 && base.Get("CPU") == "":
		capacity = capacity.With("CPU", vcpu)
	}
	switch {
	case settings.VCPU > 0:
		capacity = capacity.With("VCPU", vcpu)
	case settings.CPU != nil && base.Get("VCPU") == "":
		capacity = capacity.With("VCPU", strconv.FormatInt(settings.CPU.Value(), 10))
	}
	if settings.Memory != nil {
		capacity = capacity.With("MEMORY", mebibytes(settings.Memory))
	}
	return capacity
}

// renderLabels drops the mark that a template saved from another machine's VM would carry.
func renderLabels(base one.Template, mark string) string {
	return strings.Join(append(slices.DeleteFunc(one.SplitLabels(base.Get("LABELS")), ownership.IsMark), mark), ",")
}

func mebibytes(size *resource.Quantity) string {
	return strconv.FormatInt(int64(math.Ceil(float64(size.Value())/(1<<20))), 10)
}

// hostname turns a Machine's name into one DNS label. A name that has to change gets a hash of the
// original, so that two Machines never become one Node.
func hostname(name string) string {
	if len(name) <= validation.DNS1123LabelMaxLength && !strings.Contains(name, ".") {
		return name
	}
	sum := sha256.Sum256([]byte(name))
	suffix := fmt.Sprintf("-%x", sum[:4])
	label := strings.ReplaceAll(name, ".", "-")
	return strings.TrimRight(label[:min(len(label), validation.DNS1123LabelMaxLength-len(suffix))], "-") + suffix
}
