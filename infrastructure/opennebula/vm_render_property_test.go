package opennebula

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	. "github.com/onsi/gomega"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	one "github.com/omnebula/omnebula/internal/opennebula"
)

var vectorNames = []string{"OS", "CPU_MODEL", "FEATURES", "GRAPHICS", "INPUT", "NIC_ALIAS", "CONTEXT", "DISK", "NIC", "PCI"}

// randomBase has a field BASE, which no setting names, in each vector.
func randomBase(random *rand.Rand) one.Template {
	base := one.Template{}.With("DESCRIPTION", "$a\\").With("SCHED_REQUIREMENTS", "A = 1").With("LABELS", "team")
	for _, name := range vectorNames {
		count := random.IntN(2)
		if slices.Contains([]string{"INPUT", "NIC_ALIAS", "DISK", "NIC", "PCI"}, name) {
			count += random.IntN(2)
		}
		for i := range count {
			base = append(base, one.Attribute{Name: name, Fields: one.Template{}.With("BASE", fmt.Sprint(name, i))})
		}
	}
	return base
}

// randomSettings also tries what the schema refuses.
func randomSettings(random *rand.Rand) (settings infrav1.OpenNebulaMachineSettings) {
	hostile := infrav1.OpenNebulaFields{"UUID": "x", "USER_DATA": "x"}
	changes := []func(){
		func() { settings.DiskSize, settings.VCPU = quantity("1Gi"), 2 },
		func() { settings.ExtraDisks = []infrav1.OpenNebulaDisk{{Size: "1Gi"}} },
		func() {
			settings.Networks = []infrav1.OpenNebulaNetworkInterface{{IP: "10.0.0.1"}, {Attributes: hostile}}
		},
		func() { settings.PCIDevices = []infrav1.OpenNebulaPCIDevice{{Vendor: "10de"}} },
		func() { settings.CPUModel, settings.Firmware = "host", "UEFI" },
		func() { settings.SchedulingRequirements = "B = 2" },
		func() { settings.Context = map[string]infrav1.OpenNebulaText{"USER_DATA": "$x", "A": "b"} },
		func() { settings.Attributes = []infrav1.OpenNebulaAttribute{{Name: "LABELS", Value: "omnebula/v1/x"}} },
	}
	for _, name := range vectorNames[:6] {
		changes = append(changes, func() {
			settings.Attributes = append(settings.Attributes, infrav1.OpenNebulaAttribute{Name: name, Fields: hostile})
		})
	}
	for _, change := range changes {
		if random.IntN(2) == 0 {
			change()
		}
	}
	return settings
}

func TestBaseAndIdentitySurviveAnySettings(t *testing.T) {
	g := NewWithT(t)
	for seed := range uint64(500) {
		random := rand.New(rand.NewPCG(seed, 0))
		base, settings := randomBase(random), randomSettings(random)
		request, err := renderVM(settings, sources{base: &one.Object{Template: base}, image: one.Template{}.With("IMAGE_ID", "1")},
			guest{hostname: "h", uuid: "uuid", mark: "mark", userData: []byte(userData)})
		g.Expect(err).NotTo(HaveOccurred())

		// OpenNebula replaces attributes whole.
		vm := base
		for _, attribute := range request.Attributes {
			vm = vm.Without(attribute.Name)
		}
		vm = slices.Concat(vm, request.Attributes)
		for _, name := range vectorNames {
			g.Expect(len(vm.Vectors(name))).To(BeNumerically(">=", len(base.Vectors(name))), "seed %d: %s", seed, name)
			for i, vector := range base.Vectors(name) {
				g.Expect(vm.Vectors(name)[i].Get("BASE")).To(Equal(vector.Get("BASE")), "seed %d", seed)
			}
		}
		g.Expect(vm.Get("SCHED_REQUIREMENTS")).To(ContainSubstring("A = 1"), "seed %d", seed)
		g.Expect(vm.Vectors("OS")).To(HaveLen(1), "seed %d", seed)
		g.Expect([]string{vm.Get("DESCRIPTION"), vm.Get("LABELS"), vm.Vector("OS").Get("UUID"), vm.Vector("CONTEXT").Get("USER_DATA")}).
			To(HaveExactElements("$a\\", "team,mark", "uuid", base64.StdEncoding.EncodeToString([]byte(userData))), "seed %d", seed)
	}
}
