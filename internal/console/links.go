package console

import (
	"crypto/rand"
	"slices"
	"sync"
	"time"
)

const (
	linkLifetime = 15 * time.Minute
	maxLinks     = 16
)

// links holds the one-time tokens of a local console, oldest first.
type links struct {
	mu     sync.Mutex
	unused []link
}

type link struct {
	token string
	ends  time.Time
}

// Link returns an address that signs one browser in to a local console, once. The token is in the fragment, which a
// browser sends to nobody, so that neither a log nor a preview of the link gets it.
func (c *Console) Link() string {
	return c.url.String() + "/#token=" + c.links.issue(c.clock.Now())
}

func (l *links) issue(now time.Time) string {
	l.mu.Lock()
	defer l.mu.Unlock()
	issued := link{token: rand.Text(), ends: endOf(linkLifetime, now)}
	l.unused = append(l.unused[max(0, len(l.unused)+1-maxLinks):], issued)
	return issued.token
}

// redeem uses a token up, and reports whether it was valid.
func (l *links) redeem(token string, now time.Time) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	index := slices.IndexFunc(l.unused, func(issued link) bool { return sameSecret(token, issued.token) && now.Before(issued.ends) })
	if index >= 0 {
		l.unused = slices.Delete(l.unused, index, index+1)
	}
	return index >= 0
}
