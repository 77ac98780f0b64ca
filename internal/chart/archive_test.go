package chart

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/omnebula/omnebula/internal/chart/charttest"
)

func nested(depth int) string {
	return strings.Repeat(`{"a": `, depth) + "1" + strings.Repeat("}", depth)
}

func aliasBomb() string {
	text := "a0: &a0 [x, x]\n"
	for i := 1; i < 40; i++ {
		text += fmt.Sprintf("a%d: &a%d [*a%d, *a%[3]d]\n", i, i, i-1)
	}
	return text
}

func withFiles(count int, pattern, content string) charttest.Chart {
	chart := charttest.Chart{Name: "demo", Version: "1.0.0", Files: map[string]string{}}
	for i := range count {
		chart.Files[fmt.Sprintf(pattern, i)] = content
	}
	return chart
}

func TestOpen(t *testing.T) {
	t.Parallel()
	pack := func(c charttest.Chart) string { return string(c.Package(t)) }
	inArchives := demo
	for range maxSubchartDepth + 1 {
		inArchives = demo.With("charts/sub.tgz", pack(inArchives))
	}
	const tooDeep = "is nested deeper than the limit of 100 levels"
	for _, c := range []struct {
		why     string
		chart   charttest.Chart
		problem string
	}{
		{"values as published", demo.With("values.yaml", "\ufeff# c\r\na: &x 1\r\na: *x\r\n---\r\nb: 2\r\n"), ""},
		{"a subchart", demo.With("charts/sub.tgz", pack(demo)), ""},
		{"a file that Helm does not parse", demo.With("files/values.yaml", nested(500)), ""},
		{"a large file", demo.With("big", strings.Repeat("x", maxFileBytes+1)), "big is larger than the limit of 5 MiB"},
		{"large in sum", withFiles(17, "f%d", strings.Repeat("x", 4<<20)), "the unpacked chart is larger than the limit of 64 MiB"},
		{"large only across subcharts", withFiles(17, "charts/s%d.tgz", pack(demo.With("f", strings.Repeat("x", 4<<20)))), "the limit of 64 MiB"},
		{"many files", withFiles(maxFiles, "f%d", ""), "the limit of 10000 files"},
		{"archives in archives", inArchives, "subcharts are nested deeper than the limit of 8"},
		{"folders in folders", demo.With(strings.Repeat("charts/s/", 9)+"Chart.yaml", ""), "subcharts are nested deeper than the limit of 8"},
		{"large values", demo.With("values.yaml", strings.Repeat("#", maxValuesBytes+1)), "values.yaml is larger than the limit of 1 MiB"},
		{"deep values", demo.With("values.yaml", nested(101)), "values.yaml " + tooDeep},
		{"values too deep for the parser", demo.With("values.yaml", strings.Repeat("[", 500_000)), tooDeep},
		{"deep values under a roundabout name", demo.With("x/../values.yaml", nested(101)), tooDeep},
		{"a subchart's deep values", demo.With("charts/sub.tgz", "\ufeff"+pack(demo.With("values.yaml", nested(101)))), tooDeep},
		{"a deep schema", demo.With("values.schema.json", nested(101)), "values.schema.json " + tooDeep},
		{"aliases that multiply", demo.With("values.yaml", aliasBomb()), "expand to is larger than the limit of 4 MiB"},
		{"a path that leaves the chart", demo.With("../../x", ""), "parent directory"},
		{"a library", demo.With("Chart.yaml", "{apiVersion: v2, name: a, version: 1.0.0, type: library}"), "library chart"},
		{"a later format", demo.With("Chart.yaml", "{apiVersion: v3, name: a, version: 1.0.0}"), "v1 and v2 are supported"},
		{"a missing dependency", demo.With("Chart.yaml", "{apiVersion: v2, name: a, version: 1.0.0, dependencies: [{name: db}]}"), "without its dependency db"},
	} {
		t.Run(c.why, func(t *testing.T) {
			if _, err := Open(c.chart.Package(t)); c.problem == "" {
				NewWithT(t).Expect(err).NotTo(HaveOccurred())
			} else {
				NewWithT(t).Expect(err).To(And(BeAssignableToTypeOf(refusal{}), MatchError(ContainSubstring(c.problem))))
			}
		})
	}
	whole := demo.Package(t)
	for _, damaged := range [][]byte{nil, []byte("<html>"), whole[:len(whole)/2]} {
		NewWithT(t).Expect(Open(damaged)).Error().To(BeAssignableToTypeOf(refusal{}))
	}
}

func check(t *testing.T, c charttest.Chart, values string) (crds []string, err error) {
	g := NewWithT(t)
	archive, err := Open(c.Package(t))
	g.Expect(err).NotTo(HaveOccurred())
	merged, err := MergeValues(Layer{Data: []byte(values)})
	g.Expect(err).NotTo(HaveOccurred())
	files, err := archive.Check(merged.Tree)
	for _, file := range files {
		crds = append(crds, file.Name)
	}
	return crds, err
}

func TestCheckNamesPlacesAndNoValues(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	sub := charttest.ConfigMapChart("sub", "1.0.0").With("crds/sub.yaml", "").With("values.schema.json", `{"required": ["size"]}`)
	parent := demo.With("charts/sub.tgz", string(sub.Package(t))).With("values.yaml", "count: 1").
		With("Chart.yaml", "{apiVersion: v2, name: demo, version: 1.0.0, dependencies: [{name: sub, version: 1.0.0, condition: sub.enabled}]}").
		With("values.schema.json", `{"$schema": "http://json-schema.org/draft-07/schema#", "required": ["count"],
			"definitions": {"digits": {"pattern": "^[0-9]+$"}}, "properties": {"count": {"type": "integer"}, "pin": {"$ref": "#/definitions/digits"}}}`)

	g.Expect(check(t, parent, "sub: {enabled: false}")).To(BeEmpty())
	g.Expect(check(t, parent, "{count: 2000000, sub: {size: 1}}")).To(ConsistOf("crds/sub.yaml"))
	_, err := check(t, parent, "")
	g.Expect(err).To(MatchError("values.schema.json of sub: the values do not fit: . lacks size"))
	_, err = check(t, parent, "{count: many, pin: hunter2}")
	g.Expect(err).To(MatchError(`values.schema.json of demo: the values do not fit: .count has the type string and needs integer, .pin breaks the rule "pattern"`))
}

func TestASchemaReachesNeitherFilesNorTheNetwork(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	file := filepath.Join(t.TempDir(), "schema.json")
	g.Expect(os.WriteFile(file, []byte("{}"), 0o600)).To(Succeed())
	server := charttest.NewHTTP(t, charttest.Options{})
	for _, keyword := range []string{"$ref", "$schema"} {
		refersTo := func(address string) error {
			_, err := check(t, demo.With("values.schema.json", fmt.Sprintf(`{%q: %q}`, keyword, address)), "")
			return err
		}
		g.Expect(refersTo("file://"+file)).To(MatchError(ContainSubstring("no file is read for a chart")), keyword)
		g.Expect(refersTo(server.URL+"/schema.json")).To(Succeed(), keyword)
	}
	g.Expect(server.Requests()).To(BeZero())
}
