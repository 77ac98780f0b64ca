package main

import (
	"fmt"
	"strconv"
	"strings"
)

// maxMachines leaves one address of the simulator's network for the worker whose calls are counted.
const maxMachines = 3999

// size is a number of clusters, each with one control-plane Machine and workers for the rest.
type size struct{ clusters, each int }

func parseSize(text string) (size, error) {
	clusters, each, several := strings.Cut(text, "x")
	if !several {
		clusters, each = "1", text
	}
	var s size
	s.clusters, _ = strconv.Atoi(clusters) // A bad number is out of range below.
	s.each, _ = strconv.Atoi(each)
	if s.clusters < 1 || s.each < 1 || s.each > maxMachines/s.clusters {
		return s, fmt.Errorf("size %q must look like 100 or 20x10, with 1 to %d Machines in all", text, maxMachines)
	}
	return s, nil
}

func (s size) machines() int { return s.clusters * s.each }

func (s size) String() string {
	if s.clusters == 1 {
		return strconv.Itoa(s.each)
	}
	return fmt.Sprintf("%dx%d", s.clusters, s.each)
}

func clusterName(index int) string { return fmt.Sprintf("c%d", index) }
