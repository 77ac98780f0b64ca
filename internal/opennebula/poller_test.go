package opennebula

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

func TestLongListsAreFurtherApart(t *testing.T) {
	for vms, want := range map[int]time.Duration{0: 2 * time.Second, 200: 2 * time.Second, 500: 5 * time.Second, 100_000: 10 * time.Second} {
		NewWithT(t).Expect(DefaultTiming.shortestPause(vms)).To(Equal(want), "%d VMs", vms)
	}
}
