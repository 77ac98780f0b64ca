package faults_test

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
)

var (
	onlyPoints = flag.String("faults.point", "", "Hit only the points whose names match this regular expression.")
	pack       = flag.Int("faults.pack", 0, "The most faults in one operation of a run. Zero is no limit, and 1 tries each point by itself.")
	maxRounds  = flag.Int("faults.rounds", 2, "How many rounds of runs try for the points that have not been hit. Zero goes on while they hit any.")
	width      = flag.Int("faults.width", 1, "How many runs of a round share the points of one kind of fault.")
)

const (
	// sampleOneIn is the share of the points that a sample hits.
	sampleOneIn = 20
	// mostMissedPercent allows for the writes that timing merges with others.
	mostMissedPercent = 15
)

type operation struct {
	name string
	do   func(*cluster)
}

type scenario struct {
	name    string
	flavor  flavor
	options runOptions
	life    []operation
}

var clusterLife = []operation{
	{"create", (*cluster).create},
	{"scale", func(c *cluster) { c.scale(3, 2) }},
	{"upgrade", func(c *cluster) { c.whilePaused(c.askForUpgrade) }},
	{"remediate", (*cluster).remediate},
	{"move", (*cluster).move},
	{"delete", (*cluster).remove},
}

// shrink is in one scenario only, so that the others delete a cluster of three members.
var shrink = operation{"shrink", func(c *cluster) { c.scale(1, 1) }}

var scenarios = []scenario{
	{name: "opennebula", flavor: routed, life: clusterLife},
	{name: "registered", flavor: registered, life: slices.Insert(slices.Clone(clusterLife), len(clusterLife)-1, shrink)},
	{name: "openchami", flavor: openCHAMI, life: clusterLife},
	{name: "addons", flavor: registered, life: addonLife, options: runOptions{Addons: true}},
}

func TestCrashPoints(t *testing.T) {
	besideOthers(t)
	only, err := regexp.Compile(*onlyPoints)
	if err != nil {
		t.Fatalf("-faults.point: %v", err)
	}
	for _, s := range scenarios {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			e := &experiment{scenario: s, t: t, ledger: newLedger(), references: make([]reference, len(s.life))}
			e.wanted = func(p point) bool { return only.MatchString(p.String()) }
			if !*all && *onlyPoints == "" {
				e.wanted = func(p point) bool { return p.sampled(*seed, sampleOneIn) }
			}
			e.conduct()
			e.report()
		})
	}
}

// experiment is the clean run of a scenario, and the runs that are held against it.
type experiment struct {
	scenario
	t          *testing.T
	wanted     func(point) bool
	ledger     *ledger
	references []reference
	// clean ends if the clean run fails.
	clean context.Context
	runs  int
}

func (e *experiment) conduct() {
	// The first round goes beside the clean run, and takes points as it meets them.
	others, firstRoundOver := context.WithCancel(context.Background())
	var failed context.CancelFunc
	e.clean, failed = context.WithCancel(context.Background())
	defer failed()
	var clean sync.WaitGroup
	clean.Go(func() {
		offer := func(c *cluster, ref *reference) error {
			if ref.offer(others, c); others.Err() != nil && e.t.Failed() {
				c.run.t.Skip("the runs that were held against it have failed")
			}
			return nil
		}
		if !e.live("clean", nil, offer) {
			failed()
		}
	})
	if *all {
		e.round(faultKinds, e.wanted)
	} else {
		e.hold("mixed", e.wanted)
		e.runs++
	}
	firstRoundOver()
	clean.Wait()

	for round, before := 2, math.MaxInt; *all && !e.t.Failed() && (round <= *maxRounds || *maxRounds == 0); round++ {
		open := e.ledger.open(e.wanted)
		if len(open) == before {
			return
		}
		before = len(open)
		e.round(slices.DeleteFunc(slices.Clone(faultKinds), func(f fault) bool {
			return !slices.ContainsFunc(open, func(p point) bool { return p.fault == f })
		}), func(p point) bool { return slices.Contains(open, p) })
	}
}

func (e *experiment) round(kinds []fault, wanted func(point) bool) {
	var runs sync.WaitGroup
	for _, f := range slices.Repeat(kinds, *width) {
		e.runs++
		runs.Go(func() { e.hold(string(f), func(p point) bool { return p.fault == f && wanted(p) }) })
	}
	runs.Wait()
}

// hold makes a run with faults, and holds its states against the clean run's.
func (e *experiment) hold(name string, wanted func(point) bool) {
	e.live(name, wanted, func(c *cluster, ref *reference) error { return ref.await(e.clean, c) })
}

// live takes a cluster through the scenario, and reports whether it came through.
func (e *experiment) live(name string, wanted func(point) bool, after func(*cluster, *reference) error) bool {
	return e.t.Run(name, func(t *testing.T) {
		p := &plan{ledger: e.ledger, wanted: wanted, limit: cmp.Or(*pack, math.MaxInt), covers: func(name providerName) bool {
			return (name == addonProvider) == e.options.Addons
		}}
		lived := false
		t.Cleanup(func() {
			if t.Failed() && !lived {
				t.Logf("failed in the operation %q%s", p.operation, e.commands(p.latest()))
			}
		})
		r := newRun(t, e.options)
		c := r.newCluster(e.flavor)
		r.setInjector(p)
		for i, op := range e.life {
			r.log("BEGIN %s", op.name)
			p.begin(op.name)
			op.do(c)
			// Another state is no reason to leave the later operations untried.
			if err := after(c, &e.references[i]); err != nil {
				t.Errorf("after the operation %q: %v\nThe run differs%s", op.name, err, e.commands(p.latest()))
			}
		}
		lived = r.ctx.Err() == nil
	})
}

// commands tell how to hit the points again. Quotes are not among the characters of a point's name.
func (e *experiment) commands(points []point) string {
	if len(points) == 0 {
		return ", before any fault"
	}
	const command = "\n\tgo test ./test/faults -timeout 0 -run TestCrashPoints/%s -faults.point '^%s'"
	var text strings.Builder
	text.WriteString(". To hit one of its latest points again, the last first:")
	for _, p := range slices.Backward(points[max(0, len(points)-10):]) {
		fmt.Fprintf(&text, command, e.name, regexp.QuoteMeta(p.String())+"$")
	}
	if len(points) > 1 {
		fmt.Fprintf(&text, "\nor all of that fault and operation:"+command, e.name, fmt.Sprintf("%s: %s:", points[0].fault, points[0].operation))
	}
	return text.String()
}

func (e *experiment) report() {
	l, missed := e.ledger, e.ledger.open(e.wanted)
	for name, n := range map[string]int{
		"runs with faults": e.runs, "points recorded": l.recorded.Len(), "points recorded and hit": l.recorded.Intersection(l.hit).Len(),
		"points tried for and never reached again": len(missed), "points hit that the clean run did not have": l.hit.Difference(l.recorded).Len(),
	} {
		count("crash points, "+e.name+": "+name, n)
	}
	for _, p := range missed {
		e.t.Log("never reached again:", p)
	}
	if e.t.Failed() || *onlyPoints != "" {
		return
	}
	if l.hit.Len() == 0 {
		e.t.Error("no point was hit")
	}
	if *all && *pack == 0 && 100*len(missed) > mostMissedPercent*l.recorded.Len() {
		e.t.Errorf("%d of %d points were never reached again", len(missed), l.recorded.Len())
	}
}
