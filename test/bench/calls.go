package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/omnebula/omnebula/internal/sandbox/omni"
	"github.com/omnebula/omnebula/internal/sandbox/opennebula/tap"
)

const (
	pollMethod = "one.vmpool.info"
	// quiet is how long nothing but the poll must be called for a step to count as over.
	quiet = 5 * time.Second
)

// spent is the calls of one step.
type spent struct {
	openNebula tap.Counts
	omni       omni.Calls
}

// calls are those of an idle minute, and of adding and then removing one worker.
type calls struct{ idle, add, remove spent }

// forWorker leaves out what all workers share: the poll, the timed list of networks, and the cluster's record.
func (s spent) forWorker() tap.Counts {
	own := maps.Clone(s.openNebula)
	for _, method := range []string{pollMethod, "one.vnpool.info", "one.documentpool.info", "one.document.update"} {
		delete(own, method)
	}
	return own
}

func (s *stage) spentCalls(ctx context.Context) (*calls, error) {
	var c calls
	var err error
	step := func(into *spent, do func() error) {
		if err == nil {
			before := s.backEnds.spent()
			err = do()
			after := s.backEnds.spent()
			*into = spent{since(before.openNebula, after.openNebula), since(before.omni, after.omni)}
		}
	}
	err = s.awaitQuiet(ctx)
	step(&c.idle, func() error { return sleep(ctx, time.Minute) })
	step(&c.add, func() error { return s.scaleBy(ctx, 1) })
	step(&c.remove, func() error { return s.scaleBy(ctx, 0) })
	if err != nil {
		return nil, fmt.Errorf("counting calls: %w", err)
	}
	return &c, nil
}

func (b *backEnds) spent() spent { return spent{b.tap.Counts(), b.omni.Calls()} }

// scaleBy gives the first cluster so many workers more than its size says.
func (s *stage) scaleBy(ctx context.Context, extra int) error {
	deployment := &clusterv1.MachineDeployment{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: clusterName(0) + "-md-0"}}
	patch := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"spec": {"replicas": %d}}`, s.size.each-1+extra))
	if err := s.client.Patch(ctx, deployment, patch); err != nil {
		return err
	}
	return errors.Join(s.awaitMachines(ctx, s.size.machines()+extra), s.awaitQuiet(ctx))
}

func (s *stage) awaitQuiet(ctx context.Context) error {
	for last := -1; ; {
		now := s.backEnds.spent()
		total := now.omni.Total() + now.openNebula.Total() - now.openNebula[pollMethod]
		if total == last {
			return nil
		}
		last = total
		if err := sleep(ctx, quiet); err != nil {
			return err
		}
	}
}

func sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(duration):
		return nil
	}
}
