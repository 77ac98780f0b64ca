package serviceplan_test

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/omnebula/omnebula/internal/serviceplan"
)

func TestParameterTypes(t *testing.T) {
	for _, test := range []struct{ declared, given, want, refusal string }{
		{declared: "type: String", given: "'0123'", want: `"0123"`},
		{declared: "type: String", given: "no", refusal: "must be text, not a Boolean; put it in quotes"},
		{declared: "type: String", given: "0123", refusal: "not a number"},
		{declared: "type: String, defaultValue: x", given: "''", want: `""`},
		{declared: "type: String, defaultValue: x", given: "null", want: `"x"`},
		{declared: "type: String, required: true", given: "null", refusal: "Required value"},
		{declared: "type: String, limits: {maxLength: 2}", given: "éé", want: `"éé"`},
		{declared: "type: String, limits: {maxLength: 2}", given: "abc", refusal: "at most 2 characters"},
		{declared: "type: String, limits: {minLength: 2}", given: "a", refusal: "at least 2 characters"},
		{declared: "type: String, regex: 'a|ab'", given: "ab", want: `"ab"`},
		{declared: "type: String, regex: '[a-z]+'", given: "a;b", refusal: "as a whole"},
		{declared: "type: String, regex: '(?m)^[a-z]+$'", given: `"a\nb: c"`, refusal: "as a whole"},
		{declared: "type: String, labeledOptions: {Small: s}", given: "Small", refusal: `must be one of "s"`},
		{declared: "type: String", given: strings.Repeat("a", 70_000), refusal: "larger than 64 KiB"},
		{declared: "type: Float64, options: ['1.0', '2.5']", given: "1", want: "1"},
		{declared: "type: Float64, limits: {min: 0.5}", given: "'0.5'", want: "0.5"},
		{declared: "type: Float64, limits: {min: 0.5}", given: "0.4", refusal: "at least 0.5"},
		{declared: "type: Float64", given: "'NaN'", refusal: "must be a number"},
		{declared: "type: Integer", given: "9007199254740993", want: "9007199254740993"},
		{declared: "type: Integer", given: "1.5", refusal: "whole number"},
		{declared: "type: Integer", given: "'0123'", refusal: "must be a number"},
		{declared: "type: Integer, limits: {max: 3}", given: "4", refusal: "at most 3"},
		{declared: "type: Boolean, defaultValue: 'false'", given: "null", want: "false"},
		{declared: "type: Boolean", given: "'yes'", refusal: "true or false"},
		{declared: "type: JSON", given: `'{"a": [1]}'`, want: `{"a":[1]}`},
		{declared: "type: JSON", given: "{a: [1]}", want: `{"a":[1]}`},
		{declared: "type: JSON", given: "'{a: 1}'", refusal: "not valid JSON"},
		{declared: "type: JSON", given: "3", refusal: "an object or a list"},
		{declared: "type: JSON", given: strings.Repeat("[", 17) + strings.Repeat("]", 17), refusal: "more than 16 levels"},
		{declared: "type: JSON", given: "'" + strings.Repeat("[", 20_000) + "'", refusal: "more than 16 levels"},
		{declared: "type: Bytes, limits: {maxLength: 2}", given: "AAE=", want: `"AAE="`},
		{declared: "type: Bytes", given: "a b", refusal: "must be base64"},
		{declared: "type: Any", given: "'3'", want: `"3"`},
		{declared: "type: Any, defaultValue: '[3]'", given: "null", want: "[3]"},
		{declared: "type: Resource", given: "cache", want: `"cache"`},
		{declared: "type: Resource", given: "other", refusal: "has no ServiceInstance other"},
		{declared: "type: Password", given: "hunter2", refusal: "must come from a Secret"},
		{declared: "type: Secret, required: true", given: "null", refusal: "Required value"},
		{declared: "type: String", given: "x, b: 1", refusal: "spec.parameters[b]: Invalid value: the plan has no such parameter; it has a"},
	} {
		plan := draft{parameters: "{key: a, export: true, " + test.declared + "}"}.compile(t)
		values, problems := plan.Resolve(order(t, "a: "+test.given), seeded(t, 1))
		if got := fmt.Sprint(problems); test.refusal != "" && (!strings.Contains(got, test.refusal) || strings.Contains(got, "hunter2")) {
			t.Errorf("%s given %.20s: got %s, want %q", test.declared, test.given, got, test.refusal)
		} else if test.refusal == "" && (values == nil || string(values.Exported()["a"].Raw) != test.want) {
			t.Errorf("%s given %.20s: got %v and %s, want %s", test.declared, test.given, values, got, test.want)
		}
	}
}

// stored returns the record after it has been written and read, as it is between two passes.
func stored(t *testing.T, values *serviceplan.Values) serviceplan.Record {
	record, err := serviceplan.ParseRecord(values.Record().Marshal())
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return record
}

func TestChangesAndUpgrades(t *testing.T) {
	const fixed = "type: String"
	for why, test := range map[string]struct{ before, given, after, then, want, refusal string }{
		"a fixed value cannot change":     {before: fixed, given: "x", then: "z", refusal: `Forbidden: it is not modifiable; set it back to "x"`},
		"nor can a default once taken":    {before: fixed + ", defaultValue: x", then: "z", refusal: "Forbidden"},
		"nor can its absence":             {before: fixed, then: "z", refusal: "Forbidden: it is not modifiable; the instance was made without it"},
		"removing it changes nothing":     {before: fixed + ", defaultValue: d", given: "x", want: `"x"`},
		"another spelling is no change":   {before: "type: Float64", given: "3", then: "'3.0'", want: "3"},
		"an object survives the record":   {before: "type: JSON", given: `'{"n": 1.0}'`, then: `'{"n": 1.0}'`, want: `{"n":1}`},
		"a large number survives it too":  {before: "type: Integer", given: "9007199254740993", then: "9007199254740993", want: "9007199254740993"},
		"a modifiable value can change":   {before: fixed + ", modifiable: true", given: "x", then: "z", want: `"z"`},
		"and follows a new default":       {before: fixed + ", modifiable: true, defaultValue: x", after: fixed + ", modifiable: true, defaultValue: z", want: `"z"`},
		"a fixed value does not":          {before: fixed + ", defaultValue: x", after: fixed + ", defaultValue: z", want: `"x"`},
		"a new rule may bar an upgrade":   {before: fixed + ", defaultValue: x", after: fixed + ", options: [z]", refusal: "does not suit this version"},
		"a password never becomes public": {before: "type: Password", after: fixed + ", defaultValue: d", want: `"d"`},
	} {
		t.Run(why, func(t *testing.T) {
			g := NewWithT(t)
			resolve := func(declared, given string, record serviceplan.Record) (*serviceplan.Values, field.ErrorList) {
				if given != "" {
					given = "a: " + given
				}
				return draft{parameters: "{key: a, export: true, " + declared + "}"}.compile(t).Resolve(order(t, given), record)
			}
			values, problems := resolve(test.before, test.given, serviceplan.NewRecord())
			g.Expect(problems).To(BeEmpty())
			if test.after == "" {
				test.after = test.before
			}
			if values, problems = resolve(test.after, test.then, stored(t, values)); test.refusal != "" {
				g.Expect(problems).To(ConsistOf(MatchError(ContainSubstring(test.refusal))))
				return
			}
			g.Expect(problems).To(BeEmpty())
			g.Expect(string(values.Exported()["a"].Raw)).To(Equal(test.want))
		})
	}
}

func TestPasswords(t *testing.T) {
	g := NewWithT(t)
	plan := draft{parameters: `{key: admin, type: Password, export: true}, {key: app, type: Password, modifiable: true},
		{key: pin, type: Password, regex: '[a-z0-9]{8,16}'}, {key: token, type: Secret, modifiable: true}`}.compile(t)
	resolve := func(record serviceplan.Record, given map[string]string) (*serviceplan.Values, field.ErrorList) {
		return plan.Resolve(serviceplan.Order{Passwords: given}, record)
	}
	first, problems := resolve(serviceplan.NewRecord(), map[string]string{"app": "given", "token": "t"})
	g.Expect(problems).To(BeEmpty())
	admin := first.Passwords()["admin"]
	g.Expect(admin).To(MatchRegexp(`^[A-Za-z0-9]{32}$`))
	g.Expect(first.Passwords()).To(HaveKeyWithValue("pin", MatchRegexp(`^[a-z0-9]{16}$`)))
	g.Expect(first.Exported()).To(BeEmpty())
	g.Expect(fmt.Sprintf("%v", first.Record())).NotTo(ContainSubstring(admin))

	other, _ := resolve(serviceplan.NewRecord(), nil)
	g.Expect(other.Passwords()["admin"]).NotTo(Equal(admin))

	unlisted, _ := resolve(stored(t, first), nil)
	g.Expect(unlisted.Passwords()).To(Equal(map[string]string{"admin": admin, "app": "given", "pin": first.Passwords()["pin"]}))
	same, _ := resolve(stored(t, first), map[string]string{"app": "given", "token": "t"})
	g.Expect(same.Record().Marshal()).To(Equal(first.Record().Marshal()))
	rotated, _ := resolve(stored(t, first), map[string]string{"app": "new"})
	g.Expect(rotated.Passwords()).To(HaveKeyWithValue("app", "new"))

	_, problems = resolve(stored(t, first), map[string]string{"admin": "hunter2", "app": "\xff", "pin": "HUNTER2"})
	g.Expect(problems).To(ConsistOf(HaveField("Type", field.ErrorTypeForbidden), MatchError(ContainSubstring("UTF-8")), MatchError(ContainSubstring("must match"))))
	g.Expect(fmt.Sprint(problems)).NotTo(Or(ContainSubstring(admin), MatchRegexp("(?i)hunter2")))
}

func TestRecallRendersTheSame(t *testing.T) {
	g := NewWithT(t)
	plan := draft{
		parameters: text + ", " + password + ", {key: num, type: Float64, modifiable: true}, {key: other, type: Resource}",
		spec:       "a: [{{ $var.a }}, {{ $var.pw }}, {{ $var.num }}, {{ $var.other }}, {{ $func.uuidv4() }}]",
	}.compile(t)
	given := order(t, "num: 2, other: cache")
	values, _ := plan.Resolve(given, seeded(t, 1))
	record := stored(t, values)
	_, problems := plan.Resolve(order(t, "num: 3, a: refused"), record)
	g.Expect(problems).To(HaveLen(1))

	recalled, err := plan.Recall(record)
	g.Expect(err).NotTo(HaveOccurred())
	instance, err := plan.Render(recalled, site)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(instance.Services[0].Resource).To(Equal(render(t, plan, given).Services[0].Resource))

	_, err = plan.Recall(seeded(t, 1))
	g.Expect(err).To(MatchError("the record lacks the parameter a"))
}

func TestRecordIsNeverMadeUp(t *testing.T) {
	g := NewWithT(t)
	_, problems := draft{}.compile(t).Resolve(serviceplan.Order{}, serviceplan.Record{})
	g.Expect(problems).To(ConsistOf(MatchError(ContainSubstring("has no record"))))
	for data, cause := range map[string]string{``: "damaged", `{"version":1,"seed":"AA=="}`: "damaged", `{"version":2}`: "a newer Omnebula"} {
		_, err := serviceplan.ParseRecord([]byte(data))
		g.Expect(err).To(MatchError(ContainSubstring(cause)))
	}
}
