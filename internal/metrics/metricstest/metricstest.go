// Package metricstest reads this process's metrics, for tests.
package metricstest

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/metrics"
)

// Series returns the values of the series that contain all parts, keyed as `name{a="x",b="y"}`. Of a histogram it
// has the series name_count and name_sum.
func Series(t testing.TB, parts ...string) map[string]float64 {
	t.Helper()
	families, err := metrics.Registry.Gather()
	if err != nil {
		t.Fatalf("gathering metrics: %v", err)
	}
	series := map[string]float64{}
	for _, family := range families {
		for _, metric := range family.GetMetric() {
			var labels []string
			for _, label := range metric.GetLabel() {
				labels = append(labels, fmt.Sprintf("%s=%q", label.GetName(), label.GetValue()))
			}
			values := map[string]float64{"": metric.GetCounter().GetValue() + metric.GetGauge().GetValue()}
			if histogram := metric.GetHistogram(); histogram != nil {
				values = map[string]float64{"_count": float64(histogram.GetSampleCount()), "_sum": histogram.GetSampleSum()}
			}
			for suffix, value := range values {
				key := family.GetName() + suffix + "{" + strings.Join(labels, ",") + "}"
				if !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(key, part) }) {
					series[key] = value
				}
			}
		}
	}
	return series
}

// Sum adds up the series that contain all parts.
func Sum(t testing.TB, parts ...string) (sum float64) {
	t.Helper()
	for _, value := range Series(t, parts...) {
		sum += value
	}
	return sum
}
