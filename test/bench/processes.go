package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	// tick is the unit of the times in /proc, on every architecture that Go supports.
	tick = 10 * time.Millisecond

	selfName       = "etcd and simulators"
	providerSuffix = " provider"
)

type usage struct {
	cpu time.Duration
	// peakBytes is the largest resident set, the program's own pages included.
	peakBytes int64
	// fileBytes is how much of the present resident set is the program's file, which the providers share.
	fileBytes int64
}

type process struct {
	name string
	usage
}

// readProcesses returns this process and its children, by their IDs.
func readProcesses() (map[int]process, error) {
	entries, err := os.ReadDir("/proc")
	if err != nil {
		return nil, err
	}
	processes, self := map[int]process{}, os.Getpid()
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		read := func(file string) string {
			content, _ := os.ReadFile(filepath.Join("/proc", entry.Name(), file)) // The process may have ended.
			return string(content)
		}
		parent, cpu := parseStat(read("stat"))
		if pid != self && parent != self {
			continue
		}
		p := process{name: selfName, usage: usage{cpu: cpu}}
		if pid != self {
			status := read("status")
			p.name, p.peakBytes, p.fileBytes = nameOf(strings.Split(read("cmdline"), "\x00")), parseBytes(status, "VmHWM"), parseBytes(status, "RssFile")
		}
		processes[pid] = p
	}
	return processes, nil
}

func parseStat(stat string) (parent int, cpu time.Duration) {
	// The program's name comes before these fields, and may hold any character.
	fields := strings.Fields(stat[strings.LastIndex(stat, ")")+1:])
	if len(fields) < 13 {
		return 0, 0
	}
	number := func(i int) int {
		n, _ := strconv.Atoi(fields[i])
		return n
	}
	return number(1), time.Duration(number(11)+number(12)) * tick
}

func parseBytes(status, field string) (bytes int64) {
	_, rest, _ := strings.Cut(status, "\n"+field+":")
	_, _ = fmt.Sscan(rest, &bytes) // A process that has ended has none.
	return bytes << 10
}

func nameOf(args []string) string {
	for _, arg := range args {
		if provider, ok := strings.CutPrefix(arg, "--provider="); ok {
			return provider + providerSuffix
		}
	}
	if name := filepath.Base(args[0]); name != "kube-apiserver" || slices.Contains(args, "--etcd-prefix=/registry") {
		return name
	}
	return "workload API servers"
}

// usageBetween adds up processes of one name. It fails if one has ended, since its figures are then lost.
func usageBetween(before, after map[int]process) (map[string]usage, error) {
	for pid, p := range before {
		if _, running := after[pid]; !running {
			return nil, fmt.Errorf("%s ended during the run", p.name)
		}
	}
	used := map[string]usage{}
	for pid, p := range after {
		sum := used[p.name]
		used[p.name] = usage{cpu: sum.cpu + p.cpu - before[pid].cpu, peakBytes: sum.peakBytes + p.peakBytes, fileBytes: sum.fileBytes + p.fileBytes}
	}
	return used, nil
}
