package console

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"slices"
	"sync"
	"time"
)

const (
	sessionLifetime    = 12 * time.Hour
	maxSessions        = 4096
	maxSessionsPerUser = 16
)

// session is a signed-in browser.
type session struct {
	// id is in the cookie, and key in a header. Other programs on the host are sent the cookie too, and
	// other sites can have it sent, but only the console's own page has the key.
	id, key string
	// subject tells users apart.
	subject string
	// user and groups are as Kubernetes saw them at sign-in.
	user   string
	groups []string
	ends   time.Time
	// ended is closed when the session leaves the store.
	ended chan struct{}

	// mu is held during a refresh, whose token works once.
	mu           sync.Mutex
	caller       *caller
	refreshToken string
}

// sessions holds sessions in memory, oldest first.
type sessions struct {
	mu   sync.Mutex
	list []*session
	byID map[[sha256.Size]byte]*session
}

func newSessions() *sessions { return &sessions{byID: map[[sha256.Size]byte]*session{}} }

// open stores a session, and makes room for it at the cost of the same user's oldest, or else of the oldest of all.
func (s *sessions) open(opened *session, now time.Time) {
	opened.id, opened.key, opened.ends, opened.ended = rand.Text(), rand.Text(), endOf(sessionLifetime, now), make(chan struct{})
	s.mu.Lock()
	defer s.mu.Unlock()
	own := slices.DeleteFunc(slices.Clone(s.list), func(other *session) bool { return other.subject != opened.subject })
	if len(own) >= maxSessionsPerUser {
		s.remove(own[0])
	}
	for len(s.list) >= maxSessions || len(s.list) > 0 && !now.Before(s.list[0].ends) {
		s.remove(s.list[0])
	}
	s.list = append(s.list, opened)
	s.byID[digest(opened.id)] = opened
}

// find returns nil for a session that is unknown or over.
func (s *sessions) find(id string, now time.Time) *session {
	s.mu.Lock()
	defer s.mu.Unlock()
	found := s.byID[digest(id)]
	if found != nil && !now.Before(found.ends) {
		s.remove(found)
		return nil
	}
	return found
}

func (s *sessions) end(ended *session) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.remove(ended)
}

func (s *sessions) remove(ended *session) {
	if index := slices.Index(s.list, ended); index >= 0 {
		s.list = slices.Delete(s.list, index, index+1)
		delete(s.byID, digest(ended.id))
		close(ended.ended)
	}
}

// endOf goes by the wall clock alone, as the monotonic one stands still while a machine sleeps.
func endOf(lifetime time.Duration, now time.Time) time.Time { return now.Add(lifetime).Round(0) }

// digest is what a secret is looked up by, so that the time taken says nothing of it.
func digest(secret string) [sha256.Size]byte { return sha256.Sum256([]byte(secret)) }

func sameSecret(given, wanted string) bool {
	return wanted != "" && subtle.ConstantTimeCompare([]byte(given), []byte(wanted)) == 1
}
