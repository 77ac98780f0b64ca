package connection

import (
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
)

// The clock is synctest's, so the durations are exact.
func TestOnlyTheFirstCallersWaitForAServerThatHangs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, slots := NewWithT(t), NewSlots(1)
		time.Sleep(time.Hour)
		leave, _ := slots.Enter(t.Context())
		began := time.Now()
		for range 100 {
			_, entered := slots.Enter(t.Context())
			g.Expect(entered).To(BeFalse())
		}
		g.Expect(time.Since(began)).To(Equal(Patience))

		leave()
		leave, entered := slots.Enter(t.Context())
		g.Expect(entered).To(BeTrue())
		time.AfterFunc(Patience/2, leave)
		_, entered = slots.Enter(t.Context())
		g.Expect(entered).To(BeTrue(), "a short call is waited for")
	})
}
