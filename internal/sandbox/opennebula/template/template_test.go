package template

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestParse(t *testing.T) {
	for source, want := range map[string]Template{
		"":                           nil,
		"a = 1 # why\nB=\"2\"\nB=\n": {{Name: "A", Value: "1"}, {Name: "B", Value: "2"}, {Name: "B"}},
		"NIC = [\n a=1 ,\n A=2, b=\"x,]\" ] V=[]": {{Name: "NIC", Vector: Vector{"A": "1", "B": "x,]"}}, {Name: "V", Vector: Vector{}}},
		"<r><a> 1 </a><E/><V><k>2</k></V></r>":    {{Name: "A", Value: "1"}, {Name: "V", Vector: Vector{"k": "2"}}},
		// A carriage return after the closing quote makes the quotes part of the value, on the server too.
		"A=1\r\nB=\"2\"\r\n": {{Name: "A", Value: "1"}, {Name: "B", Value: `"2"`}},
	} {
		got, err := Parse(source)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("Parse(%q): %v\n%s", source, err, diff)
		}
	}
}

func TestMergeReplacesWholeAttributes(t *testing.T) {
	base := Template{{Name: "NIC", Vector: Vector{"A": "1"}}, {Name: "CPU", Value: "1"}, {Name: "NIC", Vector: Vector{"A": "2"}}}
	base.Merge(Template{{Name: "NIC", Vector: Vector{"B": "3"}}})
	if diff := cmp.Diff(Template{{Name: "CPU", Value: "1"}, {Name: "NIC", Vector: Vector{"B": "3"}}}, base); diff != "" {
		t.Error(diff)
	}
}

func TestExpandPassesReferencesInUpperCase(t *testing.T) {
	got, err := Vector{"A": `$name-$nic[ip, network="a b"]!`}.Expand(func(r Reference) string {
		return strings.Join([]string{r.Name, r.Key, r.WhereKey, r.WhereValue}, "/")
	})
	if want := "NAME///-NIC/IP/NETWORK/a b!"; err != nil || got["A"] != want {
		t.Errorf("got %q, %v; want %q", got["A"], err, want)
	}
}

func randomText(random *rand.Rand) string {
	pieces := []string{`"`, `\`, "$", "[", "]", ",", "=", "#", " ", "\n", "\t", "<", "&", "é", "A", "b1"}
	var b strings.Builder
	for range random.IntN(12) {
		b.WriteString(pieces[random.IntN(len(pieces))])
	}
	return b.String()
}

func TestValuesSurviveBothForms(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		value := "x" + randomText(random) + "x"
		want := Template{{Name: "A", Value: value}, {Name: "V", Vector: Vector{"K": value}}}
		quoted := `"` + strings.ReplaceAll(value, `"`, `\"`) + `"`
		for _, source := range []string{"A=" + quoted + "\nV=[K=" + quoted + "]", "<T>" + want.XML() + "</T>"} {
			if got, err := Parse(source); err != nil || !cmp.Equal(want, got) {
				t.Fatalf("Parse(%q) = %v, %v", source, got, err)
			}
		}
	}
}

func TestNoiseIsParsedOrRefusedInTheServersWords(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 2000 {
		noise := randomText(random)
		if _, err := Parse("A=" + noise); err != nil && !strings.HasPrefix(err.Error(), "Parse error") {
			t.Fatalf("Parse(%q): %v", noise, err)
		}
		got, err := Vector{"A": noise, "Z": "1"}.Expand(func(Reference) string { return "" })
		if !strings.Contains(noise, "$") && (err != nil || got["A"] != noise) {
			t.Fatalf("Expand(%q) = %v, %v", noise, got, err)
		}
	}
}
