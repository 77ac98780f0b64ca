package lifecycle

import (
	"context"
	"math"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/omnebula/omnebula/internal/clusterstate"
)

const (
	// quietPeriod is the least time between two signals.
	quietPeriod = 250 * time.Millisecond
	// resyncPeriod is the most. Some states change with time alone, and a dead connection may look like a quiet one.
	resyncPeriod = 30 * time.Second
	// watchLifetime replaces a watch whose connection has died unnoticed, and has the caller's rights checked again.
	watchLifetime = 5 * time.Minute
)

var watchBackoff = wait.Backoff{Duration: 250 * time.Millisecond, Factor: 2, Jitter: 0.5, Steps: math.MaxInt32, Cap: 5 * time.Second}

// Changes signals at once, and then whenever List or Show may have another answer. An empty namespace or name stands
// for all. A signal means "look again", so errors are for that look to find. The channel is closed when ctx ends.
func (s *Service) Changes(ctx context.Context, namespace, name string) <-chan struct{} {
	var kinds []watched
	for _, list := range clusterstate.Watched() {
		options := []client.ListOption{client.InNamespace(namespace)}
		if _, isCluster := list.(*clusterv1.ClusterList); isCluster && name != "" {
			options = append(options, client.MatchingFields{"metadata.name": name})
		} else if name != "" {
			options = append(options, client.MatchingLabels{clusterv1.ClusterNameLabel: name})
		}
		kinds = append(kinds, watched{list: list, options: options})
	}
	return s.changes(ctx, kinds...)
}

type watched struct {
	list    client.ObjectList
	options []client.ListOption
}

// changes is Changes for any kinds. While the first cannot be watched, the signals come as a poll.
func (s *Service) changes(ctx context.Context, kinds ...watched) <-chan struct{} {
	pending, signals := make(chan struct{}, 1), make(chan struct{})
	changed := func() {
		select {
		case pending <- struct{}{}:
		default:
		}
	}
	for i, kind := range kinds {
		go s.keepWatching(ctx, kind, i == 0, changed)
	}
	go func() {
		defer close(signals)
		for {
			select {
			case signals <- struct{}{}:
			case <-ctx.Done():
				return
			}
			if !sleep(ctx, quietPeriod) {
				return
			}
			select {
			case <-pending:
			case <-time.After(resyncPeriod):
			case <-ctx.Done():
				return
			}
		}
	}()
	return signals
}

func (s *Service) keepWatching(ctx context.Context, kind watched, poll bool, changed func()) {
	for backoff := watchBackoff; ; {
		began := time.Now()
		if err := s.watchOnce(ctx, kind, changed); err != nil && poll {
			changed()
		}
		if time.Since(began) > watchBackoff.Cap {
			backoff = watchBackoff
		}
		if !sleep(ctx, backoff.Step()) {
			return
		}
	}
}

// watchOnce asks for metadata only, since no event is read.
func (s *Service) watchOnce(ctx context.Context, kind watched, changed func()) error {
	ctx, cancel := context.WithTimeout(ctx, wait.Jitter(watchLifetime, 1))
	defer cancel()
	gvk, err := s.client.GroupVersionKindFor(kind.list)
	if err != nil {
		return err
	}
	list := &metav1.PartialObjectMetadataList{}
	list.SetGroupVersionKind(gvk)
	events, err := s.client.Watch(ctx, list, kind.options...)
	if err != nil {
		return err
	}
	defer events.Stop()
	// What was deleted while no watch ran causes no event.
	changed()
	for event := range events.ResultChan() {
		if event.Type == watch.Error {
			break
		}
		changed()
	}
	return nil
}

// sleep returns false if ctx ends first.
func sleep(ctx context.Context, duration time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(duration):
		return true
	}
}
