package serviceplan

import (
	"fmt"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/omnebula/omnebula/internal/serviceplan/expr"
)

// State says in one word why a service is ready or not. It can serve as the reason of a condition.
type State string

const (
	// Ready means that every readiness condition holds.
	Ready State = "Ready"
	// PathNotInSchema means that the API server would drop the field, so that waiting is of no use.
	PathNotInSchema State = "PathNotInSchema"
	// NotObserved means that what the operator reports is about an earlier spec.
	NotObserved State = "NotObserved"
	// ValueDiffers means that the field has another value than the wanted one.
	ValueDiffers State = "ValueDiffers"
	// NotReported means that the operator has not written the field yet.
	NotReported State = "NotReported"
)

// urgency has first the state that says most.
var urgency = []State{PathNotInSchema, NotObserved, ValueDiffers, NotReported, Ready}

// Verdict is the result of a service's readiness conditions.
type Verdict struct {
	State State
	// Message names every condition that does not hold. It has no secret in it.
	Message string
}

// condition is one entry of readinessConditions.
type condition struct {
	path   expr.Path
	wanted any
}

func (c *compiler) conditions(s *service, path *field.Path) {
	written := s.spec.OperatorCRDConfiguration.ReadinessConditions
	for _, key := range sortedKeys(written) {
		at := place{service: s, path: path.Key(key), label: "wanted value", live: true, public: true}
		text, err := expr.ParseText(key)
		if err != nil {
			c.fail(at.path, "%v", err)
			continue
		}
		var reference *expr.Reference
		if len(text) == 1 {
			reference, _ = text[0].(*expr.Reference)
		}
		if reference == nil || !isLive(reference) || len(reference.Path) == 1 {
			c.fail(at.path, "the key must be a path in the resource, such as $var._crd.status.phase")
			continue
		}
		wanted, err := decodeParameter(written[key].Raw)
		if err != nil || wanted == nil || depth(wanted) > 0 {
			c.fail(at.path, "the wanted value must be a text, a number or a Boolean")
			continue
		}
		c.checkRead(at, reference)
		s.conditions = append(s.conditions, condition{path: reference.Path[1:], wanted: c.tree(at, wanted, nil, readField)})
	}
}

// Readiness judges the resource as the cluster has it. schema is that of its CRD's version, or nil if there is no CRD.
func (s *Service) Readiness(live *unstructured.Unstructured, schema *apiextensionsv1.JSONSchemaProps) Verdict {
	e := s.reading(live)
	var unmet []Verdict
	for _, c := range e.service.conditions {
		if verdict := e.judge(c, schema); verdict.State != Ready {
			unmet = append(unmet, verdict)
		}
	}
	if len(unmet) == 0 {
		return Verdict{State: Ready}
	}
	slices.SortStableFunc(unmet, func(a, b Verdict) int { return slices.Index(urgency, a.State) - slices.Index(urgency, b.State) })
	var messages []string
	for _, verdict := range slices.Compact(unmet) {
		messages = append(messages, verdict.Message)
	}
	return Verdict{unmet[0].State, strings.Join(messages, "; ")}
}

func (e *evaluator) judge(c condition, schema *apiextensionsv1.JSONSchemaProps) Verdict {
	paths := []expr.Path{c.path}
	for reference := range liveReferences(c.wanted) {
		paths = append(paths, reference.Path[1:])
	}
	for _, path := range paths {
		if err := inSchema(path, schema); err != nil {
			return Verdict{PathNotInSchema, err.Error()}
		}
	}
	if message := e.outdated(c.path); message != "" {
		return Verdict{NotObserved, message}
	}
	wanted, err := e.fill(c.wanted)
	if err != nil {
		return Verdict{NotReported, err.Error()}
	}
	if wanted == nil {
		return Verdict{State: Ready}
	}
	values, err := e.reported(c.path)
	if err != nil {
		return Verdict{NotReported, err.Error()}
	}
	for i, value := range values {
		if !equal(value, wanted) {
			return Verdict{ValueDiffers, fmt.Sprintf("%s has the value %s, and %s is wanted%s",
				pathName(c.path), e.secrets.show(value), e.secrets.show(wanted), e.explanation(c.path, i))}
		}
	}
	return Verdict{State: Ready}
}

// equal compares as text, since authors write "3" for 3. A True without quotes has become a Boolean on its way here.
func equal(value, wanted any) bool {
	if _, ok := wanted.(bool); ok {
		return strings.EqualFold(expr.Format(value), expr.Format(wanted))
	}
	return expr.Format(value) == expr.Format(wanted)
}

// outdated looks for an observedGeneration that is behind, in status and in the condition that the path goes through.
func (e *evaluator) outdated(path expr.Path) string {
	generation, _, _ := unstructured.NestedInt64(e.live, "metadata", "generation")
	for end := 1; end < len(path) && path[0].Key == "status"; end++ {
		if end > 1 && path[end-1].Kind != expr.Filter {
			continue
		}
		holders, _ := path[:end].Find(e.live)
		for _, holder := range holders {
			object, _ := holder.(map[string]any)
			if observed, _ := object["observedGeneration"].(int64); observed > 0 && observed < generation {
				return fmt.Sprintf("%s is about generation %d, and the operator has yet to report on %d", pathName(path[:end]), observed, generation)
			}
		}
	}
	return ""
}

// explanation returns the operator's own words, if there is a message beside the path's value of that index.
func (e *evaluator) explanation(path expr.Path, index int) string {
	last := len(path) - 1
	holders, _ := path[:last].Find(e.live)
	if path[last].Kind != expr.Key || path[last].Key == "message" {
		return ""
	}
	object, _ := holders[index].(map[string]any)
	if message, _ := object["message"].(string); message != "" {
		return " (the operator says " + e.secrets.show(message) + ")"
	}
	return ""
}
