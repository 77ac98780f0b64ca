package doctor

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	one "github.com/omnebula/omnebula/internal/opennebula"
)

// amounts is how much of each counter something takes.
type amounts map[one.Counter]float64

func (a amounts) add(other amounts, times int) {
	for counter, amount := range other {
		if times > 0 && amount > 0 {
			a[counter] += amount * float64(times)
		}
	}
}

func vmCounter(name string) one.Counter { return one.Counter{Section: one.VMQuota, Name: name} }

func leasesOf(network one.Surveyed) one.Counter {
	return one.Counter{Section: one.NetworkQuota, ID: network.ID, Name: "LEASES"}
}

// shortage says how a demand compares with the room that there is.
func shortage(room, needed, headroom float64) Status {
	const rounding = 1e-6 // CPUs come in fractions.
	switch {
	case needed > 0 && needed > room+rounding:
		return Fail
	case headroom > 0 && needed+headroom > room+rounding:
		return Warn
	default:
		return Pass
	}
}

const forHeadroom = "rollouts and the autoscaler"

func demand(needed, headroom float64) string {
	if headroom == 0 {
		return number(needed) + " needed"
	}
	return fmt.Sprintf("%s needed, and %s more for %s", number(needed), number(headroom), forHeadroom)
}

func (c *cloud) checkCapacity(ctx context.Context) {
	all := maps.Clone(c.needed)
	all.add(c.headroom, 1)
	counters := slices.SortedFunc(maps.Keys(all), func(a, b one.Counter) int {
		return cmp.Or(cmp.Compare(b.Section, a.Section), cmp.Compare(a.ID, b.ID), cmp.Compare(a.Name, b.Name))
	})
	if len(counters) == 0 {
		return
	}
	for _, counter := range counters {
		if network, err := c.survey.Networks.WithID(counter.ID); counter.Section == one.NetworkQuota && err == nil {
			c.checkLeases(network)
		}
	}
	c.checkQuota("user", c.user, counters)
	if group, err := c.session.ReadUserGroup(ctx, c.user.GroupID); err != nil {
		c.found.Skipf(QuotaCheck, "the quota of group %s cannot be read: %v", c.user.Group, err)
	} else {
		c.checkQuota("group", group, counters)
	}
}

func (c *cloud) checkLeases(network one.Surveyed) {
	free, needed, headroom := network.FreeLeases(), c.needed[leasesOf(network)], c.headroom[leasesOf(network)]
	fix := fmt.Sprintf("free some, or as its owner: onevnet addar %d --ip FIRST_ADDRESS --size %s", network.ID, number(needed+headroom-free))
	state := fmt.Sprintf("network %q: %s free, %s", network.Name, number(free), demand(needed, headroom))
	if status := shortage(free, needed, headroom); status == Pass {
		c.found.Passf(LeasesCheck, "%s", state)
	} else {
		c.found.add(LeasesCheck, status, fix, "%s", state)
	}
}

func (c *cloud) checkQuota(kind string, account one.Account, counters []one.Counter) {
	enough := true
	for _, counter := range counters {
		limit, used, limited := account.Limit(counter)
		needed, headroom := c.needed[counter], c.headroom[counter]
		status := shortage(limit-used, needed, headroom)
		if !limited || status == Pass {
			continue
		}
		enough = false
		name := counter.Name
		if counter.Section != one.VMQuota {
			name = fmt.Sprintf("%s of %s %d", counter.Name, counter.Section, counter.ID)
		}
		fix := fmt.Sprintf("ask for less, or have an administrator raise %s to %s with `one%s quota %d`", name, number(math.Ceil(used+needed+headroom)), kind, account.ID)
		c.found.add(QuotaCheck, status, fix, "%s %s, %s: %s of %s used, %s",
			kind, account.Name, name, number(used), number(limit), demand(needed, headroom))
	}
	if enough {
		c.found.Passf(QuotaCheck, "%s %s has room for what is yet to be made (VMs: %s, CPU: %s, memory: %s MiB)", kind, account.Name,
			number(c.needed[vmCounter("VMS")]), number(c.needed[vmCounter("CPU")]), number(c.needed[vmCounter("MEMORY")]))
	}
}

func number(n float64) string { return strconv.FormatFloat(math.Round(n*100)/100, 'f', -1, 64) }
