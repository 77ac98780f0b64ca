package main

import (
	"fmt"
	"io"
	"maps"
	"math"
	"runtime"
	"slices"
	"strings"
	"text/tabwriter"
)

func (all results) print(to io.Writer) error {
	if len(all) == 0 {
		return nil
	}
	var text strings.Builder
	row := func(cells ...string) { text.WriteString(strings.Join(cells, "\t") + "\n") }
	// line leaves a run's cell empty if it has no such figure.
	line := func(name, format string, figure func(result) float64) {
		cells := []string{name}
		for _, r := range all {
			cells = append(cells, "")
			if value := figure(r); value != 0 {
				cells[len(cells)-1] = fmt.Sprintf(format, value)
			}
		}
		row(cells...)
	}
	heading := func(title string) {
		cells := []string{title}
		for _, r := range all {
			cells = append(cells, r.String())
		}
		row()
		row(cells...)
	}
	processes, resources := map[string]bool{}, map[string]bool{}
	for _, r := range all {
		for name := range r.usage {
			processes[name] = true
		}
		for name, count := range r.writes {
			resources[name] = resources[name] || 2*count >= r.size.machines()
		}
	}

	heading(fmt.Sprintf("SECONDS ON %d CORES", runtime.NumCPU()))
	line("apply until available", "%.1f", func(r result) float64 { return r.elapsed.Seconds() })
	for _, name := range slices.Sorted(maps.Keys(processes)) {
		line("CPU of "+name, "%.1f", func(r result) float64 { return r.usage[name].cpu.Seconds() })
	}
	heading("PEAK MEMORY, MiB")
	for _, name := range slices.Sorted(maps.Keys(processes)) {
		if name != selfName { // It outlives a run, and so does its peak.
			line(name, "%.0f", func(r result) float64 { return float64(r.usage[name].peakBytes) / mebibyte })
		}
	}
	heading("WRITES PER MACHINE, BY ANYONE")
	for _, name := range slices.Sorted(maps.Keys(resources)) {
		if resources[name] {
			line(name, "%.1f", func(r result) float64 { return float64(r.writes[name]) / float64(r.size.machines()) })
		}
	}
	if targets := all.targets(); len(targets) > 0 {
		row()
		row("TARGET", "MEASURED", "AT MOST", "", "")
		for _, t := range targets {
			row(t.name, fmt.Sprintf("%g%s", math.Ceil(t.value*100)/100, t.unit), fmt.Sprint(t.limit), t.verdict(), t.detail)
		}
	}

	table := tabwriter.NewWriter(to, 0, 0, 2, ' ', 0)
	if _, err := io.WriteString(table, text.String()); err != nil {
		return err
	}
	return table.Flush()
}
