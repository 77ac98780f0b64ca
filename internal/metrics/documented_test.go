package metrics

import (
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
)

var (
	ourName   = regexp.MustCompile(`omnebula_[a-z_]+`)
	suffix    = regexp.MustCompile(`_(bucket|count|sum)$`)
	metricRow = regexp.MustCompile("(?m)^\\| `(omnebula_[a-z_]+)` \\| (\\w+) \\|")
	alertName = regexp.MustCompile(`\bOmnebula[A-Z]\w+`)
)

func read(t *testing.T, path string) string {
	text, err := os.ReadFile("../../" + path)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return string(text)
}

// served returns the type of each of our metrics, after giving each a series.
func served(t *testing.T) map[string]string {
	c := OpenConnection("Kind", "team", "documented")
	defer c.Close()
	c.Call(t.Context(), "smd", "GET")(OK)
	c.SetHealth(func() Health { return Health{Known: true, CredentialExpiry: time.Now()} })
	defer trackers.add(newTracker("Documented"))()

	families, err := metrics.Registry.Gather()
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	types := map[string]string{}
	for _, family := range families {
		if strings.HasPrefix(family.GetName(), "omnebula_") {
			types[family.GetName()] = strings.ToLower(family.GetType().String())
		}
	}
	return types
}

func TestThePageAndTheAlertsNameExactlyTheMetricsThatAreServed(t *testing.T) {
	g, types := NewWithT(t), served(t)
	page, alerts := read(t, "docs/monitoring.md"), read(t, "examples/monitoring/alerts.yaml")

	rows := map[string]string{}
	for _, row := range metricRow.FindAllStringSubmatch(page, -1) {
		rows[row[1]] = row[2]
	}
	g.Expect(rows).To(And(Not(BeEmpty()), Equal(types)))
	for _, name := range ourName.FindAllString(page+alerts, -1) {
		if histogram := suffix.ReplaceAllString(name, ""); types[histogram] == "histogram" {
			name = histogram
		}
		g.Expect(name).To(BeElementOf(slices.Collect(maps.Keys(types))))
	}

	named := func(text string) []string {
		return slices.Compact(slices.Sorted(slices.Values(alertName.FindAllString(text, -1))))
	}
	g.Expect(named(page)).To(Equal(named(alerts)))
	g.Expect(named(read(t, "examples/monitoring/alerts_test.yaml"))).To(Equal(named(alerts)))
}
