package schema_test

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"
)

// sample is a valid object, written as a merge patch of its kind's entry in testdata/smallest.yaml.
//
// A value a|b puts its field to the test: the sample has a, and is edited to have b, and to have nothing there.
// So a must not be what an unset field means. Write a|!b if there is no second valid value.
type sample struct {
	Kind   string   `json:"kind"`
	Spec   document `json:"spec"`
	Status document `json:"status"`

	// Stage names where effects are looked for. Without one, or ProvenBy, every edit must be refused.
	Stage string `json:"stage"`
	// NewObjects compares new objects that have each value, for fields that count only when something is made.
	NewObjects bool `json:"newObjects"`
	// ProvenBy names a test, as "folder TestName", that plays the scenario in which the fields have their effect.
	ProvenBy string `json:"provenBy"`

	// Recorded has other values for fields that the controller writes. They must be refused or put back.
	Recorded document `json:"recorded"`
	// Never has values that no object may have, of fields that the kind has only because it shares a type.
	Never document `json:"never"`
}

// probe is one field under test.
type probe struct {
	field        string
	place        place
	other        any
	otherInvalid bool
}

// placeholders stand in for a stage's addresses where no controller runs.
var placeholders = strings.NewReplacer("$URL", "https://a.invalid", "$OTHER_URL", "https://b.invalid", "$TLS_URL", "https://a.invalid",
	"$PROXY_URL", "https://a.invalid", "$TOKEN_URL", "https://a.invalid", "$PRIVATE_URL", "https://a.invalid", "$OCI_URL", "oci://a.invalid", "$NAMESPACE", "a",
	"$PLAIN_URL", "http://a.invalid", "$MD5", strings.Repeat("0", 32), "$CA", certificates()[0], "$OTHER_CA", certificates()[1])

// loadSamples returns each kind's samples, the smallest first. A template gets those of the kind that it stamps,
// and its own are written like them.
func loadSamples(t *testing.T, kinds map[string]kind) map[string][]sample {
	t.Helper()
	samples := map[string][]sample{}
	for name, spec := range readYAML[map[string]document](t, "testdata/smallest.yaml") {
		samples[name] = []sample{{Kind: name, Spec: spec}}
	}
	var ofTemplates []sample
	for _, s := range readLists[sample](t, "samples") {
		if kinds[s.Kind].stamps() != "" {
			ofTemplates = append(ofTemplates, s)
			continue
		}
		if samples[s.Kind] == nil {
			t.Fatalf("testdata/smallest.yaml has no %s", s.Kind)
		}
		if s.Spec == nil {
			s.Spec = document{}
		}
		s.Spec, _ = merged(samples[s.Kind][0].Spec, s.Spec).(document)
		samples[s.Kind] = append(samples[s.Kind], s)
	}
	for name, k := range kinds {
		for i, s := range samples[k.stamps()] {
			samples[name] = append(samples[name], s.asTemplate(k, i == 0))
		}
		if samples[name] == nil {
			t.Fatalf("testdata/smallest.yaml has no %s", cmp.Or(k.stamps(), name))
		}
	}
	for _, s := range ofTemplates {
		k := kinds[s.Kind]
		s.Spec, _ = merged(samples[k.stamps()][0].Spec, s.Spec).(document)
		samples[k.Kind] = append(samples[k.Kind], s.asTemplate(k, false))
	}
	return samples
}

func (s sample) asTemplate(k kind, withMetadata bool) sample {
	template := node{props: k.root}.child("spec").child("template")
	wrap := func(spec document) document {
		return document{"template": document{"spec": known(template.child("spec"), spec)}}
	}
	never := document{}
	maps.Copy(never, s.Never)
	if _, recorded := s.Recorded["ownerID"]; recorded {
		never["ownerID"] = s.Recorded["ownerID"]
	}
	result := sample{Kind: k.Kind, Stage: stampStage, Spec: wrap(s.Spec), Never: wrap(never)}
	if withMetadata && template.child("metadata").props != nil {
		result.Spec = place{"template", "metadata"}.with(result.Spec, document{"labels": document{"a": "a|b"}, "annotations": document{"a": "a|b"}})
	}
	return result
}

// known returns what the schema has room for.
func known(n node, value any) any {
	fields, isObject := value.(document)
	if !isObject || n.Properties == nil {
		return value
	}
	kept := document{}
	for name, inner := range fields {
		if child := n.child(name); child.props != nil {
			kept[name] = known(child, inner)
		}
	}
	return kept
}

// resolve returns the sample's object and the fields that it puts to the test.
func (s sample) resolve(t *testing.T, k kind, addresses *strings.Replacer) (doc document, probes []probe) {
	t.Helper()
	doc = runtime.DeepCopyJSON(document{"spec": s.Spec})
	visit(node{props: k.root}, nil, document{"spec": s.Spec}, func(n node, at place, value any) {
		written, isText := value.(string)
		if !isText {
			return
		}
		first, second, probed := strings.Cut(written, "|")
		parse := func(written string) (value any) {
			if !probed || n.Type == "string" {
				return addresses.Replace(written)
			}
			must(t, yaml.Unmarshal([]byte(written), &value))
			return value
		}
		at.put(doc, parse(first))
		if probed {
			second, invalid := strings.CutPrefix(second, "!")
			probes = append(probes, probe{field: n.path, place: at, other: parse(second), otherInvalid: invalid})
		}
	})
	return doc, probes
}

// probesOf returns a probe for each value of a part of a spec.
func probesOf(k kind, spec document) (probes []probe) {
	visit(node{props: k.root}, nil, document{"spec": spec}, func(n node, at place, value any) {
		if len(n.children()) == 0 {
			probes = append(probes, probe{field: n.path, place: slices.Clone(at), other: value})
		}
	})
	return probes
}
