package expr_test

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/omnebula/omnebula/internal/serviceplan/expr"
)

// valid maps expressions to the form in which they are printed, if that is another.
var valid = map[string]string{
	`$var.size`:                           ``,
	` $secret.license-key	`:               `$secret.license-key`,
	`$sys.deploymentCell.subnets[*].id`:   ``,
	`$sys.a[12].b`:                        ``,
	`$var["a b"]['c']`:                    `$var["a b"].c`,
	`$var._crd.metadata.labels["a.io/b"]`: ``,
	`$var._crd.status.conditions[?( @.type == 'Ready' )].status`: `$var._crd.status.conditions[?(@.type=="Ready")].status`,
	`$var.a[?(@.b.c==3)]`: ``,
	`$func.uuidv4()`:      ``,
	`$func.random(string,16 , $sys.deterministicSeedValue)`:  `$func.random("string", 16, $sys.deterministicSeedValue)`,
	`$func.f($func.g(-1.50, 2.0, true), 'a"}}\'', "C:\dir")`: `$func.f($func.g(-1.5, 2, true), "a\"}}'", "C:\\dir")`,
}

var refused = map[string]string{
	``:                          "expected a value",
	`$vars.a`:                   "$vars is not $var",
	`$var`:                      "a dot and a name",
	`$var.`:                     "a name after the dot",
	`$var.a | quote`:            `expected the end of the expression, found "| quote"`,
	`$var.a[-1]`:                "expected an index",
	`$var.a[1`:                  "expected ]",
	`$var.a[?(@.b!="c")]`:       "expected ==",
	`$var.a[?(@.b[*]==1)]`:      "expected an index",
	`$func.f`:                   "name and (",
	`$func.f(1 2)`:              "a comma or )",
	`$func.f(1,)`:               "expected a value",
	`$func.f("a)`:               "is not closed",
	`$func.f(9007199254740993)`: "too large",
	strings.Repeat("$func.f(", 9) + strings.Repeat(")", 9): "nested more than 8 levels",
	"$var." + strings.Repeat("a", 1024):                    "longer than 1024 bytes",
}

func TestParse(t *testing.T) {
	g := NewWithT(t)
	for source, printed := range valid {
		if printed == "" {
			printed = source
		}
		e, err := expr.Parse(source)
		g.Expect(err).NotTo(HaveOccurred(), source)
		g.Expect(e.String()).To(Equal(printed))
	}
	for source, cause := range refused {
		_, err := expr.Parse(source)
		g.Expect(err).To(MatchError(ContainSubstring(cause)), source)
	}
}

func TestParseText(t *testing.T) {
	for source, want := range map[string]string{
		`plain`:                      `"plain"`,
		`$sys.id`:                    `$sys.id`,
		`a-{{$sys.id}}{{ $var.b }}}`: `"a-" $sys.id $var.b "}"`,
		`costs $5, not $sys.id`:      `"costs $5, not $sys.id"`,
		`{{ .Release.Name }}`:        `"{{ .Release.Name }}"`,
		`{{ "{{" }} $value }}`:       `"{{" " $value }}"`,
		`{{ $func.string("}}") }}`:   `$func.string("}}")`,
		`$sys.id/path`:               `put it between {{ and }}`,
		`{{ $value }}`:               `if the braces are meant as text`,
		`{{- $var.a }}`:              `expected a value`,
		"{{ $var.a\n}}":              `the line has no }}`,
		"{{ $var." + strings.Repeat("a", 2000) + " }}": `longer than 1024 bytes`,
	} {
		text, err := expr.ParseText(source)
		var parts []string
		for _, part := range text {
			parts = append(parts, part.String())
		}
		if got := strings.Join(parts, " "); err == nil && got != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: got %s and %v, want %s", source, got, err, want)
		}
	}
}

func TestPath(t *testing.T) {
	var root any
	NewWithT(t).Expect(json.Unmarshal([]byte(`{"n": 1e21, "none": [], "l": [{"t": "a", "v": 1}, {"t": "b", "v": 2}, {"t": "b", "v": 3, "w": "<"}]}`), &root)).To(Succeed())
	for path, want := range map[string]string{
		`.n`:                `1000000000000000000000`,
		`.l[2]`:             `{"t":"b","v":3,"w":"<"}`,
		`.l[*].t`:           `a,b,b`,
		`.none[*].t`:        ``,
		`.l[?(@.t=="a")].v`: `1`,
		`.l[?(@.t=="b")].v`: `2,3`,
		`.l[?(@.v==2)].t`:   `b`,
		`.x`:                `miss at "" among l n none`,
		`.l[3]`:             `miss at ".l" among `,
		`.l[*].w`:           `miss at ".l[*]" among t v`,
		`.l[?(@.t=="c")]`:   `miss at ".l" among a b`,
		`.n.x`:              `miss at ".n" among `,
	} {
		e, err := expr.Parse("$var" + path)
		NewWithT(t).Expect(err).NotTo(HaveOccurred())
		value, miss := e.(*expr.Reference).Path.Get(root)
		got := expr.Format(value)
		if miss != nil {
			got = `miss at "` + miss.Found.String() + `" among ` + strings.Join(miss.Choices(), " ")
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", path, got, want)
		}
	}
}

// FuzzParse checks that splitting loses nothing, and that whatever parses prints to something that parses the same.
func FuzzParse(f *testing.F) {
	for _, seeds := range []map[string]string{valid, refused} {
		for source := range seeds {
			f.Add(source)
			f.Add("a {{ " + source + " }}\n{{" + source + "}}")
		}
	}
	f.Fuzz(func(t *testing.T, source string) {
		var parsed []expr.Expr
		if e, err := expr.Parse(source); err == nil {
			parsed = append(parsed, e)
		}
		var joined strings.Builder
		for span := range expr.Split(source) {
			if span.Source == "" || !span.Plain() && strings.Contains(span.Source, "\n") {
				t.Fatalf("the span %q is empty or has a line end", span.Source)
			}
			if joined.WriteString(span.Source); span.Expr != nil {
				parsed = append(parsed, span.Expr)
			}
		}
		if joined.String() != source {
			t.Fatalf("the spans add up to %q", joined.String())
		}
		for _, e := range parsed {
			again, err := expr.Parse(e.String())
			if len(e.String()) <= 1024 && (err != nil || !reflect.DeepEqual(again, e)) {
				t.Fatalf("%s is read as %v, %v", e, again, err)
			}
			if r, ok := e.(*expr.Reference); ok && r.Path[0].Kind != expr.Key {
				t.Fatalf("%s does not begin with a key", e)
			}
		}
	})
}
