package openchami

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
)

// Calls counts calls by method, such as "smd GET /groups/{label}". The nodes' own requests are not among them.
type Calls map[string]int

// Total counts all calls.
func (c Calls) Total() (n int) {
	for _, count := range c {
		n += count
	}
	return n
}

// Writes counts the calls that asked for a change. Logging in and out is none.
func (c Calls) Writes() (n int) {
	for method, count := range c {
		if !strings.Contains(method, " GET ") && !strings.HasPrefix(method, string(TokenSmith)) && !strings.Contains(method, sessionsPath) {
			n += count
		}
	}
	return n
}

// traffic is what has been asked of the services, and what gets in the way.
type traffic struct {
	methods map[string]bool
	calls   Calls
	toLose  map[string]int
	down    map[Service]bool
	before  *atomic.Pointer[func(string, *http.Request)]
}

func newTraffic() traffic {
	return traffic{map[string]bool{}, Calls{}, map[string]int{}, map[Service]bool{}, &atomic.Pointer[func(string, *http.Request)]{}}
}

// Calls returns the counts since the start or the last ResetCalls.
func (s *Server) Calls() Calls {
	defer s.lock()()
	return maps.Clone(s.traffic.calls)
}

// ResetCalls starts the counts anew.
func (s *Server) ResetCalls() {
	defer s.lock()()
	clear(s.traffic.calls)
}

// Before runs a hook ahead of every call; nil removes it. The hook may block, and may use the Server.
func (s *Server) Before(hook func(method string, r *http.Request)) { s.traffic.before.Store(&hook) }

// LoseReplies lets the next calls of a method, named as in Calls, take effect, and drops their connections.
func (s *Server) LoseReplies(method string, count int) error {
	defer s.lock()()
	if !s.traffic.methods[method] {
		writes := slices.DeleteFunc(slices.Sorted(maps.Keys(s.traffic.methods)), func(m string) bool { return strings.Contains(m, " GET ") })
		return fmt.Errorf("there is no method %q; those that write are: %s", method, strings.Join(writes, ", "))
	}
	s.traffic.toLose[method] = count
	return nil
}

// RepliesToLose is how many calls LoseReplies still waits for.
func (s *Server) RepliesToLose() int {
	defer s.lock()()
	return Calls(s.traffic.toLose).Total()
}

// SetDown makes the gateway answer 503 for a service. BMCs, which have no gateway, drop the connection.
func (s *Server) SetDown(service Service, down bool) {
	defer s.lock()()
	s.traffic.down[service] = down
}
