package workload

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net/url"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
)

func TestWordsForAnExpiredCertificateHoldStill(t *testing.T) {
	expired := x509.CertificateInvalidError{Reason: x509.Expired, Detail: "current time 2030-01-01T00:00:05Z is after 2029-01-01T00:00:00Z"}
	err := &url.Error{Op: "Get", URL: "https://east/version", Err: &tls.CertificateVerificationError{Err: expired}}
	NewWithT(t).Expect(Words(err)).To(Equal("its certificate has expired or is not yet valid"))
}

func TestADeadClusterCostsItsUsersOneTimeOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := NewWithT(t)
		var probes atomic.Int32
		var alive atomic.Bool
		h := &health{probe: func(ctx context.Context) error {
			if probes.Add(1); !alive.Load() {
				<-ctx.Done()
			}
			return ctx.Err()
		}}
		failures := make([]error, 20)
		var users sync.WaitGroup
		for i := range failures {
			users.Go(func() { failures[i] = h.check(t.Context()) })
		}
		users.Wait()
		g.Expect(failures).To(HaveEach(MatchError(context.DeadlineExceeded)))
		g.Expect(probes.Load()).To(BeEquivalentTo(1))

		// The clock is virtual. Once the cluster is known to be down, nobody waits for the next probe.
		time.Sleep(probeValidity)
		alive.Store(true)
		g.Expect(errors.Is(h.check(t.Context()), context.DeadlineExceeded)).To(BeTrue())
		synctest.Wait()
		g.Expect(h.check(t.Context())).To(Succeed())
		g.Expect(probes.Load()).To(BeEquivalentTo(2))
	})
}
