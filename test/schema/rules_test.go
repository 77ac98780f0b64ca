package schema_test

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// cases are values for the place where a rule stands. They are run wherever it does, in every kind, each in the
// first sample that has that place. A whole object or spec, and any edit, is written as a merge patch.
type cases struct {
	// Rule is the start of the message of the CEL rules that these cases are for.
	Rule string `json:"rule"`
	// Field, in place of Rule, is the end of the paths whose patterns and bounds these cases are for.
	Field string `json:"field"`
	// Kind, if set, is an expression for the kinds that they are for.
	Kind string `json:"kind"`

	// Given, if set, is stored first, with Status. The cases are then edits of it.
	Given  any      `json:"given"`
	Status document `json:"status"`

	Accepts []any `json:"accepts"`
	Refuses []any `json:"refuses"`
}

func (c cases) String() string { return c.Rule + c.Field }

func (c cases) concern(k kind) bool {
	return c.Kind == "" || regexp.MustCompile("^("+c.Kind+")$").MatchString(k.Kind)
}

func TestEveryRuleAcceptsAndRefuses(t *testing.T) {
	t.Parallel()
	kinds, all, counts := loadKinds(t), readLists[cases](t, "rules"), newTally(t)
	samples, used := loadSamples(t, kinds), map[int]bool{}
	for name, k := range kinds {
		var trials []trial
		for _, n := range k.nodes() {
			for _, rule := range n.XValidations {
				accepted, refused := false, false
				for i, c := range all {
					if c.Rule != "" && strings.HasPrefix(rule.Message, c.Rule) && c.concern(k) {
						trials, used[i] = append(trials, trial{c, n, n.path + rule.FieldPath, rule.Message}), true
						accepted, refused = accepted || len(c.Accepts) > 0, refused || len(c.Refuses) > 0
					}
				}
				if !accepted || !refused {
					t.Errorf("%s %s: testdata/rules lacks an accepted or a refused case for %q", name, n.path, rule.Message)
				}
				counts.add("rules", name+n.path+rule.Rule)
				counts.add("distinct rules", rule.Rule)
			}
			for i, c := range all {
				if c.Field != "" && n.within("spec") && strings.HasSuffix("."+n.path, "."+c.Field) && c.concern(k) {
					trials, used[i] = append(trials, trial{cases: c, node: n}), true
				}
			}
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			namespace := env.Namespace(t)
			for _, trial := range trials {
				trial.run(t, k, namespace, samples[name], counts)
			}
		})
	}
	for i, c := range all {
		if !used[i] {
			t.Errorf("no CRD has %q, for which testdata/rules has cases", c)
		}
	}
}

// trial is some cases at one place of one kind.
type trial struct {
	cases
	node node
	// blamed and message are what a rule's refusal must say.
	blamed, message string
}

func (tr trial) run(t *testing.T, k kind, namespace string, samples []sample, counts *tally) {
	t.Helper()
	doc, at := tr.host(t, k, samples)
	try := func(value any) error {
		if slices.Contains([]string{"", "spec", "spec.template.spec"}, tr.node.path) {
			value = merged(at.in(doc), value)
		}
		return tryCreate(t, objectOf(k, namespace, at.with(doc, value)))
	}
	if tr.node.within("status") {
		stored := objectOf(k, namespace, doc)
		must(t, env.Client.Create(t.Context(), stored, strict))
		try = func(value any) error {
			patch := client.RawPatch(types.MergePatchType, []byte(text(at.with(doc, value))))
			return refusal(t, env.Client.Status().Patch(t.Context(), stored.DeepCopy(), patch, client.DryRunAll))
		}
	}
	if tr.Given != nil {
		doc = at.with(doc, merged(at.in(doc), tr.Given))
		stored := objectOf(k, namespace, doc)
		must(t, env.Client.Create(t.Context(), stored, strict))
		setStatus(t, stored, tr.Status)
		try = func(value any) error {
			return edit(t, stored.DeepCopy(), doc, at.with(doc, merged(at.in(doc), value)), client.DryRunAll)
		}
	}
	id := fmt.Sprint(k.Kind, tr.node.path, tr.cases, tr.Given, tr.Status)
	for _, value := range tr.Accepts {
		if err := try(value); err != nil {
			t.Errorf("%s, %q: %s is refused: %v", tr.node.path, tr.cases, text(value), err)
		}
		counts.add("accepted cases", id+text(value))
	}
	for _, value := range tr.Refuses {
		err := try(value)
		if status, refused := errors.AsType[*apierrors.StatusError](err); !refused || !slices.ContainsFunc(status.ErrStatus.Details.Causes, tr.isOwn) {
			t.Errorf("%s, %q: %s is not refused for that reason: %v", tr.node.path, tr.cases, text(value), err)
		}
		counts.add("refused cases", id+text(value))
	}
}

// host returns the first sample that has the trial's place.
func (tr trial) host(t *testing.T, k kind, samples []sample) (doc document, at place) {
	t.Helper()
	for _, s := range samples {
		doc, _ = s.resolve(t, k, placeholders)
		if tr.node.within("status") {
			doc["status"] = s.Status
		}
		found := false
		visit(node{props: k.root}, nil, doc, func(n node, here place, _ any) {
			if !found && n.path == tr.node.path {
				at, found = here, true
			}
		})
		if found {
			return doc, at
		}
	}
	t.Fatalf("no sample has %s", tr.node.path)
	return nil, nil
}

var listIndex, mapKey = regexp.MustCompile(`\[\d+]`), regexp.MustCompile(`\[[^]]+]`)

func (tr trial) isOwn(cause metav1.StatusCause) bool {
	path := mapKey.ReplaceAllString(listIndex.ReplaceAllString(strings.TrimPrefix(cause.Field, "<nil>"), "[]"), "{}")
	if tr.Field != "" {
		return node{path: path}.within(tr.node.path)
	}
	return path == tr.blamed && strings.HasSuffix(cause.Message, tr.message)
}
