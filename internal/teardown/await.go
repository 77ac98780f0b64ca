package teardown

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/omnebula/omnebula/internal/kube"
	"github.com/omnebula/omnebula/internal/remains"
)

const pollInterval = 500 * time.Millisecond

var errMadeAgain = errors.New("a Cluster of that name exists and is not being deleted: something has applied it again")

// AwaitGone returns once a deleted Cluster has gone, and with it every object that cleans up after it.
// It outlasts a management cluster that does not answer for a while.
func AwaitGone(ctx context.Context, target kube.Target, cluster types.NamespacedName, waiting func(string)) error {
	w := watch{target: target, key: cluster}
	awaited := "the Cluster to go"
	err := wait.PollUntilContextCancel(ctx, pollInterval, true, func(ctx context.Context) (bool, error) {
		now, err := w.awaited(ctx)
		switch {
		case errors.Is(err, errMadeAgain), ctx.Err() != nil:
			return false, err
		case err != nil:
			// A seed that has started again may have another port.
			now, w = "the management cluster to answer ("+err.Error()+")", watch{target: target, key: cluster}
		case now == "":
			return true, nil
		}
		if now != awaited {
			awaited = now
			waiting(now)
		}
		return false, nil
	})
	if err != nil && ctx.Err() != nil {
		return fmt.Errorf("%w while waiting for %s", context.Cause(ctx), awaited)
	}
	return err
}

type watch struct {
	target  kube.Target
	key     types.NamespacedName
	manager *manager
	finder  *remains.Finder
}

// awaited returns "" if nothing is left.
func (w *watch) awaited(ctx context.Context) (_ string, err error) {
	if w.manager == nil {
		if w.manager, err = connect(w.target); err != nil {
			return "", err
		}
	}
	cluster, err := w.manager.cluster(ctx, w.key)
	switch {
	case err != nil:
		return "", err
	case cluster == nil:
		left, err := w.leftover(ctx)
		if apierrors.IsForbidden(err) {
			// A tenant cannot see what outlives the Cluster. The controllers finish without anyone watching.
			return "", nil
		}
		return left, err
	case cluster.DeletionTimestamp.IsZero():
		return "", errMadeAgain
	}
	s, err := w.manager.parts(ctx, cluster)
	return s.awaited(), err
}

func (w *watch) leftover(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, 4*callLimit)
	defer cancel()
	if w.finder == nil {
		config, err := w.target.RESTConfig()
		if err != nil {
			return "", err
		}
		if w.finder, err = remains.NewFinder(ctx, config); err != nil {
			return "", err
		}
	}
	objects, err := w.finder.In(ctx, w.key.Namespace)
	for _, object := range objects {
		if object.Cluster == w.key.Name {
			return object.Kind + " " + object.Name + " to go", nil
		}
	}
	return "", err
}
