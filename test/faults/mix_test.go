package faults_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

const (
	// One write in faultOdds meets a fault, until an operation has met faultsPerOperation.
	faultOdds          = 6
	faultsPerOperation = 3
	longestOutage      = 6 * time.Second
)

// The seed fixes the operations and the outages. Which write meets a fault also depends on the order of the writes.
func TestRandomMix(t *testing.T) {
	besideOthers(t)
	operations := 2
	if *all {
		operations = 6
	}
	for _, f := range sample(dice(t), 1, []flavor{openNebula, routed, registered, openCHAMI}) {
		t.Run(string(f), func(t *testing.T) {
			t.Parallel()
			random, r := dice(t), newRun(t, runOptions{})
			c := r.newCluster(f)
			c.underFaults(random, "create", c.create)
			for range operations {
				c.randomOperation(random)
			}
			c.underFaults(random, "delete", c.remove)
			r.Expect(r.faultCount()).To(BeNumerically(">", 0))
			count("operations in random mixes", operations+2)
			count("faults in random mixes", r.faultCount())
		})
	}
}

func (c *cluster) randomOperation(random *rand.Rand) {
	switch random.IntN(7) {
	case 0:
		// A single member cannot reboot without a loss of quorum.
		c.underFaults(random, "scale to 3 and 1, and upgrade", func() {
			c.scale(3, 1)
			c.upgrade()
		})
	case 1:
		c.underFaults(random, "remediate", c.remediate)
	case 2:
		// An outage would keep the providers from seeing the pause, and a move does not start then.
		c.run.t.Log("move")
		c.run.setFaults(randomFaults(random.Uint64()))
		c.move()
	case 3:
		c.underFaults(random, "remove finalizers", func() { c.run.cutTies(finalizers) })
	default:
		members, workers := 1+2*random.IntN(2), random.IntN(hostsPerRole)
		c.underFaults(random, fmt.Sprintf("scale to %d and %d", members, workers), func() { c.scale(members, workers) })
	}
}

// underFaults has an operation meet faults at random writes, and a passing outage of one back end.
func (c *cluster) underFaults(random *rand.Rand, name string, operation func()) {
	r, targets := c.run, slices.Sorted(maps.Keys(c.links))
	targets = slices.DeleteFunc(targets, func(target api) bool {
		return target == workloadAPI || (target == openNebulaAPI && c.one == nil) || (target == openCHAMIAPI && c.site == nil)
	})
	target, o := targets[random.IntN(len(targets))], outages[random.IntN(len(outages))]
	after, lasting := time.Duration(random.Int64N(int64(longestOutage/2))), time.Duration(random.Int64N(int64(longestOutage)))
	r.t.Logf("%s, with %s %s after %.1f s for %.1f s", name, target, o.name, after.Seconds(), lasting.Seconds())
	r.setFaults(randomFaults(random.Uint64()))
	var passing sync.WaitGroup
	defer passing.Wait()
	passing.Go(func() {
		sleep(r.ctx, after)
		defer r.befall(c.links[target], o)()
		sleep(r.ctx, lasting)
	})
	operation()
}

func randomFaults(seed uint64) func(write) fault {
	var mu sync.Mutex
	random, left := rand.New(rand.NewPCG(seed, 0)), faultsPerOperation
	return func(write) fault {
		mu.Lock()
		defer mu.Unlock()
		if left == 0 || random.IntN(faultOdds) > 0 {
			return noFault
		}
		left--
		return []fault{killed, replyLost, staleCache}[random.IntN(3)]
	}
}
