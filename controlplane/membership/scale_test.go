package membership

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestScale(t *testing.T) {
	a, b, c := member("a"), member("b"), member("c")
	create := Scaling{Create: true}
	zones := func(c *Cluster) { c.FailureDomains = []string{"east", "north", "west"} }
	for reason, tc := range map[string]struct {
		cluster Cluster
		want    Scaling
	}{
		"the wanted size needs nothing":                {cluster(3, a, b, c, worker("w", old)), Scaling{}},
		"an empty control plane gets a machine":        {cluster(3).with(brandNew), create},
		"a healthy one grows":                          {cluster(3, a), create},
		"one machine is made at a time":                {cluster(3, a, member("b", unbooted)), Scaling{Waiting: "waiting for b to join"}},
		"a leaving member goes before the next":        {cluster(5, a, b, member("c", wiping)), Scaling{Waiting: "waiting for c to leave"}},
		"a lost etcd is not replaced by a new one":     {cluster(3), Scaling{Waiting: "etcd has no member left; restore the cluster from a backup"}},
		"a half-restored list makes no machines":       {cluster(3, a, member("b", stray)), Scaling{Waiting: "the control plane in Omni has b, for which there is no Machine"}},
		"a locked cluster keeps its size":              {cluster(1, a, b, c).with(locked), Scaling{Waiting: "locked"}},
		"an ending cluster does not grow":              {cluster(3, a).with(ending), Scaling{}},
		"the oldest goes":                              {cluster(1, c, b, a), Scaling{Delete: "a"}},
		"the user's choice goes":                       {cluster(1, a, member("b", chosen), c), Scaling{Delete: "b"}},
		"an unhealthy member goes first":               {cluster(1, a, b, member("c", disconnected)), Scaling{Delete: "c"}},
		"one that never joined goes first":             {cluster(1, a, member("b", unbooted)), Scaling{Delete: "b"}},
		"one machine is deleted at a time":             {cluster(1, member("a", draining), b, c), Scaling{Waiting: "waiting for a to be deleted"}},
		"a deleted sole member gets a successor":       {cluster(1, member("a", drained)), create},
		"a rollout adds first":                         {cluster(1, member("a", old)), create},
		"and waits for the new member":                 {cluster(1, member("a", old), member("b", unbooted)), Scaling{Waiting: "waiting for b to join"}},
		"and then deletes the old one":                 {cluster(1, member("a", old), b), Scaling{Delete: "a"}},
		"without surge it deletes first":               {cluster(3, a, member("b", old), c).with(noSurge), Scaling{Delete: "b"}},
		"a machine from a since-mended template":       {cluster(3, member("a", unbooted, old)).with(brandNew), Scaling{Delete: "a"}},
		"a new machine goes to the emptiest domain":    {cluster(3, member("a", in("east")), member("b", in("west"))).with(zones), Scaling{Create: true, FailureDomain: "north"}},
		"the fullest domain gives one up":              {cluster(1, member("a", in("east")), member("b", in("west")), member("c", in("west"))).with(zones), Scaling{Delete: "b"}},
		"a failed member that is down goes first":      {cluster(3, a, b, member("c", failed, suspect)), Scaling{Delete: "c"}},
		"a failed member that works is replaced first": {cluster(1, member("a", failed)), create},
		"and goes before an outdated one":              {cluster(3, member("a", old), member("b", old), member("c", failed), member("d")), Scaling{Delete: "c"}},
		"a machine that never came up is replaced":     {cluster(3, a, member("b", unbooted, failed)), Scaling{Delete: "b"}},
		"one is remediated at a time": {
			cluster(5, a, b, c, member("d", failed, suspect, draining), member("e", failed, suspect)), Scaling{Waiting: "waiting for d to be deleted"},
		},
		"a deleted member that waits for quorum does not hold up the repair": {
			cluster(3, member("a", drained), b, member("c", failed, suspect)), Scaling{Delete: "c"},
		},
		"the only member is never remediated away": {
			cluster(1, member("a", failed, suspect)),
			Scaling{Waiting: "a cannot go yet: it is the only etcd member, and holds the cluster's data; bring it back, or restore the cluster from a backup"},
		},
		"two failed of three are left alone": {
			cluster(3, a, member("b", failed, suspect), member("c", failed, suspect)),
			Scaling{Waiting: "b cannot go yet: etcd would be left without quorum, as only 1 of the other 2 members are healthy; bring back c"},
		},
		"nothing is deleted without quorum": {
			cluster(1, a, member("b", disconnected), member("c", disconnected)),
			Scaling{Waiting: "b cannot go yet: etcd would be left without quorum, as only 1 of the other 2 members are healthy; bring back c"},
		},
	} {
		t.Run(reason, func(t *testing.T) { NewWithT(t).Expect(tc.cluster.Scale()).To(Equal(tc.want)) })
	}
}

func TestMakesRoom(t *testing.T) {
	b, c := member("b"), member("c")
	for reason, tc := range map[string]struct {
		cluster Cluster
		want    bool
	}{
		"a rollout without surge":  {cluster(3, member("a", old), b, c, worker("w")).with(noSurge), true},
		"the replacement is there": {cluster(3, member("a", old), b, c, member("d")), false},
		"a scale-down":             {cluster(1, member("a"), b, c), false},
		"a broken member":          {cluster(3, member("a", failed, suspect), b, c), false},
		"one that never joined":    {cluster(3, member("a", old, unbooted), b, c), false},
	} {
		t.Run(reason, func(t *testing.T) {
			g := NewWithT(t)
			g.Expect(tc.cluster.Scale().Delete).To(Equal("a"))
			g.Expect(tc.cluster.MakesRoom("a")).To(Equal(tc.want))
		})
	}
}
