package doctor

import (
	"testing"

	. "github.com/onsi/gomega"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	one "github.com/omnebula/omnebula/internal/opennebula"
)

// Validation refuses manifests that lack an object, but a management cluster can.
func TestMissingObjects(t *testing.T) {
	const fix = " .* is not there => add it in the same namespace"
	omni := startOmni(t)
	for _, c := range []struct {
		kind   string
		remove func(*Objects)
		// referrers is how many subjects miss it.
		referrers int
	}{
		{oneConnectionKind.Kind, func(o *Objects) { o.oneConnections = nil }, 2},
		{oneClusterKind.Kind, func(o *Objects) { o.oneClusters = nil }, 1},
		{oneTemplateKind.Kind, func(o *Objects) { o.oneTemplates = nil }, 1},
		{omniConnectionKind.Kind, func(o *Objects) { o.omniConnections = nil }, 1},
	} {
		t.Run(c.kind, func(t *testing.T) {
			r := newRig(t, omni)
			objects, err := FromDocuments(r.documents(), "default")
			r.must(err)
			c.remove(objects)
			r.Expect(findings(r.runOn(objects))).To(And(HaveLen(c.referrers), HaveEach(MatchRegexp("^fail objects: "+c.kind+fix))))
		})
	}
}

func TestBaseTemplateWithoutASize(t *testing.T) {
	report := &Report{}
	finder{Findings: report.About("x")}.checkComplete(infrav1.OpenNebulaMachineSettings{}, one.Surveyed{})
	expectFindings(NewWithT(t), report, "fail template: .*no CPU => set cpu or vcpu", "fail template: .*no MEMORY => set memory")
}

func TestPersistentImageServesOneMachine(t *testing.T) {
	report := &Report{}
	finder{Findings: report.About("x")}.addDisk(amounts{}, pool{replicas: 2}, one.Surveyed{Persistent: true}, true, 0)
	expectFindings(NewWithT(t), report, "fail image: only one of the 2 .* => .*oneimage nonpersistent")
}
