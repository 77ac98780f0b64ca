package openchami

import (
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	chami "github.com/omnebula/omnebula/internal/openchami"
	"github.com/omnebula/omnebula/internal/progress"
)

func TestNextStep(t *testing.T) {
	for _, tc := range []struct {
		stage                   infrav1.OpenCHAMIStage
		alone, joined, deleting step
	}{
		{"", chooseNode, chooseNode, letGo},
		{infrav1.StageClaiming, claimNode, claimNode, releaseNode},
		{infrav1.StageClaimed, prepareNode, settleNode, releaseNode},
		{infrav1.StageStarting, startNode, settleNode, stopNode},
		{infrav1.StageStarted, keepNode, settleNode, stopNode},
		{infrav1.StageJoined, keepNode, keepNode, stopNode},
		{infrav1.StageStopped, keepNode, keepNode, releaseNode},
	} {
		got := []step{nextStep(tc.stage, false, false), nextStep(tc.stage, true, false), nextStep(tc.stage, false, true)}
		NewWithT(t).Expect(got).To(HaveExactElements(tc.alone, tc.joined, tc.deleting), "stage %q", tc.stage)
	}
}

func TestANodeThatHasJoinedIsNeverReleasedUnchecked(t *testing.T) {
	// The stage is behind after a restore from an old backup.
	NewWithT(t).Expect(nextStep(infrav1.StageClaimed, true, true)).To(Equal(stopNode))
}

func TestJudgeRelease(t *testing.T) {
	leaving := func(disks infrav1.DiskState, hooks ...string) *clusterv1.Machine {
		machine := &clusterv1.Machine{}
		machine.DeletionTimestamp, machine.Annotations = new(metav1.Now()), map[string]string{infrav1.DisksAnnotation: string(disks)}
		for _, hook := range hooks {
			machine.Annotations[hook] = ""
		}
		return machine
	}
	for why, tc := range map[string]struct {
		machine        *clusterv1.Machine
		policy         infrav1.OpenCHAMIWipePolicy
		unwiped, waits bool
	}{
		"Omni saw the wipe":                 {machine: leaving(infrav1.DisksWiped)},
		"it never joined":                   {machine: leaving(infrav1.DisksUntouched)},
		"the wipe was given up":             {machine: leaving(infrav1.DisksUnwiped), unwiped: true},
		"the hook was removed by hand":      {machine: leaving(infrav1.DisksInUse), unwiped: true},
		"nobody vouches for the disks":      {machine: leaving(infrav1.DisksUnknown), unwiped: true},
		"the Machine is gone with its word": {unwiped: true},
		"no wipe is asked for":              {machine: leaving(infrav1.DisksUnknown), policy: infrav1.WipeNotRequired},
		"the Machine lives on":              {machine: &clusterv1.Machine{}, policy: infrav1.WipeNotRequired, waits: true},
		"it is still a member":              {machine: leaving(infrav1.DisksInUse, controlplanev1.MemberHook), waits: true},
	} {
		unwiped, err := judgeRelease(tc.machine, tc.policy)
		NewWithT(t).Expect([]bool{unwiped, progress.HasReason(err, infrav1.NodeInUseReason)}).To(HaveExactElements(tc.unwiped, tc.waits), why)
	}
}

func TestPlanEntries(t *testing.T) {
	entry := func(id, owner, kernel string, macs ...string) chami.BootEntry {
		return chami.BootEntry{ID: id, Owner: owner, Kernel: kernel, MACs: macs}
	}
	type entries = []chami.BootEntry
	want, ours, sites, theirs := entry("", "us", "new", "a", "b"), entry("1", "us", "new", "b", "a"), entry("2", "", "site"), entry("3", "them", "new")
	replacement := entry("1", "us", "new", "a", "b")
	for why, tc := range map[string]struct {
		found      entries
		overwrites bool
		want       entryPlan
	}{
		"there is none":                  {want: entryPlan{put: &want}},
		"it is right":                    {found: entries{sites, ours}, overwrites: true},
		"its content is old":             {found: entries{entry("1", "us", "old", "a", "b")}, want: entryPlan{put: &replacement}},
		"the node has a new interface":   {found: entries{entry("1", "us", "new", "a")}, want: entryPlan{put: &replacement}},
		"a reply was lost":               {found: entries{ours, entry("4", "us", "new")}, want: entryPlan{duplicates: entries{entry("4", "us", "new")}}},
		"the site's entry stays beside":  {found: entries{sites}, want: entryPlan{put: &want}},
		"the site's entry is in the way": {found: entries{sites}, overwrites: true, want: entryPlan{put: &want, displaced: entries{sites}}},
		"another machine has one":        {found: entries{ours, theirs}, want: entryPlan{foreign: entries{theirs}}},
	} {
		got, g := planEntries(tc.found, want, tc.overwrites), NewWithT(t)
		g.Expect(got.put).To(Equal(tc.want.put), why)
		g.Expect(got.duplicates).To(ConsistOf(tc.want.duplicates), why)
		g.Expect(got.displaced).To(ConsistOf(tc.want.displaced), why)
		g.Expect(got.foreign).To(ConsistOf(tc.want.foreign), why)
	}
}

func TestBootInterfaces(t *testing.T) {
	bare, management, fabric := chami.Interface{MAC: "a"}, chami.Interface{MAC: "b", Addresses: []string{"10.0.0.5"}}, chami.Interface{MAC: "c", Addresses: []string{"junk", "fd00::5"}}
	for why, tc := range map[string]struct {
		nics    []chami.Interface
		network string
		want    []string
	}{
		"only an address gets a lease":     {nics: []chami.Interface{bare, management}, want: []string{"b"}},
		"either could boot":                {nics: []chami.Interface{management, fabric}, want: []string{"b", "c"}},
		"the network settles it":           {nics: []chami.Interface{management, fabric}, network: "10.0.0.0/24", want: []string{"b"}},
		"without addresses any could boot": {nics: []chami.Interface{bare, {MAC: "d"}}, want: []string{"a", "d"}},
		"none is in the network":           {nics: []chami.Interface{bare, fabric}, network: "10.0.0.0/24"},
	} {
		macs, err := bootInterfaces(chami.Node{Interfaces: tc.nics}, tc.network)
		NewWithT(t).Expect(macs).To(Equal(tc.want), why)
		NewWithT(t).Expect(progress.HasReason(err, infrav1.WrongBootInterfaceReason)).To(Equal(tc.want == nil), why)
	}
}

func TestRouteBootstrap(t *testing.T) {
	data, consent := []byte("data"), &infrav1.OpenCHAMICloudInitConsent{Exposure: "Public"}
	type settings = infrav1.OpenCHAMIMachineSettings
	for why, tc := range map[string]struct {
		settings settings
		fromOmni bool
		format   string
		want     bootstrap
	}{
		"Talos's data is never published": {settings: settings{Boot: infrav1.OpenCHAMIBoot{Talos: &infrav1.TalosImage{}}, CloudInit: consent}, want: bootstrap{join: data}},
		"nor is Omni's":                   {settings: settings{CloudInit: consent}, fromOmni: true, want: bootstrap{join: data}},
		"cloud-config with consent":       {settings: settings{CloudInit: consent}, format: "cloud-config", want: bootstrap{cloudInit: data}},
		"no consent":                      {format: "cloud-config"},
		"Ignition":                        {settings: settings{CloudInit: consent}, format: "ignition"},
	} {
		got, err := routeBootstrap(tc.settings, tc.fromOmni, data, tc.format)
		NewWithT(t).Expect(got).To(Equal(tc.want), why)
		NewWithT(t).Expect(progress.HasReason(err, infrav1.CloudInitRefusedReason)).To(Equal(got.join == nil && got.cloudInit == nil), why)
	}
}
