package kubeconfigexport

import (
	"context"
	"errors"

	"golang.org/x/sync/errgroup"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// mostLate is more runnables than a pool has.
const mostLate = 8

// lateManager runs what is added after the manager has started. The manager's own Add can deadlock with its shutdown.
type lateManager struct {
	ctrl.Manager
	added chan manager.Runnable
}

func newLateManager(mgr ctrl.Manager) (lateManager, error) {
	late := lateManager{Manager: mgr, added: make(chan manager.Runnable, mostLate)}
	return late, mgr.Add(manager.RunnableFunc(late.run))
}

// Add never waits. What comes after the shutdown is not run.
func (m lateManager) Add(runnable manager.Runnable) error {
	select {
	case m.added <- runnable:
		return nil
	default:
		return errors.New("the manager takes no more controllers")
	}
}

func (m lateManager) run(ctx context.Context) error {
	running, ctx := errgroup.WithContext(ctx)
	for {
		select {
		case runnable := <-m.added:
			running.Go(func() error { return runnable.Start(ctx) })
		case <-ctx.Done():
			return running.Wait()
		}
	}
}
