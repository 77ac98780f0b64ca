package serviceplan

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/internal/phrase"
)

// Order is what a tenant asks for.
type Order struct {
	// Values are the instance's spec.parameters.
	Values map[string]apiextensionsv1.JSON
	// Passwords are the values of the types Password and Secret, by key.
	Passwords map[string]string
	// InstanceID finds another instance of the tenant's, for the type Resource. It may be nil.
	InstanceID func(name string) (id string, found bool)
}

// Values are the accepted parameters of one instance, for the Plan that resolved them.
type Values struct {
	plan   *Plan
	record Record
	// inserted is what expressions see. It is nil for a parameter without a value.
	inserted map[*parameter]any
	// masked leaves out all that is confidential.
	masked bool
}

var (
	parametersPath = field.NewPath("spec", "parameters")
	errNoRecord    = errors.New("the instance has no record")
)

// Resolve checks an order against the plan and against what the instance has had, under this version or another.
// Only the change of a parameter that is not modifiable gives an error of the type field.ErrorTypeForbidden.
func (p *Plan) Resolve(order Order, recorded Record) (*Values, field.ErrorList) {
	return p.resolve(order, recorded, false)
}

func (p *Plan) resolve(order Order, recorded Record, masked bool) (*Values, field.ErrorList) {
	if len(recorded.stored.Seed) == 0 {
		return nil, field.ErrorList{field.InternalError(parametersPath, errNoRecord)}
	}
	// Keys that this version lacks stay in the record, for a return to one that has them.
	v := &Values{plan: p, record: recorded.clone(), inserted: map[*parameter]any{}, masked: masked}

	problems := p.checkKeys(order)
	for _, parameter := range p.parameters {
		if masked && parameter.kind().Confidential() {
			continue
		}
		if problem := v.settle(parameter, order); problem != nil {
			problems = note(problems, problem)
		}
	}
	if len(v.record.Marshal()) > maxRecordBytes {
		problems = append(problems, invalid(parametersPath, "the values are larger than %d KiB in all", maxRecordBytes>>10))
	}
	if len(problems) > 0 {
		return nil, problems
	}
	return v, nil
}

// Recall returns the values that this plan last accepted, on which an instance runs while a newer order is refused.
func (p *Plan) Recall(recorded Record) (*Values, error) {
	if len(recorded.stored.Seed) == 0 {
		return nil, errNoRecord
	}
	v := &Values{plan: p, record: recorded, inserted: map[*parameter]any{}}
	for _, parameter := range p.parameters {
		value, found := recorded.section(parameter)[parameter.key]
		if !found {
			return nil, fmt.Errorf("the record lacks the parameter %s", parameter.key)
		}
		if value == nil {
			continue
		}
		var err error
		if v.inserted[parameter], err = parameter.accept(value); err != nil {
			return nil, fmt.Errorf("the recorded parameter %s: %w", parameter.key, err)
		}
		if parameter.kind() == addonsv1.ParameterResource {
			v.inserted[parameter] = recorded.stored.InstanceIDs[parameter.key]
		}
	}
	return v, nil
}

func (p *Plan) checkKeys(order Order) (problems field.ErrorList) {
	kinds := map[string]addonsv1.ParameterType{}
	for _, parameter := range p.parameters {
		if !parameter.internal {
			kinds[parameter.key] = parameter.kind()
		}
	}
	check := func(keys []string, fromSecret bool) {
		for _, key := range keys {
			switch kind, at := kinds[key], parametersPath.Key(phrase.Shorten(key, maxNameLength)); {
			case kind == "":
				problems = note(problems, invalid(at, "the plan has no such parameter; it has %s", listKeys(kinds)))
			case kind.Confidential() && !fromSecret:
				problems = note(problems, invalid(at, "a %s must come from a Secret; remove it from the spec", kind))
			case !kind.Confidential() && fromSecret:
				problems = note(problems, invalid(at, "only a Password or a Secret comes from a Secret, and this is a %s", kind))
			}
		}
	}
	check(sortedKeys(order.Values), false)
	check(sortedKeys(order.Passwords), true)
	return problems
}

// given returns what the tenant gave, or nil.
func (o Order) given(p *parameter) (any, error) {
	var value any
	if password, ok := o.Passwords[p.key]; ok && p.kind().Confidential() {
		value = password
	} else if raw := o.Values[p.key].Raw; len(raw) > 0 && !p.kind().Confidential() {
		var err error
		if value, err = decodeParameter(raw); err != nil {
			return nil, err
		}
	}
	if value == nil || p.internal {
		return nil, nil
	}
	return p.accept(value)
}

func (v *Values) settle(p *parameter, order Order) *field.Error {
	at := parametersPath.Key(p.key)
	value, err := order.given(p)
	if err != nil {
		return invalid(at, "%v", err)
	}
	had, recorded := v.record.section(p)[p.key]
	switch {
	case value != nil:
		if before, _ := convert(p.kind(), had); recorded && p.fixed() && !reflect.DeepEqual(value, before) {
			return field.Forbidden(at, "it is not modifiable; "+restore(p, had))
		}
	case had != nil && (p.fixed() || p.kind() == addonsv1.ParameterPassword):
		if value, err = p.accept(had); err != nil {
			return invalid(at, "the instance's value does not suit this version of the plan: %v", err)
		}
	case p.kind() == addonsv1.ParameterPassword:
		password, ok := p.generate(v.record.stored.Seed)
		if !ok {
			return field.Required(at, "no generated password fits the plan's rules; give one in a Secret")
		}
		value = password
	case !recorded || !p.fixed():
		value = p.defaulting().fallback
	}
	if value == nil && p.required() {
		return field.Required(at, fmt.Sprintf("give a value of the type %s", p.kind()))
	}
	v.record.section(p)[p.key], v.inserted[p] = value, value
	if name, ok := value.(string); ok && p.kind() == addonsv1.ParameterResource {
		id, found := "", false
		if order.InstanceID != nil {
			id, found = order.InstanceID(name)
		}
		if !found {
			return invalid(at, "this namespace has no ServiceInstance %s", name)
		}
		v.record.stored.InstanceIDs[p.key], v.inserted[p] = id, id
	}
	return nil
}

func restore(p *parameter, had any) string {
	switch {
	case had == nil:
		return "the instance was made without it, so remove it"
	case p.kind().Confidential():
		return "put the earlier value back into the Secret"
	}
	return "set it back to " + show(had)
}

// Record returns what to store before anything is applied.
func (v *Values) Record() Record { return v.record }

// Exported returns the values that the instance's status shows.
func (v *Values) Exported() map[string]apiextensionsv1.JSON {
	exported := map[string]apiextensionsv1.JSON{}
	for _, p := range v.plan.parameters {
		if value := v.record.section(p)[p.key]; value != nil && !p.internal && !p.kind().Confidential() && p.declarations[0].Export {
			// The value came from JSON.
			raw, _ := json.Marshal(value)
			exported[p.key] = apiextensionsv1.JSON{Raw: raw}
		}
	}
	return exported
}

// Passwords returns the tenant's values of the types Password and Secret, given or generated.
func (v *Values) Passwords() map[string]string {
	passwords := map[string]string{}
	for p, value := range v.inserted {
		if password, ok := value.(string); ok && !p.internal && p.kind().Confidential() {
			passwords[p.key] = password
		}
	}
	return passwords
}
