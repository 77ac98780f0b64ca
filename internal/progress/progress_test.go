package progress

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

var (
	errFailure  = errors.New("broken")
	errConflict = apierrors.NewConflict(schema.GroupResource{}, "a", errors.New("stale"))
	waiting     = Waitf("Pending", "for %s", "it")
)

func TestResult(t *testing.T) {
	for why, test := range map[string]struct {
		outcomes []error
		retry    time.Duration
		err      error
	}{
		"done":                     {outcomes: []error{nil}},
		"a watch ends the wait":    {outcomes: []error{waiting}},
		"the soonest retry wins":   {outcomes: []error{waiting.RetryAfter(time.Hour), waiting.RetryAfter(time.Minute), waiting}, retry: time.Minute},
		"a wrapped wait":           {outcomes: []error{fmt.Errorf("step: %w", waiting.RetryAfter(time.Hour))}, retry: time.Hour},
		"a conflict is no failure": {outcomes: []error{errConflict}, retry: staleRetry},
		"a failure backs off":      {outcomes: []error{waiting.RetryAfter(time.Hour), errFailure}, err: errFailure},
	} {
		if result, err := Result(test.outcomes...); result.RequeueAfter != test.retry || !errors.Is(err, test.err) {
			t.Errorf("%s: got %v and %v, want %v and %v", why, result.RequeueAfter, err, test.retry, test.err)
		}
	}
}

func TestReport(t *testing.T) {
	for want, outcomes := range map[string][]error{
		"True Done: ":                   {waiting, nil},
		"False Pending: for it":         {nil, waiting, errConflict},
		"Unknown InternalError: broken": {nil, errFailure},

		"Unknown InternalError: " + errConflict.Error(): {errConflict},
	} {
		obj := &clusterv1.Machine{}
		for _, outcome := range outcomes {
			Report(obj, "Ready", "Done", outcome)
		}
		condition := obj.Status.Conditions[0]
		if got := fmt.Sprintf("%s %s: %s", condition.Status, condition.Reason, condition.Message); got != want {
			t.Errorf("after %v: got %q, want %q", outcomes, got, want)
		}
	}
}

func TestShortenCutsBetweenCharacters(t *testing.T) {
	if fits := strings.Repeat("a", maxMessageBytes); Shorten(fits) != fits {
		t.Error("a message that fits was changed")
	}
	got := Shorten(strings.Repeat("€", maxMessageBytes))
	if !utf8.ValidString(got) || len(got) > maxMessageBytes+3 || !strings.HasSuffix(got, "€...") {
		t.Errorf("got %q", got)
	}
}

func TestList(t *testing.T) {
	for names, want := range map[string]string{"": "", "c a b": "a, b, c", "e d c b a": "a, b, c and 2 more"} {
		if got := List(strings.Fields(names)); got != want {
			t.Errorf("%q: got %q, want %q", names, got, want)
		}
	}
}
