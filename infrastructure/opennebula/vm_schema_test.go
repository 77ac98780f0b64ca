package opennebula

import (
	"strings"
	"testing"
)

func TestSchemaOfDevicesAndAttributes(t *testing.T) {
	t.Parallel()
	namespace := env.Namespace(t)
	const pool = "addressesFromPools: [{apiGroup: a.io, kind: K, name: a}]"
	for _, tc := range [][2]string{
		{`networks: [{id: 0, ip: 10.0.0.1, gateway: 10.0.0.2, dns: [10.0.0.3, "fd00::3"]}, {id: 0, ip6: "fd00::1", gateway6: "fd00::2"}]`, ""},
		{"networks: [{id: 0, " + pool + ", securityGroups: [{id: 0}], attributes: {MODEL: virtio}}]", ""},
		{`networks: [{id: 0, ip: 10.0.0.1, ip6: "fd00::1"}]`, "at most one of ip, ip6"},
		{"networks: [{id: 0, ip: 10.0.0.1, " + pool + "}]", "at most one of ip, ip6"},
		{"networks: [{id: 0, ip: 10.0.0.1/24}]", "must be an IPv4 address"},
		{"networks: [{id: 0, ip6: 10.0.0.1}]", "must be an IPv6 address"},
		{`networks: [{id: 0, gateway: "fd00::1"}]`, "must be an IPv4 address"},
		{"networks: [{id: 0, gateway6: 10.0.0.1}]", "must be an IPv6 address"},
		{"networks: [{id: 0, dns: [ns1]}]", "must be IP addresses"},
		{"networks: [{id: 0, attributes: {IP: 10.0.0.1}}]", "fields of their own"},
		{"networks: [{id: 0, attributes: {ip: 10.0.0.1}}]", "capital letters"},
		{`networks: [{id: 0, attributes: {A: "]]>"}}]`, "cannot store"},
		{`networks: [{id: 0, attributes: {A: " a"}}]`, "drops blanks"},
		{"extraDisks: [{size: 1Gi, attributes: {CACHE: none}}, {image: {id: 0}}]", ""},
		{"extraDisks: [{}]", "set size"},
		{`extraDisks: [{size: "100"}]`, "give a unit"},
		{"extraDisks: [{size: 1Gi, attributes: {IMAGE: a}}]", "fields of their own"},
		{`pciDevices: [{vendor: 10de, attributes: {PROFILE: a}}, {shortAddress: "3b:00.0"}]`, ""},
		{"pciDevices: [{}]", "either shortAddress"},
		{`pciDevices: [{vendor: 10de, shortAddress: "3b:00.0"}]`, "either shortAddress"},
		{"pciDevices: [{vendor: 10de, attributes: {CLASS: a}}]", "fields of their own"},
		{"firmware: /usr/share/OVMF/OVMF_CODE.fd, secureBoot: true", ""},
		{"firmware: efi", "must be BIOS, UEFI"},
		{"firmware: BIOS, secureBoot: true", "needs a UEFI firmware"},
		{`schedulingRequirements: "A = $B"`, "would expand"},
		{`context: {A: "$a\n\\", EMPTY: ""}`, ""},
		{"context: {user_data: a}", "capital letters"},
		{"context: {USER_DATA: a}", "set by the provider"},
		{"context: {ETH0_IP: a}", "OpenNebula rewrites"},
		{`context: {KEY: "a\n"}`, "context[KEY]"},
		{`context: {A: "a\r\nb"}`, "cannot store"},
		{`context: {A: "a@^_^@USER_DATA=b"}`, "cannot store"},
		{"attributes: [{name: OS, fields: {MACHINE: q35}}, {name: LABELS, value: a}]", ""},
		{"attributes: [{name: A}]", "exactly one of value and fields"},
		{"attributes: [{name: OS, fields: {UUID: a}}]", "machine's identity"},
		{"attributes: [{name: OS, fields: {FIRMWARE: a}}]", "set firmware"},
		{"attributes: [{name: LABELS, value: omnebula/v1/a}]", "are the provider's"},
		{"attributes: [{name: CONTEXT, fields: {USER_DATA: a}}]", "is the provider's"},
		{"attributes: [{name: OMNEBULA_CONTEXT_A, value: a}]", "is the provider's"},
	} {
		_, err := applySpec(t, namespace, "OpenNebulaMachineTemplate", "template: {spec: {template: {id: 0}, "+tc[0]+"}}")
		expectRefusal(t, tc[0], err, tc[1])
	}
}

func TestSchemaFixesDevicesOnceTheVMExists(t *testing.T) {
	t.Parallel()
	namespace := env.Namespace(t)
	const settings = "template: {id: 0}, image: {id: 0}, networks: [{id: 0}], extraDisks: [{size: 1Gi}], context: {A: a}"
	unborn, err := applySpec(t, namespace, "OpenNebulaMachine", settings)
	expectRefusal(t, "unborn", err, "")
	live, err := applySpec(t, namespace, "OpenNebulaMachine", settings+`, providerID: "one://1"`)
	expectRefusal(t, "live", err, "")
	for _, edit := range []string{
		`image: {id: null, url: "https://example.com/a.qcow2"}`, "networks: [{id: 0, ip: 10.0.0.1}]", "extraDisks: [{size: 2Gi}]", "extraDisks: null",
		"datastore: {id: 0}", "cpuModel: a", "firmware: UEFI", "secureBoot: false", "pciDevices: [{vendor: 10de}]",
		"schedulingRequirements: A = 1", "context: {A: b}", "context: {B: b}", "attributes: [{name: A, value: a}]",
	} {
		field, _, _ := strings.Cut(edit, ":")
		expectRefusal(t, "live "+edit, editSpec(t, live, edit), field+" cannot change once the VM exists")
		expectRefusal(t, "unborn "+edit, editSpec(t, unborn, edit), "")
	}
}
