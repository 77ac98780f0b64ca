package opennebula

import (
	"slices"
	"strings"
	"time"
)

// A host takes any number of VMs, but none bigger than this.
const (
	hostCPUs     = 256
	hostMemoryMB = 1 << 20
)

// retryInterval is how often the scheduler writes its message anew, with a new date.
const retryInterval = time.Minute

// schedule places a pending VM or says why it cannot, and reports whether it did.
func (c *cloud) schedule(v *vm) bool {
	due := v.since.Add(c.options.ScheduleDelay)
	if c.now.Before(due) {
		return false
	}
	previous := v.userAttributes.Get("SCHED_MESSAGE")
	h, obstacle := c.place(v)
	store, found := c.systemDatastoreFor(v)
	if obstacle == "" && !found {
		obstacle = "[DS] No datastores matched the VM requirements"
	}
	if obstacle != "" {
		if !strings.HasSuffix(previous, obstacle) || c.now.Sub(v.since) >= retryInterval {
			v.since = c.now
			v.userAttributes.Set("SCHED_MESSAGE", dated(c.now, obstacle))
		}
		return false
	}
	if previous != "" {
		due = c.now
	}
	v.host, v.systemDatastore, v.placed = h, store, due
	v.userAttributes.Take("SCHED_MESSAGE")
	v.attributes.Set("TM_MAD_SYSTEM", "dummy")
	c.enter(v, stateDispatched, due)
	return true
}

func (c *cloud) place(v *vm) (h host, obstacle string) {
	matching := slices.DeleteFunc(slices.Clone(c.hosts), func(h host) bool {
		return !h.facts().meet(v.userAttributes.Get("SCHED_REQUIREMENTS"))
	})
	permitted := slices.DeleteFunc(slices.Clone(matching), func(h host) bool { return !c.permits(v, h) })
	switch {
	case len(matching) == 0:
		return h, "Cannot dispatch VM: No host meets SCHED_REQUIREMENTS"
	case v.cpu() > hostCPUs:
		return h, onHosts("Not enough CPU", matching)
	case c.noCapacity, atoi(v.attributes.Get("MEMORY")) > hostMemoryMB:
		return h, onHosts("Not enough MEMORY", matching)
	case len(permitted) == 0:
		return h, onHosts("Cannot fulfill affinity constraints", matching)
	default:
		return permitted[v.id%len(permitted)], ""
	}
}

func (c *cloud) systemDatastoreFor(v *vm) (id int, found bool) {
	for _, d := range c.datastores.all() {
		if d.storeType == systemStore && d.facts().meet(v.userAttributes.Get("SCHED_DS_REQUIREMENTS")) {
			return d.id, true
		}
	}
	return 0, false
}

func onHosts(obstacle string, candidates []host) string {
	ids := make([]int, len(candidates))
	for i, h := range candidates {
		ids[i] = h.id
	}
	return "[HOST] " + obstacle + " on hosts: " + joinIDs(ids, "", ",")
}
