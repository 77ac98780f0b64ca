package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

const mebibyte = 1 << 20

var small, large = size{1, 100}, size{1, 1000}

// target is a figure and the most that it may be.
type target struct {
	name         string
	value, limit float64
	unit, detail string
}

func (t target) verdict() string {
	if t.value <= t.limit {
		return "pass"
	}
	return "MISS"
}

type results []result

func (all results) find(size size, side side) *result {
	if i := slices.IndexFunc(all, func(r result) bool { return r.size == size && r.side == side }); i >= 0 {
		return &all[i]
	}
	return nil
}

// targets returns those that the runs can judge.
func (all results) targets() (targets []target) {
	for _, r := range all {
		if floor := all.find(r.size, theFloor); r.side == ours && floor != nil {
			seconds, floorSeconds := r.elapsed.Seconds(), floor.elapsed.Seconds()
			targets = append(targets, target{
				fmt.Sprintf("Apply until all Machines are Available, %s", r.size), seconds / floorSeconds, 1.25,
				" x the floor", fmt.Sprintf("%.1f s against %.1f s", seconds, floorSeconds),
			})
		}
	}
	few, many := all.find(small, ours), all.find(large, ours)
	if few != nil && many != nil {
		targets = append(targets, target{
			fmt.Sprintf("Our CPU time, %s against %s Machines", large, small), many.providerSeconds() / few.providerSeconds(), 11,
			" x", fmt.Sprintf("%.1f s against %.1f s", many.providerSeconds(), few.providerSeconds()),
		})
	}
	for _, r := range all {
		if r.calls != nil {
			targets = append(targets, r.calls.targets(r.size)...)
		}
	}
	if many != nil {
		for _, name := range many.providers() {
			targets = append(targets, target{
				fmt.Sprintf("Peak memory of the %s, %s", name, large), float64(many.usage[name].peakBytes) / mebibyte, 150,
				" MiB", fmt.Sprintf("%d MiB are pages of the program's file", many.usage[name].fileBytes/mebibyte),
			})
		}
	}
	return targets
}

func (c calls) targets(size size) []target {
	count := func(name string, byMethod map[string]int, over, limit int) target {
		var total int
		var details []string
		for _, method := range slices.Sorted(maps.Keys(byMethod)) {
			total += byMethod[method]
			details = append(details, fmt.Sprintf("%s %d", method, byMethod[method]))
		}
		return target{name, float64(total) / float64(over), float64(limit), "", strings.Join(details, ", ")}
	}
	return []target{
		count("OpenNebula calls to create a worker", c.add.forWorker(), 1, 2),
		count("OpenNebula calls to delete a worker", c.remove.forWorker(), 1, 2),
		count("OpenNebula calls per idle minute and connection", c.idle.openNebula, size.clusters, 6),
		count("Omni calls in an idle minute", c.idle.omni, 1, 0),
		count(fmt.Sprintf("Omni calls to add one machine to %d", size.each), c.add.omni, 1, 8),
	}
}

func (r result) providers() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(r.usage)), func(name string) bool { return !strings.HasSuffix(name, providerSuffix) })
}

func (r result) providerSeconds() (seconds float64) {
	for _, name := range r.providers() {
		seconds += r.usage[name].cpu.Seconds()
	}
	return seconds
}
