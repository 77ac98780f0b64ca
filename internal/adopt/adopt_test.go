package adopt_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/cosi-project/runtime/pkg/resource"
	. "github.com/onsi/gomega"
	"github.com/siderolabs/omni/client/api/omni/specs"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/api/shared"
	"github.com/omnebula/omnebula/internal/adopt"
	"github.com/omnebula/omnebula/internal/omni"
	"github.com/omnebula/omnebula/internal/omnitemplate"
	one "github.com/omnebula/omnebula/internal/opennebula"
)

func withoutMarks(res resource.Resource) resource.Resource {
	res = res.DeepCopy()
	res.Metadata().Labels().Delete(omnitemplate.OwnerLabel)
	for _, key := range slices.Collect(maps.Keys(res.Metadata().Annotations().Raw())) {
		if strings.HasPrefix(key, shared.KeyPrefix) {
			res.Metadata().Annotations().Delete(key)
		}
	}
	return res
}

func TestRoundTrip(t *testing.T) {
	shop := func(t *testing.T) *world { return syncedFrom(t, shopTemplate) }
	for name, test := range map[string]struct {
		omni func(*testing.T) *world
		file string
		edit func(string) string
	}{
		"a live cluster":                      {omni: shop},
		"an orphaned cluster":                 {omni: orphaned},
		"a template":                          {omni: shop, file: shopTemplate, edit: replacing()},
		"a template checked out with CRLF":    {omni: shop, file: shopTemplate, edit: replacing("\n", "\r\n")},
		"a template with a BOM and blank end": {omni: shop, file: shopTemplate, edit: replacing("kind: Cluster", "\ufeffkind: Cluster", "zone: a}}}}\n", "zone: a}}}}\n---\n")},
		"the operator's manifests": {
			omni: func(t *testing.T) *world { return syncedFrom(t, "testdata/operator-template.yaml") }, file: "testdata/operator/cluster.yaml", edit: replacing(),
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := test.omni(t)
			if test.file != "" {
				var err error
				w.Description, err = describe(t, test.file, test.edit)
				w.Expect(err).NotTo(HaveOccurred())
			}
			cluster := w.plan(options).cluster()
			desired, owner := resourcesOf(w.WithT, cluster), omnitemplate.Owner{Cluster: w.Cluster, Mark: "omnebula/v1/02"}
			w.Expect(desired).To(HaveLen(len(w.resources)))

			// Each write may be the last, so the takeover starts afresh after every one.
			for range w.resources {
				w.Expect(owner.Owns(w.cache.Get(omnires.ClusterType, w.Cluster))).To(BeFalse())
				changes, objections := owner.Takeover(desired, w.cache, *cluster.Adoption)
				w.Expect(objections).To(BeEmpty())
				w.cache.Put(changes[0].Resource)
			}
			plan := owner.Diff(desired, w.cache)
			w.Expect(plan.Foreign).To(BeEmpty())
			for _, change := range plan.Changes {
				w.Expect(change.Verb).To(Equal(omnitemplate.Update), change.String())
				w.cache.Put(change.Resource)
			}
			for _, before := range w.resources {
				after := w.cache.Get(before.Metadata().Type(), before.Metadata().ID())
				w.Expect(owner.Owns(after)).To(BeTrue())
				w.Expect(resource.Equal(withoutMarks(after), withoutMarks(before))).To(BeTrue(), "%s has changed: %v", before.Metadata(), after.Metadata().Annotations().Raw())
			}

			_, objections := omnitemplate.Owner{Cluster: w.Cluster, Mark: "omnebula/v1/03"}.Takeover(desired, w.cache, *cluster.Adoption)
			w.Expect(objections).To(HaveEach(ContainSubstring("taken over by someone else")))
		})
	}
}

func TestTakeoverObjects(t *testing.T) {
	for words, change := range map[string]func(*world){
		"with the UUID":              func(w *world) { w.cache.Put(omnires.NewClusterUUID(w.Cluster)) },
		"450-by-hand is not in Omni": func(w *world) { w.cache.Remove(omnires.NewConfigPatch("450-by-hand").Metadata()) },
		"Cluster Shop_EU differs": func(w *world) {
			omni.Get[*omnires.Cluster](w.cache, w.Cluster).TypedSpec().Value.TalosVersion = "1.13.0"
		},
		"450-by-hand differs": func(w *world) {
			w.Expect(omni.Get[*omnires.ConfigPatch](w.cache, "450-by-hand").TypedSpec().Value.SetUncompressedData([]byte("machine: {}"))).To(Succeed())
		},
		"belongs to another cluster": func(w *world) {
			w.cache.Get(omnires.MachineSetNodeType, second).Metadata().Labels().Set(omnires.LabelCluster, "other")
		},
	} {
		t.Run(words, func(t *testing.T) {
			w := syncedFrom(t, shopTemplate)
			cluster := w.plan(options).cluster()
			change(w)
			changes, objections := omnitemplate.Owner{Cluster: w.Cluster, Mark: oldMark}.Takeover(resourcesOf(w.WithT, cluster), w.cache, *cluster.Adoption)
			w.Expect(changes).To(BeEmpty())
			w.Expect(objections).To(ConsistOf(ContainSubstring(words)))
		})
	}
}

func TestOnlyNewMembersGetBuiltinPatches(t *testing.T) {
	w := syncedFrom(t, shopTemplate)
	cluster := w.plan(options).cluster()
	const newcomer = "30000000-0000-4000-8000-000000000004"
	cluster.Nodes = append(cluster.Nodes, omnitemplate.Node{ID: newcomer, Machine: "new", Set: "empty", ProviderID: "one://9"})
	var builtins []string
	for _, res := range resourcesOf(w.WithT, cluster) {
		if strings.Contains(res.Metadata().ID(), ".omnebula.") {
			builtins = append(builtins, res.Metadata().ID())
		}
	}
	w.Expect(builtins).To(ConsistOf("100-cm-"+newcomer+".omnebula.trust", "899-cm-"+newcomer+".omnebula.provider-id"))
}

func TestCredentialsAreWrittenOnlyWhenAsked(t *testing.T) {
	w, discreet := syncedFrom(t, shopTemplate), options
	discreet.WithCredentials = false
	w.Expect(strings.Count(w.plan(options).text, "hunter2")).To(Equal(3))
	adopted := w.plan(discreet)
	w.Expect(adopted.text).NotTo(ContainSubstring("hunter2"))
	w.Expect(adopted.notes).To(ContainElements(HavePrefix("create Secret shop-eu-omni"), HavePrefix("create Secret shop-eu-content")))
}

func TestWhatWasMadeByHandStaysSo(t *testing.T) {
	w := orphaned(t)
	patch := omnires.NewConfigPatch("500-by-hand")
	patch.Metadata().Labels().Set(omnires.LabelCluster, w.Cluster)
	w.cache.Put(patch)
	adopted := w.plan(options)
	w.Expect(adopted.spec().Patches).To(BeEmpty())
	w.Expect(adopted.notes).To(ContainElement(HavePrefix("ConfigPatch 500-by-hand is not taken over")))
}

func TestANodeKeepsItsProviderID(t *testing.T) {
	w, withVMs := syncedFrom(t, "testdata/operator-template.yaml"), options
	identity := omnires.NewClusterMachineIdentity(first)
	identity.TypedSpec().Value.Nodename = "node-1"
	w.cache.Put(identity)
	withVMs.OpenNebula.Endpoint, w.ProviderIDs = "https://one.example.com", map[string]string{"node-1": "metal://r1"}
	w.VMs = []one.VMDetails{testVM(7, first), testVM(8, strings.ToUpper(second))}

	adopted := w.plan(withVMs)
	w.Expect(ofKind[infrav1.OmniMachine](adopted, "OmniMachine")).To(ConsistOf(HaveField("Spec.ProviderID", "metal://r1")))
	w.Expect(adopted.notes).To(ContainElement(ContainSubstring("is metal://r1, not one://7")))
	w.Expect(ofKind[infrav1.OpenNebulaMachine](adopted, "OpenNebulaMachine")).To(ConsistOf(And(
		HaveField("Spec.ProviderID", "one://8"), HaveField("Spec.Adopt", &infrav1.VMAdoption{UUID: second, Mark: oldMark}))))
	model := ofKind[infrav1.OpenNebulaMachineTemplate](adopted, "OpenNebulaMachineTemplate")["edge-general"].Spec.Template.Spec
	w.Expect([]any{*model.Image.ID, *model.Networks[0].ID, model.CPU.String(), model.VCPU, model.Memory.String(), model.DiskSize.String()}).
		To(Equal([]any{int32(0), int32(5), "500m", int32(2), "4Gi", "20Gi"}))
}

func testVM(id int, uuid string) one.VMDetails {
	var none one.Template
	return one.VMDetails{ID: id, Labels: "shop," + oldMark, Template: none.With("CPU", "0.5").With("VCPU", "2").With("MEMORY", "4096").
		WithVectors("OS", none.With("UUID", uuid)).
		WithVectors("DISK", none.With("TYPE", "swap"), none.With("IMAGE_ID", "0").With("SIZE", "20480")).
		WithVectors("NIC", none.With("NETWORK_ID", "5"))}
}

func TestRefusals(t *testing.T) {
	for words, test := range map[string]struct {
		inOmni func(*world)
		inFile func(string) string
	}{
		"there is no cluster": {inOmni: func(w *world) { w.Cluster = "other" }},
		"from the machine class gpus": {inOmni: func(w *world) {
			omni.Get[*omnires.MachineSet](w.cache, "Shop_EU-empty").TypedSpec().Value.MachineAllocation = &specs.MachineSetSpec_MachineAllocation{Name: "gpus"}
		}},
		"control plane has 0 machines": {inOmni: func(w *world) { w.cache.Remove(w.cache.Get(omnires.MachineSetNodeType, first).Metadata()) }},
		"Omnebula cannot express": {inOmni: func(w *world) {
			omni.Get[*omnires.MachineSet](w.cache, "Shop_EU-control-planes").TypedSpec().Value.DeleteStrategy = specs.MachineSetSpec_Rolling
		}},
		"from the machine class spare":        {inFile: replacing("name: empty", "name: empty\nmachineClass: {name: spare, size: 2}", "kernelArgs: [quiet]\n", "")},
		"not in Omni as it is in the files":   {inFile: replacing("site: eu", "site: us")},
		"is in the files and not in Omni":     {inFile: replacing("name: zone", "name: region")},
		"is in Omni and not in the files":     {inFile: replacing(", 20000000-0000-4000-8000-000000000003", "")},
		`access "../outside.yaml"`:            {inFile: replacing("commented.yaml", "../outside.yaml")},
		`access "link.yaml"`:                  {inFile: replacing("commented.yaml", "link.yaml")},
		"template.yaml:14: the Talos version": {inFile: replacing("v1.12.6", "1.12.6")},
		"template.yaml:25: Omni matches":      {inFile: replacing(first, "ABCDEF00-0000-4000-8000-000000000001")},
		"field lokced not found":              {inFile: replacing("locked:", "lokced:")},
		"neither part of an Omni cluster tem": {inFile: replacing("kind: Workers", "kind: Pod")},
	} {
		t.Run(words, func(t *testing.T) {
			w := syncedFrom(t, shopTemplate)
			var err error
			if test.inOmni != nil {
				test.inOmni(w)
			} else {
				w.Description, err = describe(t, shopTemplate, test.inFile)
			}
			if err == nil {
				_, err = adopt.Plan(w.Found, options)
			}
			w.Expect(err).To(MatchError(ContainSubstring(words)))
		})
	}
}
