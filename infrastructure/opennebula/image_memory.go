package opennebula

import (
	"slices"
	"sync/atomic"
	"time"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	one "github.com/omnebula/omnebula/internal/opennebula"
	"github.com/omnebula/omnebula/internal/progress"
)

// imageMemory saves calls. Losing it costs one more look.
type imageMemory struct {
	// doubted is set by machines, and all else only by the image's own reconcile.
	doubted atomic.Bool
	// pinnedBy are the namespace's VMs that used the image at the last look.
	pinnedBy             []int
	providing, lettingGo imagePace
	// unlisted are the image's VMs that the list of VMs lacked at unlistedAt.
	unlisted   []int
	unlistedAt time.Time
}

// listCovers reports whether the list has each of the VMs, or is so new that it never will.
func (m *imageMemory) listCovers(inventory *one.Inventory, vms []int) bool {
	unlisted := slices.DeleteFunc(slices.Clone(vms), func(id int) bool {
		_, listed := inventory.VM(id)
		return listed
	})
	if slices.ContainsFunc(unlisted, func(id int) bool { return !slices.Contains(m.unlisted, id) }) {
		m.unlisted, m.unlistedAt = unlisted, time.Now()
	}
	return len(unlisted) == 0 || inventory.Began.After(m.unlistedAt)
}

// imagePace keeps the events of a namespace from turning into calls.
type imagePace struct {
	wait  *progress.Wait
	until time.Time
	delay time.Duration
}

// run calls look unless its last wait still stands. A wait that sets no time gets a growing one.
func (p *imagePace) run(timing Timing, look func() error) error {
	if remaining := time.Until(p.until); remaining > 0 {
		return p.wait.RetryAfter(remaining)
	}
	err := look()
	wait := progress.AsWait(err)
	if wait == nil {
		*p = imagePace{}
		return err
	}
	if wait.Retry == 0 {
		p.delay = min(max(2*p.delay, timing.FirstRetry), timing.SlowestRetry)
		wait = wait.RetryAfter(p.delay)
	}
	p.wait, p.until = wait, time.Now().Add(wait.Retry)
	return wait
}

func (r *imageImporter) memoryOf(img *infrav1.OpenNebulaImage) *imageMemory {
	return r.memories.Of(img, func() *imageMemory { return &imageMemory{} })
}
