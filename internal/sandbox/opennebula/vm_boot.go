package opennebula

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/omnebula/omnebula/internal/sandbox/opennebula/template"
)

var bootDevice = regexp.MustCompile(`^(DISK|NIC)(\d+)$`)

// setBootOrder numbers the devices that OS/BOOT lists, all of which must exist.
func setBootOrder(v *vm) error {
	order := v.attributes.Vector("OS")["BOOT"]
	if order == "" {
		return nil
	}
	for position, name := range strings.Split(strings.ToUpper(order), ",") {
		m := bootDevice.FindStringSubmatch(name)
		if m == nil {
			return invalid(`Wrong OS/BOOT value: "%s" should be a comma-separated list of disk# or nic#`, order)
		}
		devices, idKey := v.attributes.Vectors(m[1]), m[1]+"_ID"
		i := slices.IndexFunc(devices, func(device template.Vector) bool { return device[idKey] == m[2] })
		if i < 0 {
			return invalid("Wrong OS/BOOT value. Device with %s %s not found", idKey, m[2])
		}
		devices[i]["ORDER"] = strconv.Itoa(position + 1)
	}
	return nil
}
