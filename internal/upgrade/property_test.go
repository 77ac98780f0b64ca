package upgrade_test

import (
	"math/rand/v2"
	"testing"

	"github.com/blang/semver/v4"

	"github.com/omnebula/omnebula/internal/upgrade"
)

// Random edits arrive while a model of Omni works. Nothing unsafe may be sent, and the cluster must end at
// its spec or with a refusal that going back to what runs heals.
func TestRandomEditsAreSafeAndEnd(t *testing.T) {
	reached := 0
	for seed := range uint64(500) {
		random := rand.New(rand.NewPCG(seed, 1))
		kubernetes, talos := 30+random.IntN(3), 11
		c := settled(pair(kubernetes, talos))
		start := c.Sent
		for turn := range 200 {
			if turn < 30 && random.IntN(5) == 0 {
				if step := []int{-1, 1, 1, 1, 2}[random.IntN(5)]; random.IntN(3) == 0 {
					talos += step
				} else {
					kubernetes += step
				}
				to := pair(kubernetes, talos)
				c.KubernetesEdits, c.TalosEdits = c.KubernetesEdits.Add(c.Wanted.Kubernetes, to.Kubernetes), c.TalosEdits.Add(c.Wanted.Talos, to.Talos)
				c.Wanted = to
			}
			plan := c.Plan()
			if problem := unsafe(c, plan); problem != "" {
				t.Fatalf("seed %d: %s: %+v on %+v", seed, problem, plan, c)
			}
			c.ManifestsSynced = plan.Next == c.Sent && (c.ManifestsSynced || plan.Action == upgrade.SyncManifests)
			c.Sent = plan.Next
			work(&c, random)
		}
		if plan := c.Plan(); plan.Action != upgrade.Rest || (plan.Refusal == nil) != (c.Sent == c.Wanted) {
			t.Fatalf("seed %d ends with %+v on %+v", seed, plan, c)
		}
		if c.Sent == c.Wanted && c.Sent != start {
			reached++
		}
		if c.Wanted = c.Sent; c.Plan().Refusal != nil {
			t.Fatalf("seed %d: going back does not heal %+v", seed, c)
		}
	}
	if reached < 25 {
		t.Errorf("only %d runs ended in an upgrade", reached)
	}
}

func unsafe(c upgrade.Cluster, plan upgrade.Plan) string {
	kubernetes, talos := plan.Next.Kubernetes != c.Sent.Kubernetes, plan.Next.Talos != c.Sent.Talos
	switch {
	case !kubernetes && !talos:
		return ""
	case kubernetes && talos:
		return "two changes at once"
	case upgrade.Supported(plan.Next) != nil:
		return "an incompatible pair"
	case upgrade.Compare(plan.Next.Talos, c.InitialTalos) < 0:
		return "a Talos version below the first"
	case upgrade.Compare(plan.Next.Kubernetes, c.Sent.Kubernetes) > 0 && plan.Action != upgrade.CheckAndSend:
		return "no pre-checks"
	}
	for _, n := range c.Nodes {
		runs := upgrade.Versions{Kubernetes: n.Kubelet, Talos: n.Talos}
		if runs != c.Sent && plan.Next != c.Finished {
			return "a change before the last has ended"
		}
		if !neighbours(runs.Kubernetes, plan.Next.Kubernetes) || !neighbours(runs.Talos, plan.Next.Talos) {
			return "a skipped minor"
		}
	}
	return ""
}

func neighbours(a, b string) bool {
	x, y := semver.MustParse(a[1:]).Minor, semver.MustParse(b[1:]).Minor
	return max(x, y)-min(x, y) <= 1
}

// work brings one node to what was sent, and notes when all are there.
func work(c *upgrade.Cluster, random *rand.Rand) {
	done := settled(c.Sent).Nodes
	i := random.IntN(len(done))
	c.Nodes[i] = done[i]
	if other := c.Nodes[1-i]; other.Runs(upgrade.Kubernetes, c.Sent) && other.Runs(upgrade.Talos, c.Sent) {
		c.Finished = c.Sent
	}
}
