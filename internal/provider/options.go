// Package provider holds what the manager hands to each provider.
package provider

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/cluster-api/util/labels"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

const (
	reconcileTimeout = time.Minute
	firstRetry       = 100 * time.Millisecond
	slowestRetry     = 30 * time.Second
)

// Options are the manager's settings that concern controllers.
type Options struct {
	// WatchFilter restricts controllers to objects with this value in the cluster.x-k8s.io/watch-filter label.
	WatchFilter string
	// Concurrency is the number of objects of one kind that are reconciled at once.
	Concurrency int
}

// Watches reports whether the object passes the watch filter. Reconcile asks, because events come from several sources.
func (o Options) Watches(obj metav1.Object) bool {
	return o.WatchFilter == "" || labels.HasWatchLabel(obj, o.WatchFilter)
}

// Controller returns the settings for one controller. Its retries slow down to twice a minute and no
// further, so that a mended cause is noticed soon.
func (o Options) Controller() controller.Options {
	return controller.Options{
		MaxConcurrentReconciles: o.Concurrency,
		ReconciliationTimeout:   reconcileTimeout,
		RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](firstRetry, slowestRetry),
	}
}
