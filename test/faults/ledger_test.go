package faults_test

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"
)

var faultKinds = []fault{killed, replyLost, staleCache}

// point is a distinct write of one operation, and a fault to follow it.
type point struct {
	fault     fault
	operation string
	write     string
}

func (p point) String() string { return fmt.Sprintf("%s: %s: %s", p.fault, p.operation, p.write) }

// sampled picks one point in oneIn, whatever the order in which points are met.
func (p point) sampled(seed, oneIn uint64) bool {
	sum := sha256.Sum256(fmt.Append(nil, seed, p))
	return binary.BigEndian.Uint64(sum[:])%oneIn == 0
}

// ledger shares a scenario's points among its runs, so that each is hit once.
type ledger struct {
	mu sync.Mutex
	// recorded are the clean run's points. taken are those that have been hit, or are about to be.
	recorded, taken, hit sets.Set[point]
}

func newLedger() *ledger {
	return &ledger{recorded: sets.New[point](), taken: sets.New[point](), hit: sets.New[point]()}
}

// open returns the recorded points that are wanted and have not been hit.
func (l *ledger) open(wanted func(point) bool) []point {
	l.mu.Lock()
	defer l.mu.Unlock()
	points := slices.DeleteFunc(l.recorded.Difference(l.hit).UnsortedList(), func(p point) bool { return !wanted(p) })
	slices.SortFunc(points, func(a, b point) int { return strings.Compare(a.String(), b.String()) })
	return points
}

// plan is the injector of one run. Without wanted, the run is the clean one, and records.
type plan struct {
	ledger *ledger
	// covers says whose writes are the scenario's points.
	covers func(providerName) bool
	wanted func(point) bool
	// limit is the most faults in one operation.
	limit int

	// The ledger's lock guards the rest.
	operation string
	spent     int
	hit       []point
}

func (p *plan) begin(operation string) {
	p.ledger.mu.Lock()
	defer p.ledger.mu.Unlock()
	p.operation, p.spent = operation, 0
}

func (p *plan) choose(w write, held bool) (fault, func(bool)) {
	l := p.ledger
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, f := range faultKinds {
		at := point{f, p.operation, w.String()}
		switch {
		case !p.covers(w.provider):
		case p.wanted == nil:
			return noFault, func(tookEffect bool) { p.record(at, tookEffect) }
		case f == killed && held: // That would cut another point's stale cache short.
		case p.spent < p.limit && !l.taken.Has(at) && p.wanted(at):
			l.taken.Insert(at)
			p.spent++
			return f, func(tookEffect bool) { p.settle(at, tookEffect) }
		}
	}
	return noFault, func(bool) {}
}

func (p *plan) record(at point, tookEffect bool) {
	p.ledger.mu.Lock()
	defer p.ledger.mu.Unlock()
	for _, at.fault = range faultKinds {
		if tookEffect {
			p.ledger.recorded.Insert(at)
		}
	}
}

func (p *plan) settle(at point, tookEffect bool) {
	p.ledger.mu.Lock()
	defer p.ledger.mu.Unlock()
	if tookEffect {
		p.ledger.hit.Insert(at)
		p.hit = append(p.hit, at)
	} else {
		p.ledger.taken.Delete(at)
		p.spent--
	}
}

// latest returns the points that the run has hit in the last operation that had any.
func (p *plan) latest() []point {
	p.ledger.mu.Lock()
	defer p.ledger.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(p.hit), func(at point) bool { return at.operation != p.hit[len(p.hit)-1].operation })
}
