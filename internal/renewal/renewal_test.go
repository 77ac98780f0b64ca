package renewal

import (
	"errors"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/omnebula/omnebula/internal/omni"
	"github.com/omnebula/omnebula/internal/progress"
)

var issued = time.Unix(1_800_000_000, 0)

func grantedFor(life time.Duration) omni.Kubeconfig {
	return omni.Kubeconfig{Token: "token", CA: "ca", ClusterUUID: "uuid", Issued: issued, Expires: issued.Add(life)}
}

func TestRenewAt(t *testing.T) {
	type situation struct {
		Wish
		Pace
		stored      omni.Kubeconfig
		sameRequest bool
	}
	halfWay, soon := issued.Add(30*time.Minute), issued.Add(pause)
	for why, test := range map[string]struct {
		change func(*situation)
		want   time.Time
	}{
		"half-way":                {func(*situation) {}, halfWay},
		"after a restart too":     {func(s *situation) { s.Pace = Pace{} }, halfWay},
		"Omni cut the life short": {func(s *situation) { s.stored = grantedFor(10 * time.Minute) }, issued.Add(5 * time.Minute)},
		"a margin":                {func(s *situation) { s.RenewBefore = 10 * time.Minute }, issued.Add(50 * time.Minute)},
		"a margin longer than the life that Omni gave": {
			func(s *situation) { s.RenewBefore, s.stored = 15*time.Minute, grantedFor(8*time.Minute) }, issued.Add(6 * time.Minute),
		},
		"a margin, and a longer life than was asked": {
			func(s *situation) { s.RenewBefore, s.stored = 10*time.Minute, grantedFor(2*time.Hour) }, issued.Add(110 * time.Minute),
		},
		"nothing usable is stored": {func(s *situation) { s.stored = omni.Kubeconfig{} }, time.Time{}},
		"the cluster was remade":   {func(s *situation) { s.ClusterUUID = "other" }, soon},
		"another CA":               {func(s *situation) { s.CA = "" }, soon},
		"another request":          {func(s *situation) { s.sameRequest = false }, soon},
		"Omni's clock is behind":   {func(s *situation) { s.Stored(halfWay) }, halfWay.Add(pause)},
	} {
		s := situation{Wish: Wish{ClusterUUID: "uuid", CA: "ca"}, stored: grantedFor(time.Hour), sameRequest: true}
		s.Lifetime = time.Hour
		s.Stored(issued)
		test.change(&s)
		if got := s.RenewAt(s.Wish, s.stored, s.sameRequest); !got.Equal(test.want) {
			t.Errorf("%s: got %v, want %v", why, got, test.want)
		}
	}
}

func TestDueIsWithinTheLife(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	seconds := func(below time.Duration) time.Duration {
		return time.Duration(random.Int64N(int64(below/time.Second))) * time.Second
	}
	for range 5000 {
		var wish Wish
		wish.Lifetime = time.Minute + seconds(87600*time.Hour>>random.IntN(22))
		wish.RenewBefore = seconds(wish.Lifetime)
		token := grantedFor(time.Second + seconds(2*wish.Lifetime))
		if due := wish.Due(token); due.Before(token.Issued) || due.After(token.Expires) {
			t.Fatalf("%+v: due at %v for a token from %v to %v", wish, due, token.Issued, token.Expires)
		}
	}
}

func TestAFailureStands(t *testing.T) {
	var pace Pace
	refuse := func() (omni.Kubeconfig, error) { return omni.Kubeconfig{}, errors.New("no") }
	grant := func() (omni.Kubeconfig, error) { return grantedFor(time.Hour), nil }
	want := progress.Wait{Reason: "Failed", Message: "Omni issued no token: no", Retry: refusalRetry}

	_, refused := pace.Issue(issued, "Failed", refuse)
	_, tooSoon := pace.Issue(issued.Add(refusalRetry-time.Second), "Failed", grant)
	for _, err := range []error{refused, tooSoon} {
		if wait := progress.AsWait(err); wait == nil || *wait != want {
			t.Errorf("got %v, want %+v", err, want)
		}
	}
	if got, err := pace.Issue(issued.Add(refusalRetry), "Failed", grant); err != nil || got.Token == "" {
		t.Errorf("after the wait: got %+v, %v", got, err)
	}
}
