package serviceplan_test

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/omnebula/omnebula/internal/serviceplan"
)

var fragments = append([]string{" ", "\t", "\r\n", "\x00", "\u2028", "é", "'", `\`, ": ", "- ", "}}", "{{", "]", ",", "&a ", "!!int ", "<<", "|", "%s", "$1", "1e3", "~"}, awkward...)

// generator writes a random template, and beside it what that must render to.
type generator struct {
	*rand.Rand
	text   string
	number int64
}

func (g *generator) value(indent string, depth int) (written string, want any) {
	if depth > 0 && g.IntN(3) > 0 {
		isList, object, list := g.IntN(2) == 0, map[string]any{}, []any{}
		for i := range 1 + g.IntN(3) {
			inner, value := g.value(indent+"  ", depth-1)
			start := fmt.Sprintf("k%d:", i)
			if object[start[:2]], list = value, append(list, value); isList {
				start = "-"
			}
			written += "\n" + indent + start + " " + inner
		}
		if isList {
			return written, list
		}
		return written, object
	}
	number := strconv.FormatInt(g.number, 10)
	scalars := []struct {
		written string
		want    any
	}{
		{"{{ $var.a }}", g.text},
		{`"{{$var.a}}"`, g.text},
		{"'x {{ $var.a }}' # {{ $var.a }}", "x " + g.text},
		{"{{ $var.a }}{{ $var.num }}{{ $var.a }}", g.text + number + g.text},
		{"|-\n" + indent + "a\n" + indent + "b: {{ $var.a }}", "a\nb: " + g.text},
		{">\n" + indent + "{{ $var.num }}\n" + indent + "{{ $var.a }}", number + " " + g.text + "\n"},
		{"{a: {{ $var.a }}, b: [{{ $var.num }}]}", map[string]any{"a": g.text, "b": []any{g.number}}},
		{"{{ $var.num }}", g.number},
		{"'{{ $var.num }}'", number},
		{"fixed", "fixed"},
	}
	chosen := scalars[g.IntN(len(scalars))]
	return chosen.written, chosen.want
}

func TestAnyValueLandsOnlyWhereTheAuthorPutIt(t *testing.T) {
	for seed := range uint64(500) {
		g := generator{Rand: rand.New(rand.NewPCG(seed, 0))}
		g.number = g.Int64() - g.Int64()
		var value strings.Builder
		for range g.IntN(6) {
			value.WriteString(fragments[g.IntN(len(fragments))])
		}
		g.text = value.String()
		written, want := g.value("  ", 4)

		plan := draft{parameters: text + ", {key: num, type: Integer}", template: head + "spec: " + written + "\n"}.compile(t)
		given := serviceplan.Order{Values: map[string]apiextensionsv1.JSON{"a": {Raw: []byte(toJSON(t, g.text))}, "num": {Raw: []byte(toJSON(t, g.number))}}}
		for range 2 {
			objects := render(t, plan, given).Services[0].Objects()
			NewWithT(t).Expect(objects).To(HaveExactElements(HaveField("Object", Equal(map[string]any{
				"apiVersion": "example.com/v1", "kind": "Database", "metadata": map[string]any{"name": "db", "namespace": site.Namespace}, "spec": want,
			}))), "seed %d", seed)
			// What a caller does to the result must not reach the plan.
			objects[0].SetName("changed")
		}
	}
}
