package opennebula

import (
	"regexp"
	"slices"

	"github.com/omnebula/omnebula/internal/sandbox/opennebula/template"
)

// restricted matches the attributes, and the keys of vectors, that only an administrator may set.
// As on the server, a bare name does not catch a vector, so anyone can set PCI=[...].
var restricted = regexp.MustCompile(`^(CONTEXT/FILES|RAW/DATA|TOPOLOGY/(PIN_POLICY|HUGEPAGE_SIZE)` +
	`|NIC(_DEFAULT)?/(MAC|VLAN_ID|BRIDGE|FILTER|EXTERNAL)|NIC/(FILTER_(IP|MAC)_SPOOFING|(IN|OUT)BOUND_(AVG_BW|PEAK_BW|PEAK_KB))` +
	`|DISK/((TOTAL|READ|WRITE)_(BYTES|IOPS)_SEC(_MAX|_MAX_LENGTH)?|ORIGINAL_SIZE|SIZE_PREV)` +
	`|DEPLOY_ID|(CPU|MEMORY|DISK)_COST|PCI|EMULATOR|USER_PRIORITY)$`)

type setting struct{ key, value string }

// restrictedSettings returns the restricted part of all attributes of one name.
func restrictedSettings(t template.Template, name string) []setting {
	var settings []setting
	if value, ok := t.Lookup(name); ok && restricted.MatchString(name) {
		settings = append(settings, setting{name, value})
	}
	for _, vector := range t.Vectors(name) {
		for _, key := range vector.Keys() {
			if restricted.MatchString(name + "/" + key) {
				settings = append(settings, setting{key, vector[key]})
			}
		}
	}
	return settings
}

// checkRestricted refuses a new template that sets anything restricted.
func checkRestricted(caller *user, t template.Template) error {
	for _, a := range t {
		if settings := restrictedSettings(t, a.Name); len(settings) > 0 && !caller.admin() {
			return forbid(caller, "VM Template includes a restricted attribute %s.", settings[0].key)
		}
	}
	return nil
}

// changesRestricted names the first attribute of changes that would add, alter or drop a restricted setting of base.
// Repeating one is allowed.
func changesRestricted(caller *user, base, changes template.Template) (name string, found bool) {
	for _, a := range changes {
		if !caller.admin() && !slices.Equal(restrictedSettings(base, a.Name), restrictedSettings(changes, a.Name)) {
			return a.Name, true
		}
	}
	return "", false
}
