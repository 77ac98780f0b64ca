package offline_test

import (
	"testing"

	"github.com/cosi-project/runtime/pkg/resource"
	"github.com/cosi-project/runtime/pkg/state/impl/inmem"
	"github.com/cosi-project/runtime/pkg/state/impl/namespaced"
	. "github.com/onsi/gomega"

	"github.com/omnebula/omnebula/internal/offline"
	"github.com/omnebula/omnebula/internal/omnitemplate"
	"github.com/omnebula/omnebula/internal/provenance"
)

func TestDiffSaysWhatHappensToMachines(t *testing.T) {
	all := func(action string) []string {
		return []string{action + " md-new-1", action + " md-new-2", action + " prod-new-1"}
	}
	ownArgs := edit(prod, "install: {disk: /dev/vda}", "kernelArgs: [a], systemExtensions: [siderolabs/zfs]")
	for name, c := range map[string]struct {
		before, after string
		want          []string
	}{
		"Talos reboots all":             {prod, edit(prod, "v1.12.6", "v1.13.2"), all("reboot")},
		"Kubernetes is in place":        {prod, edit(prod, "v1.34.3", "v1.35.0"), all("reconfigure")},
		"a patch is in place":           {prod, edit(prod, `"10"`, `"20"`), all("reconfigure")},
		"kernel arguments reboot":       {prod, edit(prod, "# control plane", "kernelArgs: [b]"), all("reboot")},
		"dropping them reboots":         {edit(prod, "# control plane", "kernelArgs: [b]"), prod, all("reboot")},
		"a set's extensions reboot it":  {prod, edit(prod, "# control plane", "workerSets: [{name: md, systemExtensions: [siderolabs/zfs]}]"), all("reboot")[:2]},
		"a machine's own lists win":     {ownArgs, edit(ownArgs, "# control plane", "kernelArgs: [b]\n  systemExtensions: [siderolabs/btrfs]"), all("reboot")[2:]},
		"even once the template is new": {ownArgs, edit(prod, "# control plane", "kernelArgs: [b]"), all("reboot")[2:]},
		"labels touch no machine":       {prod, edit(prod, "# control plane", "labels: {a: b}"), nil},
		"scaling up":                    {prod, edit(prod, "replicas: 2", "replicas: 4", "replicas: 1", "replicas: 3"), []string{"add " + hostB, "add " + hostC, "add 2 new"}},
		"scaling down":                  {prod, edit(prod, "replicas: 2", "replicas: 1"), []string{"remove 1 of md-new-1, md-new-2"}},
		"a pool is dropped":             {prod, without(prod, "MachineDeployment"), all("remove")[:2]},
		"another worker template":       {prod, edit(prod, "Template, name: any", "Template, name: listed"), all("replace")[:2]},
		"a pool's version":              {prod, edit(prod, "# machine", "version: 1.34.3"), all("replace")[:2]},
		"another omniConfig":            {prod, edit(prod, "# control plane", "omniConfig: {kernelArgs: [a]}"), all("replace")[2:]},
		"a new cluster":                 {"", prod, []string{"add " + hostA, "add 2 new"}},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			var remote offline.Lister = namespaced.NewState(inmem.Build)
			if c.before != "" {
				remote = omniWith(t, c.before)
				g.Expect(diff(t, remote, c.before)).To(And(HaveField("String()", ""), HaveField("Notes", BeEmpty())))
			}
			report := diff(t, remote, c.after)
			g.Expect(report.Differs()).To(BeTrue())
			g.Expect(report.Refusals).To(BeEmpty())
			g.Expect(effects(report)).To(ConsistOf(c.want), "%s", report)
			g.Expect(report.String()).NotTo(ContainSubstring("hunter2"))
		})
	}
}

func TestDiffIsEmptyWhereNothingWouldHappenAndSaysWhatItCannotKnow(t *testing.T) {
	for name, c := range map[string]struct{ after, note string }{
		"a template is edited":  {edit(prod, "/dev/vda", "/dev/vdb"), "reach new machines only"},
		"the Secret is absent":  {without(prod, "Secret"), "comes from a Secret that is not in the manifests"},
		"an autoscaler decides": {edit(prod, "  replicas: 2\n", ""), ""},
		"rollout is to come":    {edit(prod, "# deployment", "rollout: {after: 2999-01-01T00:00:00Z}"), ""},
		"rollout on deletion":   {edit(prod, "# deployment", "rollout: {strategy: {type: OnDelete}}", "# machine", "failureDomain: a"), ""},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			report := diff(t, omniWith(t, prod), c.after)
			g.Expect(report.String()).To(BeEmpty())
			if c.note == "" {
				g.Expect(report.Notes).To(BeEmpty())
			} else {
				g.Expect(report.Notes).To(ContainElement(ContainSubstring(c.note)))
			}
		})
	}

	unrecorded := omniWith(t, prod, func(res resource.Resource) { res.Metadata().Annotations().Delete(provenance.Annotation) })
	NewWithT(t).Expect(diff(t, unrecorded, prod)).To(And(
		HaveField("String()", ""), HaveField("Notes", ContainElement(ContainSubstring("whether it would be replaced is not known")))))
}

func TestDiffShowsNoSecretOldOrNew(t *testing.T) {
	g := NewWithT(t)
	remote := omniWith(t, prod)
	g.Expect(diff(t, remote, edit(prod, "hunter2", "hunter3")).String()).To(And(ContainSubstring("from a Secret"), Not(ContainSubstring("hunter"))))
	inline := edit(prod, "valueFrom: {secretKeyRef: {name: omni, key: patch}}", "inline: {machine: {env: {TOKEN: public}}}")
	g.Expect(diff(t, remote, inline).String()).To(And(ContainSubstring("+     TOKEN: public"), Not(ContainSubstring("hunter"))))

	report, err := clusterOf(t, inline).Diff(t.Context(), remote, true)
	g.Expect(report.String(), err).To(ContainSubstring("hunter2"))
}

func TestDiffSaysWhatWouldBeRefused(t *testing.T) {
	g := NewWithT(t)
	g.Expect(diff(t, omniWith(t, edit(prod, "v1.34.3", "v1.33.1")), edit(prod, "v1.34.3", "v1.35.0")).Refusals).To(ConsistOf(ContainSubstring("1.34")))
	g.Expect(diff(t, omniWith(t, prod), edit(prod, "# control plane", "features: {diskEncryption: true}")).Refusals).To(HaveLen(1))
	unmarked := omniWith(t, prod, func(res resource.Resource) { res.Metadata().Labels().Delete(omnitemplate.OwnerLabel) })
	g.Expect(diff(t, unmarked, prod).Refusals).To(ConsistOf(ContainSubstring("no control plane owns")))
}
