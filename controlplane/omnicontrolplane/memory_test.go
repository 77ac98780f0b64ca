package omnicontrolplane

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/omnebula/omnebula/controlplane/membership"
)

func TestTheWipeTimeOutStartsWithTheWipe(t *testing.T) {
	g, remembered, drainedAt := NewWithT(t), &memory{}, time.Unix(1_800_000_000, 0)
	since := func(after time.Duration, inSet bool) time.Time {
		cluster := membership.Cluster{Now: drainedAt.Add(after), Machines: []membership.Machine{{ID: "a", Drained: true, InSet: inSet}}}
		remembered.timeWipes(cluster)
		return cluster.Machines[0].WipingSince
	}
	g.Expect(since(0, true)).To(BeZero(), "held in its set, as by a lock")
	g.Expect(since(time.Hour, false)).To(Equal(drainedAt.Add(time.Hour)))
	g.Expect(since(2*time.Hour, false)).To(Equal(drainedAt.Add(time.Hour)))
}
