package tap_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/OpenNebula/one/src/oca/go/src/goca"
	. "github.com/onsi/gomega"

	"github.com/omnebula/omnebula/internal/sandbox/opennebula"
	"github.com/omnebula/omnebula/internal/sandbox/opennebula/tap"
)

const allocate = "one.vm.allocate"

type rig struct {
	*WithT
	*tap.Tap
	cloud   *opennebula.Simulator
	backEnd *httptest.Server
	client  *goca.Client
}

func newRig(t *testing.T) *rig {
	r := &rig{WithT: NewWithT(t), cloud: opennebula.New(opennebula.Options{})}
	mux := http.NewServeMux()
	mux.Handle("/RPC2", r.cloud)
	r.backEnd = httptest.NewServer(mux)
	t.Cleanup(r.backEnd.Close)

	var err error
	r.Tap, err = tap.New(r.backEnd.URL + "/RPC2")
	r.Expect(err).NotTo(HaveOccurred())
	front := httptest.NewServer(r.Tap)
	t.Cleanup(front.Close)
	r.client = goca.NewDefaultClient(goca.OneConfig{Endpoint: front.URL + "/any", Token: opennebula.TenantAuth})
	return r
}

func (r *rig) create(ctx context.Context) error {
	_, err := r.client.CallContext(ctx, allocate, "CPU=1\nMEMORY=64", false)
	return err
}

func (r *rig) read(ctx context.Context) error {
	_, err := r.client.CallContext(ctx, "one.vmpool.info", -2, -1, -1, -1)
	return err
}

func TestCountsTellReadsFromWrites(t *testing.T) {
	r := newRig(t)
	for _, call := range []func(context.Context) error{r.create, r.read, r.read} {
		r.Expect(call(t.Context())).To(Succeed())
	}
	r.Expect(r.Counts().Total()).To(Equal(3))
	r.Expect(r.Counts().Writes()).To(Equal(tap.Counts{allocate: 1}))
	r.Expect(r.Counts().Reads()).To(Equal(tap.Counts{"one.vmpool.info": 2}))
	r.ResetCounts()
	r.Expect(r.Counts()).To(BeEmpty())
}

func TestLostReplyHasItsEffect(t *testing.T) {
	r := newRig(t)
	r.LoseReplies(tap.Loss{Methods: tap.CreateMethods(), Count: 2})
	r.Expect(r.read(t.Context())).To(Succeed())
	for left := 1; left >= 0; left-- {
		r.Expect(r.create(t.Context())).NotTo(Succeed())
		r.Expect(r.RepliesToLose()).To(Equal(left))
	}
	r.Expect(r.cloud.VMs()).To(HaveLen(2))
	r.Expect(r.create(t.Context())).To(Succeed())
}

func TestLostReplyCanTakeTheTapDown(t *testing.T) {
	r := newRig(t)
	r.LoseReplies(tap.Loss{Methods: []string{allocate}, Count: 1, ThenDown: true})
	for _, call := range []func(context.Context) error{r.create, r.read, r.create} {
		r.Expect(call(t.Context())).NotTo(Succeed())
	}
	r.Expect(r.cloud.VMs()).To(HaveLen(1))
	r.Clear()
	r.Expect(r.read(t.Context())).To(Succeed())
}

func TestDownForwardsNothing(t *testing.T) {
	r := newRig(t)
	r.Down()
	r.Expect(r.create(t.Context())).NotTo(Succeed())
	r.Expect(r.cloud.VMs()).To(BeEmpty())
	r.Expect(r.Counts()).To(Equal(tap.Counts{allocate: 1}))
}

func TestHangHoldsCallsUntilCleared(t *testing.T) {
	r := newRig(t)
	r.Hang()
	result := make(chan error, 1)
	go func() { result <- r.create(t.Context()) }()
	r.Eventually(r.Counts, time.Minute).Should(HaveKey(allocate))
	r.Consistently(result).ShouldNot(Receive())
	r.Clear()
	r.Eventually(result, time.Minute).Should(Receive(HaveOccurred()))
	r.Expect(r.cloud.VMs()).To(BeEmpty())
}

func TestSlowDelaysCalls(t *testing.T) {
	r := newRig(t)
	r.Slow(time.Hour)
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	r.Expect(r.read(ctx)).To(MatchError(ContainSubstring("deadline exceeded")))
	r.Slow(time.Millisecond)
	r.Expect(r.read(t.Context())).To(Succeed())
}

func TestDeadEndpointDropsTheConnection(t *testing.T) {
	r := newRig(t)
	r.backEnd.Close()
	r.Expect(r.read(t.Context())).To(MatchError(ContainSubstring("EOF")))
}

func TestEndpointMustBeAnHTTPURL(t *testing.T) {
	for _, endpoint := range []string{"", "localhost:2633", "ftp://localhost", "http://"} {
		NewWithT(t).Expect(tap.New(endpoint)).Error().To(MatchError(ContainSubstring("not an http or https URL")))
	}
}
