package schema_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

// What became of an edit.
const (
	refused       = "refused"
	acted         = "effect: a controller acted on the live object"
	actedOnNew    = "effect: a controller acted on a new object"
	rendered      = "effect: a renderer's output changed"
	stamped       = "effect: a template stamped another object"
	putBack       = "written, or put back, by the controller"
	leftToAnother = "left to another test"
)

func TestEveryFieldIsRefusedOrTakesEffect(t *testing.T) {
	t.Parallel()
	kinds, counts := loadKinds(t), newTally(t)
	for name, samples := range loadSamples(t, kinds) {
		k, covered := kinds[name], map[string]bool{}
		for i, s := range samples {
			_, probes := s.resolve(t, k, placeholders)
			fields := map[string]bool{}
			for _, p := range slices.Concat(probes, probesOf(k, s.Recorded), probesOf(k, s.Never)) {
				// The samples of one kind may try a field in several scenes, which are all alike for its template.
				if !covered[p.field] || s.Stage != stampStage {
					fields[p.field], covered[p.field] = true, true
				}
			}
			if len(fields) > 0 {
				t.Run(fmt.Sprintf("%s/%d-%s", name, i, cmp.Or(s.Stage, "stored")), func(t *testing.T) {
					t.Parallel()
					newExperiment(t, k, s, counts).run(fields)
				})
			}
		}
		for _, field := range k.fields() {
			counts.add("fields", name+field.path)
			if !covered[field.path] {
				t.Errorf("%s %s: no sample in testdata/samples gives it two values", name, field.path)
			}
		}
	}
}

// experiment edits the fields of one sample, one at a time, and returns to the sample after each edit.
type experiment struct {
	sample
	t      *testing.T
	kind   kind
	stage  *stage
	counts *tally

	doc    document
	probes []probe
	obj    *object
	// baseline is what the stage shows of the sample.
	baseline string
}

func newExperiment(t *testing.T, k kind, s sample, counts *tally) *experiment {
	e := &experiment{sample: s, t: t, kind: k, stage: newStage(t, s.Stage), counts: counts}
	e.doc, e.probes = s.resolve(t, k, e.stage.addresses)
	e.obj = e.create(e.doc)
	if e.stage.observe == nil {
		return e
	}
	var settled bool
	if e.baseline, settled = e.await(e.obj, anything); !settled || strings.HasPrefix(e.baseline, unrenderable) {
		t.Fatalf("the sample does not work: %s", e.baseline)
	}
	if s.NewObjects {
		// Were twins to differ, every field would seem to have an effect.
		if seen, alike := e.await(e.create(e.doc), e.isBaseline); !alike {
			t.Fatalf("twins differ:\n%s\n%s", e.baseline, seen)
		}
	}
	return e
}

func (e *experiment) run(fields map[string]bool) {
	each := func(probes []probe, try func(probe)) {
		for _, p := range probes {
			if fields[p.field] {
				try(p)
			}
		}
	}
	each(probesOf(e.kind, e.Never), e.tryNever)
	each(probesOf(e.kind, e.Recorded), e.tryRecorded)
	each(e.probes, func(p probe) {
		if e.ProvenBy != "" {
			checkPointer(e.t, e.ProvenBy, p.field)
			e.counts.add("fields "+leftToAnother, e.Kind+p.field)
		}
		e.tryChange(p)
		e.tryUnsetAndSet(p)
	})
}

func (e *experiment) tryChange(p probe) {
	changed := p.place.with(e.doc, p.other)
	err := e.edit(changed)
	if err == nil {
		e.note(p, "change", e.effect(p, "change", changed))
		e.restore(p, changed)
		return
	}
	e.note(p, "change", refused)
	// The edit must be refused for being an edit, and not for a slip in the sample.
	if invalid := tryCreate(e.t, objectOf(e.kind, e.stage.namespace, changed)) != nil; invalid != p.otherInvalid {
		e.t.Errorf("%s: the validity of %s is not as the sample says: %v", p.field, text(p.other), err)
	} else if !invalid && e.NewObjects {
		e.expectDifference(p, "the other value", e.create(changed))
		e.counts.add("fields that cannot change, and were seen to shape a new object", e.Kind+p.field)
	}
}

func (e *experiment) tryUnsetAndSet(p probe) {
	unset := p.place.without(e.kind, e.doc)
	if e.edit(unset) == nil {
		outcome := e.effect(p, "unset", unset)
		e.note(p, "unset", outcome)
		e.restore(p, unset)
		e.note(p, "set", outcome)
		return
	}
	e.note(p, "unset", refused)
	if tryCreate(e.t, objectOf(e.kind, e.stage.namespace, unset)) != nil {
		e.note(p, "set", refused)
		return
	}
	lacking := e.create(unset)
	if e.stage.observe != nil {
		e.await(lacking, anything)
	}
	if edit(e.t, lacking, unset, e.doc) != nil {
		e.note(p, "set", refused)
		return
	}
	e.note(p, "set", e.outcome(p, "set"))
	if e.stage.observe != nil && e.NewObjects {
		e.expectDifference(p, "unset", e.create(unset))
	} else if e.stage.observe != nil {
		e.expectBaseline(p, lacking)
	}
}

// edit tries an edit of the sample's object. Where new objects are compared, that one stays as it is.
func (e *experiment) edit(edited document) error {
	if e.NewObjects {
		return edit(e.t, e.obj.DeepCopy(), e.doc, edited, client.DryRunAll)
	}
	return edit(e.t, e.obj, e.doc, edited)
}

// effect looks for the effect of an accepted edit.
func (e *experiment) effect(p probe, action string, edited document) string {
	switch {
	case e.stage.observe == nil:
	case e.NewObjects:
		e.expectDifference(p, action, e.create(edited))
	default:
		e.expectDifference(p, action, e.obj)
	}
	return e.outcome(p, action)
}

func (e *experiment) outcome(p probe, action string) string {
	switch {
	case e.ProvenBy != "":
		return leftToAnother
	case e.stage.observe == nil:
		e.t.Errorf("%s: %s is accepted, and the sample has no stage on which that could show", p.field, action)
		return "failed"
	case e.NewObjects:
		return actedOnNew
	default:
		return e.stage.effect
	}
}

func (e *experiment) restore(p probe, edited document) {
	if e.NewObjects {
		return
	}
	if err := edit(e.t, e.obj, edited, e.doc); err != nil {
		e.t.Fatalf("%s: there is no way back: %v", p.field, err)
	}
	if e.stage.observe != nil {
		e.expectBaseline(p, e.obj)
	}
}

func (e *experiment) tryNever(p probe) {
	if edit(e.t, e.obj.DeepCopy(), e.doc, p.place.with(e.doc, p.other), client.DryRunAll) == nil {
		e.t.Errorf("%s: %s is accepted", p.field, text(p.other))
	}
	e.note(p, "set", refused)
}

func (e *experiment) tryRecorded(p probe) {
	read := func() (any, bool) {
		must(e.t, env.Client.Get(e.t.Context(), client.ObjectKeyFromObject(e.obj), e.obj))
		value := p.place.in(e.obj.Object)
		return value, value != nil
	}
	recorded, found := eventually(read)
	if !found {
		e.t.Fatalf("%s is never written", p.field)
	}
	e.note(p, "set", putBack)
	for action, value := range map[string]any{"change": p.other, "unset": nil} {
		if edit(e.t, e.obj, p.place.with(nil, recorded), p.place.with(p.place.with(nil, recorded), value)) != nil {
			e.note(p, action, refused)
			continue
		}
		if now, restored := eventually(func() (any, bool) { now, _ := read(); return now, text(now) == text(recorded) }); !restored {
			e.t.Fatalf("%s: %s is accepted, and %s stays where the controller had written %s", p.field, action, text(now), text(recorded))
		}
		e.note(p, action, putBack)
	}
}

func (e *experiment) expectDifference(p probe, action string, obj *object) {
	seen, differs := e.await(obj, func(seen string) bool { return seen != e.baseline })
	if !differs {
		e.t.Errorf("%s: %s is accepted and has no effect: %.1500s", p.field, action, seen)
	} else if action == "change" && strings.HasPrefix(seen, unrenderable) {
		e.t.Errorf("%s: the other value does not work: %s", p.field, seen)
	}
	if *showEffects {
		e.t.Logf("%s, %s: %.600q", p.field, action, seen)
	}
}

func (e *experiment) expectBaseline(p probe, obj *object) {
	if seen, back := e.await(obj, e.isBaseline); !back {
		e.t.Fatalf("%s: with the sample's value again, there is\n%s\nand not\n%s", p.field, seen, e.baseline)
	}
}

func (e *experiment) isBaseline(seen string) bool { return seen == e.baseline }

func anything(string) bool { return true }

func (e *experiment) note(p probe, action, outcome string) {
	e.counts.add("edits, "+outcome, e.Kind+p.field+action)
}

func (e *experiment) create(doc document) *object {
	obj := objectOf(e.kind, e.stage.namespace, doc)
	if e.stage.surround != nil {
		e.stage.surround(obj)
	}
	must(e.t, env.Client.Create(e.t.Context(), obj, strict))
	setStatus(e.t, obj, e.Status)
	return obj
}

// await returns what the stage shows of an object, as soon as that is wanted.
func (e *experiment) await(obj *object, wanted func(string) bool) (string, bool) {
	look := func() (string, bool) {
		seen, err := e.stage.observe(obj)
		if err != nil {
			return "not settled: " + err.Error(), false
		}
		seen = strings.ReplaceAll(seen, obj.GetName(), "NAME")
		return seen, wanted(seen)
	}
	if e.stage.effect != acted {
		return look()
	}
	return eventually(func() (string, bool) {
		must(e.t, env.Client.Get(e.t.Context(), client.ObjectKeyFromObject(obj), obj))
		return look()
	})
}

func eventually[T any](look func() (T, bool)) (T, bool) {
	deadline := time.Now().Add(*patience)
	for pause := 25 * time.Millisecond; ; pause = min(pause*3/2, 500*time.Millisecond) {
		if seen, done := look(); done || time.Now().After(deadline) {
			return seen, done
		}
		time.Sleep(pause)
	}
}
