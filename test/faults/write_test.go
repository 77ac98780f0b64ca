package faults_test

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
)

// api is something that providers talk to.
type api string

const (
	kubernetesAPI api = "kubernetes"
	openNebulaAPI api = "opennebula"
	omniAPI       api = "omni"
	openCHAMIAPI  api = "openchami"
	workloadAPI   api = "workload"
)

type fault string

const (
	noFault    fault = ""
	killed     fault = "killed"
	replyLost  fault = "reply-lost"
	staleCache fault = "stale-cache"
)

var errCut = errors.New("the connection was cut")

// write is a provider's request for a change, without what differs from run to run.
type write struct {
	provider providerName
	target   api
	verb     string
	kind     string
	// role tells objects of one kind apart, such as a worker's from a control-plane machine's.
	role   string
	fields []string
}

func (w write) String() string {
	fields := slices.Compact(slices.Sorted(slices.Values(w.fields)))
	return strings.Join(strings.Fields(strings.Join([]string{string(w.provider), string(w.target), w.verb, w.kind, w.role, strings.Join(fields, ",")}, " ")), " ")
}

// fitsAPause allows a paused object to say so, an add-on to report on its clusters, and a connection to be kept.
func (w write) fitsAPause() bool {
	resource, part, _ := strings.Cut(w.kind, "/")
	onlyConditions := part == "status" && w.verb == "patch" && !slices.ContainsFunc(w.fields, func(field string) bool { return field != "status.conditions" })
	report := onlyConditions || (part == "status" && w.provider == addonProvider)
	return w.target == kubernetesAPI && (report || strings.HasSuffix(resource, "connections"))
}

// injector decides what becomes of a run's writes.
type injector interface {
	// choose is asked before each write, and done is called after it. The process's cache is stale if held is set.
	// A write that the server refuses meets no fault.
	choose(w write, held bool) (chosen fault, done func(tookEffect bool))
}

type chooser func(write) fault

func (c chooser) choose(w write, _ bool) (fault, func(bool)) { return c(w), func(bool) {} }

func (r *run) setFaults(choose func(write) fault) { r.setInjector(chooser(choose)) }

func (r *run) setInjector(i injector) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.injector = i
}

func (r *run) faultCount() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.faults
}

// pass is the way of every write through every tap. It reports whether the provider gets the reply.
func (r *run) pass(p *process, w write, send func() (tookEffect bool)) (replied bool) {
	if p.dead() {
		return false
	}
	w.provider = p.name
	r.mu.Lock()
	injector, paused := r.injector, r.paused
	r.mu.Unlock()
	if paused && !w.fitsAPause() {
		r.violate("a write while paused: %s", w)
	}
	chosen, done := injector.choose(w, p.heldFor() > 0)
	if chosen == staleCache {
		p.writing.Add(1)
		defer p.writing.Add(-1)
	}
	tookEffect := send()
	done(tookEffect)
	if !tookEffect {
		r.log("REFUSED %s", w)
		return !p.dead()
	}
	r.log("WRITE %s", w)
	r.mu.Lock()
	r.lastWrite = time.Now()
	r.mu.Unlock()
	if chosen != noFault {
		r.strike(p, chosen)
	}
	if w.target != kubernetesAPI {
		r.checkInvariants()
	}
	return chosen != replyLost && !p.dead()
}

func (r *run) strike(p *process, f fault) {
	switch f {
	case killed:
		p.end()
	case staleCache:
		p.hold()
		go p.replay() // A handler may wait for a watch that has yet to deliver.
	case noFault, replyLost:
	}
	r.log("FAULT %s %s", p.name, f)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.faults, r.lastFault = r.faults+1, time.Now()
}

// weather is a lasting fault of the way to a back end. The zero value is none.
type weather struct {
	// Down refuses calls and breaks watches. Hang holds calls until their caller gives up or the weather changes.
	Down, Hang bool
	Delay      time.Duration
}

// link is the way to one back end.
type link struct {
	mu      sync.Mutex
	weather weather
	changed chan struct{}
	// breakWatches is nil for a back end that has none.
	breakWatches func()
}

func (l *link) set(w weather) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.changed != nil {
		close(l.changed)
	}
	l.weather, l.changed = w, make(chan struct{})
	if w.Down && l.breakWatches != nil {
		l.breakWatches()
	}
}

// admit holds a call for as long as the weather says, and reports whether it may go on.
func (l *link) admit(ctx context.Context) bool {
	for {
		l.mu.Lock()
		w, changed := l.weather, l.changed
		l.mu.Unlock()
		if !w.Hang {
			sleep(ctx, w.Delay)
			return !w.Down && ctx.Err() == nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return false
		}
	}
}

// variableParts are what names and values hold that differs between two runs, in the order in which it is masked.
var variableParts = []struct {
	pattern *regexp.Regexp
	mask    string
}{
	{regexp.MustCompile(`run\d{4}`), "NS"},
	// Each recovery makes a new Helm revision, which would be a new point without end.
	{regexp.MustCompile(`(sh\.helm\.release\.v1\.\S+)\.v\d+`), "$1.vN"},
	{regexp.MustCompile(`(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`), "UUID"},
	{regexp.MustCompile(`x\d+c\d+s\d+b\d+n\d+`), "XNAME"},
	{regexp.MustCompile(`[0-9a-fA-F]{8,}|[0-9a-zA-Z]{26,}`), "HASH"},
	{regexp.MustCompile(`-[bcdfghjklmnpqrstvwxz2456789]{5}\b`), "-*"},
}

func masked(text string) string {
	for _, part := range variableParts {
		text = part.pattern.ReplaceAllString(text, part.mask)
	}
	return text
}
