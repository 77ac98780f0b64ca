package opennebula

import (
	"encoding/base64"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/yaml"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	sim "github.com/omnebula/omnebula/internal/sandbox/opennebula"
)

// withSpec lays YAML over the rig's default machine.
func (r *rig) withSpec(spec string) func(*infrav1.OpenNebulaMachine, *clusterv1.Machine) {
	return func(m *infrav1.OpenNebulaMachine, _ *clusterv1.Machine) {
		m.Spec.Networks = nil
		r.Expect(yaml.UnmarshalStrict([]byte(spec), &m.Spec)).To(Succeed())
	}
}

func holding(namesAndValues ...string) OmegaMatcher {
	var all []OmegaMatcher
	for i := 0; i < len(namesAndValues); i += 2 {
		all = append(all, HaveKeyWithValue(namesAndValues[i], namesAndValues[i+1]))
	}
	return And(all...)
}

func TestEverySettingReachesTheVM(t *testing.T) {
	r := newRig(t)
	admin := r.connection("admin", r.cloud.url) // A cloud may restrict PCI.
	admin.Spec.SecretRef.Name = "admin"
	r.create(admin, &corev1.Secret{ObjectMeta: r.meta("admin"), StringData: map[string]string{"auth": sim.AdminAuth}})
	m := r.addMachine("worker", r.withSpec(`
connectionRef: {name: admin}
template: {name: talos-base}
networks:
- {name: private, ip: 10.20.0.99, gateway: 10.20.0.1, dns: [10.20.0.2, 10.20.0.3], securityGroups: [{name: restricted}], attributes: {MODEL: virtio}}
- {name: dual, gateway6: "2001:db8::1"}
extraDisks: [{size: 100Gi, attributes: {CACHE: none}}, {image: {name: talos}}]
datastore: {name: fast}
cpuModel: host-passthrough
firmware: UEFI
secureBoot: true
pciDevices: [{vendor: 10de, class: "0302"}, {shortAddress: "3b:00.0"}]
schedulingRequirements: RACK = "b"
attributes: [{name: OS, fields: {MACHINE: q35}}, {name: LABELS, value: shop}, {name: TEAM, value: a}]`))
	r.awaitReady(m)

	vm := r.cloud.VMs()[0]
	r.Expect(vm.Template.Vectors("NIC")).To(HaveExactElements(
		holding("IP", "10.20.0.99", "MODEL", "virtio", "SECURITY_GROUPS", "0,100"), holding("NETWORK", sim.DualStackNetwork)))
	r.Expect(vm.Template.Vector("CONTEXT")).To(And(HaveKeyWithValue("ETH1_IP6", HavePrefix("2001:db8:")),
		holding("ETH0_IP", "10.20.0.99", "ETH0_GATEWAY", "10.20.0.1", "ETH0_DNS", "10.20.0.2 10.20.0.3", "ETH1_IP6_GATEWAY", "2001:db8::1")))
	r.Expect(vm.Template.Vectors("DISK")).To(HaveExactElements(
		holding("IMAGE", sim.TalosImage), holding("TYPE", "fs", "SIZE", "102400", "CACHE", "none"), holding("IMAGE", sim.TalosImage)))
	r.Expect(vm.Template.Vector("CPU_MODEL")).To(holding("MODEL", "host-passthrough"))
	r.Expect(vm.Template.Vector("OS")).To(holding("ARCH", "x86_64", "MACHINE", "q35", "FIRMWARE", "UEFI", "FIRMWARE_SECURE", "YES", "UUID", uuidOf(m)))
	r.Expect(vm.Template.Vectors("PCI")).To(HaveExactElements(holding("VENDOR", "10de", "CLASS", "0302"), holding("SHORT_ADDRESS", "3b:00.0")))
	r.Expect([]string{vm.Host, vm.UserTemplate.Get("LABELS"), vm.UserTemplate.Get("TEAM")}).To(HaveExactElements("host1", "shop,"+markOf(m), "a"))
	r.Expect(vm.SystemDatastore).To(Equal(100))
}

func TestTextStaysText(t *testing.T) {
	r := newRig(t)
	texts := map[string]infrav1.OpenNebulaText{
		"HASH": "$6$salt$hash", "NAME_": "$NAME pa$word 100$", "SHELL": "#!/bin/sh\n\techo \"$(id)\" '${X}' `x` \\$\nexit",
		"MARKUP": `</MARKUP><USER_DATA>x</USER_DATA>&amp; "], OS=[UUID="x`, "ZZZ": `c:\dir\`,
	}
	m := r.addMachine("worker", func(m *infrav1.OpenNebulaMachine, _ *clusterv1.Machine) {
		m.Spec.Context = texts
		for name, text := range texts {
			m.Spec.Attributes = append(m.Spec.Attributes, infrav1.OpenNebulaAttribute{Name: name, Value: text})
		}
	})
	r.awaitReady(m)
	vm := r.cloud.VMs()[0]
	for name, text := range texts {
		r.Expect(vm.Template.Vector("CONTEXT")).To(holding(name, string(text)))
		r.Expect(vm.UserTemplate.Get(name)).To(BeEquivalentTo(text))
	}
	r.Expect(vm.UUID).To(Equal(uuidOf(m)))
	r.Expect(base64.StdEncoding.DecodeString(vm.Template.Vector("CONTEXT")["USER_DATA"])).To(BeEquivalentTo(userData))
}

func TestUnusableSettingsAreNamedAndCanBeCorrected(t *testing.T) {
	r := newRig(t)
	m := r.addMachine("worker", r.withSpec(`{datastore: {name: archive}, networks: [{id: 1, securityGroups: [{name: typo}]}], context: {BELL: "a\ab"}}`))
	r.await(m, "False ReferenceNotFound", `no system datastore named "archive"`)
	r.patch(m, `{"spec":{"datastore":null}}`)
	r.await(m, "False ReferenceNotFound", `no security group named "typo"`)
	r.patch(m, `{"spec":{"networks":[{"id":1}]}}`)
	r.await(m, "False InvalidSettings", "BELL")
	r.Expect(r.cloud.CreatedVMs()).To(BeZero())
	r.patch(m, `{"spec":{"context":null}}`)
	r.awaitReady(m)
}

func TestFixedAddressServesOneMachineAtATime(t *testing.T) {
	r := newRig(t)
	fixed := r.withSpec("networks: [{name: private, ip: 10.20.0.99}]")
	first := r.addMachine("first", fixed)
	r.awaitReady(first)
	second := r.addMachine("second", fixed)
	r.await(second, "False NoFreeLease", "10.20.0.99", "one machine at a time")
	r.delete(first)
	r.awaitReady(second)
	r.Expect(r.cloud.VMs()).To(HaveExactElements(And(HaveField("Name", "second"), HaveField("IPs", ConsistOf("10.20.0.99")))))
}
