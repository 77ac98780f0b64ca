package tap

import (
	"maps"
	"slices"
	"strings"
)

// Counts holds the number of calls per method, such as "one.vm.allocate".
type Counts map[string]int

// Counts returns the calls that have reached the tap, whether or not a fault stopped them there.
func (t *Tap) Counts() Counts {
	t.mu.Lock()
	defer t.mu.Unlock()
	return maps.Clone(t.counts)
}

// ResetCounts forgets the calls so far.
func (t *Tap) ResetCounts() {
	t.mu.Lock()
	defer t.mu.Unlock()
	clear(t.counts)
}

// Total is the number of all calls.
func (c Counts) Total() int {
	total := 0
	for _, n := range c {
		total += n
	}
	return total
}

// Reads keeps the methods that change nothing.
func (c Counts) Reads() Counts {
	return c.without(IsWrite)
}

// Writes keeps the methods that may change something.
func (c Counts) Writes() Counts {
	return c.without(func(method string) bool { return !IsWrite(method) })
}

func (c Counts) without(drop func(method string) bool) Counts {
	kept := maps.Clone(c)
	maps.DeleteFunc(kept, func(method string, _ int) bool { return drop(method) })
	return kept
}

var readVerbs = []string{"info", "infoextended", "infoset", "version", "config", "monitoring", "accounting", "showback"}

// IsWrite reports whether a method may change something. An unknown one may.
func IsWrite(method string) bool {
	return !slices.Contains(readVerbs, method[strings.LastIndex(method, ".")+1:])
}
