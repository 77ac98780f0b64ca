package openchami

import (
	"context"
	"crypto/tls"
	"errors"
	"net/http"
	"sync"
	"time"
)

// tokenSmith exchanges a client certificate for access tokens. That exchange can be repeated at will, so
// no crash, lost reply or second manager locks the connection out. The refresh token that comes with
// each answer is dropped: it works once, and a second use revokes its whole family.
type tokenSmith struct {
	api service
	end time.Time
	// rest is the shortest pause between two exchanges.
	rest time.Duration
	now  func() time.Time

	mu                     sync.Mutex
	current                string
	trouble                error
	triedAt, renewAt, ends time.Time
}

func newTokenSmith(settings Settings, timing Timing) (*tokenSmith, error) {
	base, err := baseURL("spec.tokenSmith.url", settings.TokenSmith.URL, "")
	if err != nil {
		return nil, err
	}
	pair, err := tls.X509KeyPair([]byte(settings.TokenSmith.Certificate), []byte(settings.TokenSmith.Key))
	if err != nil {
		return nil, errors.New("the Secret's tls.crt and tls.key are not a PEM certificate and its unencrypted key")
	}
	config := trusting(settings.CA)
	config.Certificates = []tls.Certificate{pair}
	transport := newTransport(config)
	transport.DisableKeepAlives = true
	return &tokenSmith{
		api: service{
			peer: peer{name: "TokenSmith", caField: "spec.ca", transport: transport, timeout: timing.CallTimeout, label: "tokensmith", metrics: settings.Metrics},
			base: base,
		},
		// By default that is four tries a minute. TokenSmith throttles a client after five failures.
		end: pair.Leaf.NotAfter, rest: 3 * timing.BusyPoll, now: time.Now,
	}, nil
}

func (t *tokenSmith) token(ctx context.Context, refused string) (string, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if now := t.now(); (t.current == refused || !now.Before(t.renewAt)) && !now.Before(t.triedAt.Add(t.rest)) {
		t.trouble = t.exchange(context.WithoutCancel(ctx), now)
		t.triedAt = t.now()
	}
	// A token that could not be renewed serves until its end.
	if t.trouble != nil && (t.current == refused || !t.now().Before(t.ends)) {
		return "", t.trouble
	}
	return t.current, nil
}

func (t *tokenSmith) exchange(ctx context.Context, now time.Time) error {
	answer, err := decoded[struct {
		AccessToken string `json:"access_token"`
		ExpiresIn   int32  `json:"expires_in"`
	}](ctx, t.api, call{method: http.MethodPost, path: "/service-identity/session", public: true})
	if err == nil && (!bearerToken.MatchString(answer.AccessToken) || answer.ExpiresIn <= 0) {
		err = t.api.strange()
	}
	// The kind describes the call that needed the token, which was not made.
	switch KindOf(err) {
	case "":
		life := time.Duration(answer.ExpiresIn) * time.Second
		t.current, t.renewAt, t.ends = answer.AccessToken, now.Add(life/2), now.Add(life)
		return nil
	case Unanswered, NotSent, Busy:
		return failure(NotSent, "%v", err)
	default:
		return failure(Unauthenticated, "%v", err)
	}
}

func (t *tokenSmith) expiry() time.Time { return t.end }

func (t *tokenSmith) advice(now time.Time) string {
	if now.After(t.end) {
		return "the client certificate expired at " + t.end.UTC().Format(time.RFC3339) + "; put a new one in the Secret"
	}
	return "TokenSmith must trust the client certificate, and have a policy for its common name that the services accept"
}
