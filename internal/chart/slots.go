package chart

import "sync"

// slots limits how many downloads run at once. No host gets more than half.
type slots struct {
	limit int

	freed  *sync.Cond
	total  int
	byHost map[string]int
}

func newSlots(limit int) *slots {
	return &slots{limit: limit, freed: sync.NewCond(&sync.Mutex{}), byHost: map[string]int{}}
}

func (s *slots) take(host string) (release func()) {
	s.freed.L.Lock()
	defer s.freed.L.Unlock()
	for s.total >= s.limit || s.byHost[host] >= s.limit/2 {
		s.freed.Wait()
	}
	s.total++
	s.byHost[host]++
	return func() {
		s.freed.L.Lock()
		defer s.freed.L.Unlock()
		s.total--
		if s.byHost[host]--; s.byHost[host] == 0 {
			delete(s.byHost, host)
		}
		s.freed.Broadcast()
	}
}
