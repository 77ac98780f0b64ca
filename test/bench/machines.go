package main

import (
	"context"
	"fmt"
	"log"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/cache"
)

// machineWatch counts the Machines themselves: a MachineDeployment's status lags behind a large scale-up.
type machineWatch struct {
	stop context.CancelFunc

	mu                  sync.Mutex
	existing, available int
}

func watchMachines(ctx context.Context, config *rest.Config, scheme *runtime.Scheme) (*machineWatch, error) {
	informers, err := cache.New(config, cache.Options{Scheme: scheme, DefaultTransform: cache.TransformStripManagedFields()})
	if err != nil {
		return nil, err
	}
	informer, err := informers.GetInformer(ctx, &clusterv1.Machine{})
	if err != nil {
		return nil, err
	}
	w := &machineWatch{}
	_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
		AddFunc:    func(obj any) { w.replace(nil, obj) },
		UpdateFunc: w.replace,
		DeleteFunc: func(obj any) { w.replace(obj, nil) },
	})
	if err != nil {
		return nil, err
	}
	ctx, w.stop = context.WithCancel(ctx)
	go func() { _ = informers.Start(ctx) }() // It fails only if it is started twice.
	informers.WaitForCacheSync(ctx)
	return w, ctx.Err()
}

func (w *machineWatch) replace(before, after any) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.add(before, -1)
	w.add(after, 1)
}

func (w *machineWatch) add(obj any, sign int) {
	if missed, ok := obj.(toolscache.DeletedFinalStateUnknown); ok {
		obj = missed.Obj
	}
	if machine, ok := obj.(*clusterv1.Machine); ok {
		w.existing += sign
		if conditions.IsTrue(machine, clusterv1.MachineAvailableCondition) {
			w.available += sign
		}
	}
}

func (w *machineWatch) counts() (existing, available int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.existing, w.available
}

// awaitMachines returns when there are so many Machines, and all are available.
func (s *stage) awaitMachines(ctx context.Context, want int) error {
	look, tell := time.NewTicker(50*time.Millisecond), time.NewTicker(30*time.Second)
	defer look.Stop()
	defer tell.Stop()
	for {
		existing, available := s.machines.counts()
		if existing == want && available == want {
			return nil
		}
		select {
		case <-look.C:
		case <-tell.C:
			log.Printf("%s: %d Machines, %d available", s.run, existing, available)
		case err := <-s.cluster.Failed():
			return err
		case <-ctx.Done():
			return fmt.Errorf("%d Machines exist and %d are available, not %d: %w", existing, available, want, ctx.Err())
		}
	}
}
