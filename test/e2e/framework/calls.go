package framework

import (
	"context"

	. "github.com/onsi/ginkgo/v2"

	"github.com/omnebula/omnebula/internal/sandbox"
	"github.com/omnebula/omnebula/internal/sandbox/omni"
	"github.com/omnebula/omnebula/internal/sandbox/opennebula/tap"
)

// PollMethod lists the VMs. All machines of a connection share that call.
const PollMethod = "one.vmpool.info"

// CallCounter counts the providers' calls, for all clusters, from the moment it was made.
type CallCounter struct {
	sandbox *Sandbox
	start   sandbox.Calls
}

// CountCalls starts counting, once the clusters' records have caught up with what went before.
func (s *Sandbox) CountCalls(ctx context.Context) CallCounter {
	GinkgoHelper()
	s.awaitRecords(ctx)
	return CallCounter{sandbox: s, start: s.Status(ctx).Calls}
}

// OpenNebula returns the calls to OpenNebula, by method.
func (c CallCounter) OpenNebula(ctx context.Context) tap.Counts {
	GinkgoHelper()
	return since(c.start.OpenNebula, c.sandbox.Status(ctx).Calls.OpenNebula)
}

// OpenNebulaBesidesPoll is OpenNebula without PollMethod.
func (c CallCounter) OpenNebulaBesidesPoll(ctx context.Context) tap.Counts {
	GinkgoHelper()
	calls := c.OpenNebula(ctx)
	delete(calls, PollMethod)
	return calls
}

// Omni returns the calls to Omni, by method.
func (c CallCounter) Omni(ctx context.Context) omni.Calls {
	GinkgoHelper()
	return since(c.start.Omni, c.sandbox.Status(ctx).Calls.Omni)
}

// Writes returns the calls that asked either back end for a change, by method.
func (c CallCounter) Writes(ctx context.Context) map[string]int {
	GinkgoHelper()
	writes := c.OpenNebula(ctx).Writes()
	for method, count := range c.Omni(ctx) {
		if omni.IsWrite(method) {
			writes[method] = count
		}
	}
	return writes
}

func since[M ~map[string]int](start, now M) M {
	added := M{}
	for method, count := range now {
		if count > start[method] {
			added[method] = count - start[method]
		}
	}
	return added
}
