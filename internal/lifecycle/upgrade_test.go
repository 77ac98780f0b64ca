package lifecycle

import (
	"math/rand/v2"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/omnebula/omnebula/internal/profile"
	"github.com/omnebula/omnebula/internal/upgrade"
)

func talosIsAnInput(s *subject) {
	p := s.family.profile
	p.TalosVersion = "$(talos)"
	p.Inputs = append(p.Inputs, profile.Input{
		Name: "talos", Type: profile.TypeString, Scope: profile.ScopeCluster, Default: profile.Text("v1.12.6"),
		Enum: []profile.Value{profile.Text("v1.11.5"), profile.Text("v1.12.6"), profile.Text("v1.13.2")},
	})
}

func TestUpgrading(t *testing.T) {
	to := func(version string) UpgradeRequest { return UpgradeRequest{Kubernetes: version} }
	gpu, next := []string{"gpu"}, []string{"v1.34.5", "v1.35.0"}
	chain := func(s *subject) {
		foreignClass(s)
		s.class.Spec.KubernetesVersions = []string{"v1.34.3", "v1.35.0", "v1.36.0"}
		if s.controlPlane != nil {
			s.controlPlane.Spec.Talos.Version = "v1.13.2"
		}
	}
	underWay := func(s *subject) {
		s.controlPlane.Spec.Version = "v1.35.0"
		s.controlPlane.Status.Versions = []clusterv1.StatusVersion{{Version: "v1.34.3"}, {Version: "v1.35.0"}}
	}
	gpuRolling := func(s *subject) {
		s.deployments[1].Status.Conditions = []metav1.Condition{{Type: clusterv1.RollingOutCondition, Status: metav1.ConditionTrue}}
	}
	newest := func(s *subject) { s.family.profile.KubernetesVersions = []string{"v1.34.1", "v1.34.3"} }
	dropped := func(s *subject) { s.family.profile.KubernetesVersions = []string{"v1.35.0"} }
	const sequence = clusterv1.ClusterTopologyHoldUpgradeSequenceAnnotation
	allHeld := func(s *subject) { mark(&s.cluster.Spec.Topology.Workers.MachineDeployments[0], sequence, true) }
	const deferred = clusterv1.ClusterTopologyDeferUpgradeAnnotation
	for name, c := range map[string]struct {
		given   []alteration
		request UpgradeRequest
		want    outcome
	}{
		"the next minor":  {nil, to("v1.35.0"), outcome{says: "Node group gpu goes to v1.35.0", destructive: true, has: "version: v1.35.0"}},
		"without its v":   {nil, to("1.34.5"), outcome{destructive: true, has: "version: v1.34.5"}},
		"no node groups":  {[]alteration{noGroups}, to("v1.35.0"), outcome{says: "in place"}},
		"as it is":        {nil, to("v1.34.3"), outcome{says: "Keep cluster", unchanged: true}},
		"nothing asked":   {nil, UpgradeRequest{}, outcome{reason: Invalid, field: "kubernetes", valid: next}},
		"unsupported":     {nil, to("v1.35.9"), outcome{reason: Invalid, field: "kubernetes", says: "does not support", valid: next}},
		"a patch back":    {nil, to("v1.34.1"), outcome{reason: Invalid, field: "kubernetes", says: "cannot go back", valid: next}},
		"a skipped minor": {nil, to("v1.36.0"), outcome{reason: Invalid, field: "kubernetes", says: "skips a minor", valid: next}},
		"nowhere to go":   {[]alteration{newest}, to("v1.35.0"), outcome{reason: Invalid, field: "kubernetes", says: "v1.34.1, v1.34.3"}},

		"a chain":                     {[]alteration{kubeadm, chain}, to("v1.36.0"), outcome{says: "may replace", destructive: true, has: "version: v1.36.0"}},
		"a chain that Omni would end": {[]alteration{chain}, to("v1.36.0"), outcome{reason: Invalid, field: "kubernetes", valid: []string{"v1.35.0"}}},
		"a chain without workers":     {[]alteration{chain, noGroups}, to("v1.36.0"), outcome{has: "version: v1.36.0"}},

		"one held":          {nil, UpgradeRequest{Kubernetes: "v1.35.0", Hold: gpu}, outcome{says: "gpu is held back", destructive: true, has: deferred + `: "" name: gpu`}},
		"all held":          {nil, UpgradeRequest{Kubernetes: "v1.35.0", Hold: []string{"apps", "gpu"}}, outcome{says: "gets no new machines"}},
		"a hold lasts":      {[]alteration{gpuHeld}, to("v1.35.0"), outcome{says: "gpu is held back", destructive: true, has: deferred}},
		"only a hold":       {nil, UpgradeRequest{Hold: gpu}, outcome{has: deferred}},
		"released":          {[]alteration{gpuHeld, gpuBehind}, UpgradeRequest{Release: gpu}, outcome{says: "gpu goes to v1.34.3", destructive: true, lacks: "metadata: {}"}},
		"released unbehind": {[]alteration{gpuHeld}, UpgradeRequest{Release: gpu}, outcome{lacks: deferred}},
		"never held":        {nil, UpgradeRequest{Release: gpu}, outcome{unchanged: true}},
		"held and released": {nil, UpgradeRequest{Hold: gpu, Release: gpu}, outcome{reason: Invalid, field: "hold"}},
		"mistyped hold":     {nil, UpgradeRequest{Hold: []string{"gpus"}}, outcome{reason: NotFound, field: "hold", valid: []string{"apps", "gpu"}}},
		"one stayed behind": {[]alteration{gpuHeld, gpuBehind}, UpgradeRequest{Kubernetes: "v1.35.0", Release: gpu}, outcome{reason: Conflict, says: "reach v1.34.3 first"}},
		"one is on its way": {[]alteration{gpuBehind}, to("v1.35.0"), outcome{reason: Conflict, says: "wait for that"}},

		"held in a rollout":      {[]alteration{gpuRolling}, UpgradeRequest{Kubernetes: "v1.35.0", Hold: gpu}, outcome{reason: Conflict, says: "still replacing"}},
		"only held in a rollout": {[]alteration{gpuRolling}, UpgradeRequest{Hold: gpu}, outcome{has: deferred}},
		"upgraded in a rollout":  {[]alteration{gpuRolling}, to("v1.35.0"), outcome{destructive: true, has: "version: v1.35.0"}},

		"a held sequence lasts":    {[]alteration{allHeld}, to("v1.35.0"), outcome{says: "gpu is held back", has: sequence, lacks: deferred}},
		"released from a sequence": {[]alteration{allHeld, gpuBehind}, UpgradeRequest{Release: gpu}, outcome{says: "gpu goes to v1.34.3", destructive: true, has: deferred + `: "" name: apps`, lacks: sequence}},

		"Talos is fixed":           {nil, UpgradeRequest{Talos: "v1.13.2"}, outcome{reason: Invalid, field: "talos", says: "change talosVersion", valid: []string{"v1.12.6"}}},
		"Talos is the class's":     {[]alteration{foreignClass}, UpgradeRequest{Talos: "v1.13.2"}, outcome{reason: Invalid, field: "talos", says: "ClusterClass"}},
		"Talos is an input":        {[]alteration{talosIsAnInput}, UpgradeRequest{Talos: "1.13.2"}, outcome{says: "rebooted", has: "name: talos value: v1.13.2"}},
		"Talos, version dropped":   {[]alteration{talosIsAnInput, dropped}, UpgradeRequest{Talos: "v1.13.2"}, outcome{has: "version: v1.34.3"}},
		"Talos back":               {[]alteration{talosIsAnInput}, UpgradeRequest{Talos: "v1.11.5"}, outcome{reason: Invalid, field: "talos", valid: []string{"v1.13.2"}}},
		"Talos mistyped":           {[]alteration{talosIsAnInput}, UpgradeRequest{Talos: "v1.31.2"}, outcome{reason: Invalid, field: "talos", valid: []string{"v1.11.5", "v1.12.6", "v1.13.2"}}},
		"Talos waits for a group":  {[]alteration{talosIsAnInput, gpuHeld, gpuBehind}, UpgradeRequest{Talos: "v1.13.2"}, outcome{reason: Conflict, says: "release it"}},
		"plain":                    {[]alteration{plain}, UpgradeRequest{Kubernetes: "v1.35.0", Talos: "v1.13.2"}, outcome{says: "web-gpu is held back", has: "talos: version: v1.13.2 version: v1.35.0", lacks: "MachineDeployment"}},
		"plain, with a release":    {[]alteration{plain}, UpgradeRequest{Kubernetes: "v1.35.0", Release: []string{"web-gpu"}}, outcome{says: "web-apps follows in place", destructive: true, has: "kind: MachineDeployment"}},
		"plain, hold in place":     {[]alteration{plain}, UpgradeRequest{Hold: []string{"web-apps"}}, outcome{reason: Invalid, field: "hold", says: "no version of its own"}},
		"plain, undone":            {[]alteration{plain, underWay}, to("v1.34.3"), outcome{has: "version: v1.34.3"}},
		"plain, half a version":    {[]alteration{plain}, to("1.35"), outcome{reason: Invalid, field: "kubernetes", says: "not a full version"}},
		"plain, Talos skips":       {[]alteration{plain}, UpgradeRequest{Talos: "v1.14.0"}, outcome{reason: Invalid, field: "talos", says: "skips a minor"}},
		"plain, another's control": {[]alteration{plain, kubeadm}, to("v1.35.0"), outcome{reason: Invalid, says: "KubeadmControlPlane"}},
	} {
		t.Run(name, func(t *testing.T) {
			change, err := web(t, c.given...).upgrade(c.request)
			c.want.check(t, change, err)
		})
	}
}

func TestAnEmptyChoiceOfVersionsSaysWhy(t *testing.T) {
	g := NewWithT(t)
	notes := func(given ...alteration) []string {
		choices := web(t, given...).upgradeChoices()
		return []string{choices.KubernetesNote, choices.TalosNote}
	}
	g.Expect(notes()).To(HaveExactElements("", HavePrefix("the family general fixes Talos at v1.12.6")))
	g.Expect(notes(talosIsAnInput)).To(HaveExactElements("", ""))
	g.Expect(notes(plain)).To(HaveExactElements(HaveSuffix("newer than v1.34.3"), HaveSuffix("newer than v1.12.6")))
	g.Expect(notes(foreignClass)[1]).To(ContainSubstring("ClusterClass"))
}

// Whatever is asked in whatever order, no version goes back, no group falls two steps behind, and none is replaced unannounced.
func TestRandomUpgradesAreSafe(t *testing.T) {
	g, random := NewWithT(t), rand.New(rand.NewPCG(9, 9))
	some := func() []string { return [][]string{nil, nil, {"apps"}, {"gpu"}, {"apps", "gpu"}}[random.IntN(5)] }
	var accepted int
	for range 20 {
		s := web(t)
		s.controlPlane.Spec.Talos.Version = "v1.13.2"
		versions := append([]string{"", ""}, s.listedVersions()...)
		for range 30 {
			before, original := s.kubernetes(), s.cluster.DeepCopy()
			c, err := s.upgrade(UpgradeRequest{Kubernetes: versions[random.IntN(len(versions))], Hold: some(), Release: some()})
			g.Expect(s.cluster).To(Equal(original), "deciding changes nothing")
			if err != nil {
				g.Expect(ReasonOf(err)).NotTo(BeEmpty())
				continue
			}
			accepted++
			s.cluster = c.edits[0].after.(*clusterv1.Cluster)
			g.Expect(upgrade.Compare(s.kubernetes(), before)).To(BeNumerically(">=", 0))
			for _, group := range s.groups() {
				g.Expect(upgrade.CheckStep(upgrade.Kubernetes, group.version(), s.kubernetes())).To(Succeed())
				if !group.held() && group.behind(s.kubernetes()) {
					g.Expect(c.Destructive).To(BeTrue())
					group.deployment.Spec.Template.Spec.Version = s.kubernetes()
				}
			}
		}
	}
	g.Expect(accepted).To(BeNumerically(">", 50))
}
