package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"time"
)

// side says whose providers run.
type side string

const (
	theFloor side = "floor"
	ours     side = "ours"
)

// run is one side at one size, in a management cluster of its own.
type run struct {
	size       size
	side       side
	countCalls bool
	profiles   string
	patience   time.Duration
}

func (r run) String() string { return fmt.Sprintf("%s-%s", r.size, r.side) }

// result is what a run measured between the apply and the last Machine's becoming available.
type result struct {
	run
	elapsed time.Duration
	// usage has the peaks of memory since each process started.
	usage  map[string]usage
	writes map[string]int
	// calls is nil unless they were counted.
	calls *calls
}

// measure may return a result with an error, if that came later. The logs of a failed run are kept.
func (r run) measure(ctx context.Context) (_ *result, err error) {
	dir, err := os.MkdirTemp("", "omnebula-bench-")
	if err != nil {
		return nil, err
	}
	defer func(interruptible context.Context) {
		if err == nil || interruptible.Err() != nil {
			err = errors.Join(err, os.RemoveAll(dir))
		} else {
			err = errors.Join(fmt.Errorf("%w (the logs are in %s)", err, filepath.Join(dir, "logs")), os.RemoveAll(filepath.Join(dir, "etcd")))
		}
	}(ctx)
	ctx, cancel := context.WithTimeout(ctx, r.patience)
	defer cancel()

	log.Printf("%s: starting", r)
	s := &stage{run: r, profilers: map[string]string{}}
	defer func() { err = errors.Join(err, s.stop()) }()
	if err := s.start(ctx, dir); err != nil {
		return nil, err
	}
	measured, err := s.time(ctx)
	if err == nil && r.countCalls {
		log.Printf("%s: counting calls", r)
		measured.calls, err = s.spentCalls(ctx)
	}
	return measured, err
}

func (s *stage) time(ctx context.Context) (*result, error) {
	writesBefore, writesErr := readWrites(ctx, s.cluster.RESTConfig())
	before, usageErr := readProcesses()
	if err := errors.Join(writesErr, usageErr); err != nil {
		return nil, err
	}
	stopProfiles := func() error { return nil }
	if s.profiles != "" {
		stopProfiles = startProfiles(ctx, filepath.Join(s.profiles, s.String()), s.profilers, s.cluster.RESTConfig())
	}

	began := time.Now()
	err := s.apply(ctx)
	if err == nil {
		err = s.awaitMachines(ctx, s.size.machines())
	}
	elapsed := time.Since(began)
	after, usageErr := readProcesses()
	writes, writesErr := readWrites(ctx, s.cluster.RESTConfig())
	if err := errors.Join(err, usageErr, writesErr, stopProfiles()); err != nil {
		return nil, err
	}
	used, err := usageBetween(before, after)
	if err != nil {
		return nil, err
	}
	log.Printf("%s: all Machines are available after %.1f s", s.run, elapsed.Seconds())
	return &result{run: s.run, elapsed: elapsed, usage: used, writes: since(writesBefore, writes)}, nil
}

// since returns the counts that have grown, and by how much.
func since[M ~map[string]int](before, after M) M {
	grown := M{}
	for key, count := range after {
		if count > before[key] {
			grown[key] = count - before[key]
		}
	}
	return grown
}
