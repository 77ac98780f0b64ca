package chart

import (
	"context"
	"crypto/tls"
	"errors"
	"regexp"
	"sync"
	"time"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	"github.com/omnebula/omnebula/internal/progress"
)

const (
	maxCacheBytes = 128 << 20
	// entryBytes is charged for each entry, so that failures cannot pile up either.
	entryBytes      = 16 << 10
	downloadTimeout = 5 * time.Minute
	// maxDownloads bounds the memory that indexes take. One host gets half, so a dead one holds up only its own charts.
	maxDownloads     = 6
	downloadingRetry = time.Second
	unavailableRetry = 30 * time.Second
	refusedRetry     = 5 * time.Minute
)

// Cache keeps charts in memory, and shares each download among all who want it.
type Cache struct {
	now      func() time.Time
	maxBytes int
	slots    *slots

	mu      sync.Mutex
	entries map[key]*entry
}

type entry struct {
	// done is closed when the download that is running ends, and nil if none is.
	done     chan struct{}
	archive  *Archive
	failure  *progress.Wait
	failedAt time.Time
	used     time.Time
}

// NewCache returns an empty cache.
func NewCache() *Cache {
	return &Cache{now: time.Now, maxBytes: maxCacheBytes, slots: newSlots(maxDownloads), entries: map[key]*entry{}}
}

// Get returns a chart, or a *progress.Wait that says why not. If ctx ends first, the download goes on for the
// next call. A failure is remembered for a while, so that many clusters do not each ask the repository.
func (c *Cache) Get(ctx context.Context, ref Ref) (*Archive, error) {
	e, done := c.request(ctx, ref)
	if done != nil {
		select {
		case <-done:
		case <-ctx.Done():
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case e.archive != nil:
		return e.archive, nil
	case e.failure != nil:
		return nil, e.failure
	}
	return nil, progress.Waitf(addonsv1.DownloadingReason, "downloading %s", ref).RetryAfter(downloadingRetry)
}

// request starts a download if one is due.
func (c *Cache) request(ctx context.Context, ref Ref) (*entry, <-chan struct{}) {
	c.mu.Lock()
	defer c.mu.Unlock()
	k := ref.key()
	e := c.entries[k]
	if e == nil {
		e = &entry{}
		c.entries[k] = e
	}
	e.used = c.now()
	if e.archive == nil && e.done == nil && (e.failure == nil || e.used.Sub(e.failedAt) >= e.failure.Retry) {
		e.done = make(chan struct{})
		go c.fill(context.WithoutCancel(ctx), e, ref)
	}
	return e, e.done
}

func (c *Cache) fill(ctx context.Context, e *entry, ref Ref) {
	release := c.slots.take(registryHost(ref.Repository))
	ctx, cancel := context.WithTimeout(ctx, downloadTimeout)
	archive, err := download(ctx, ref)
	cancel()
	release()

	c.mu.Lock()
	defer c.mu.Unlock()
	if err != nil {
		e.failure, e.failedAt = explain(ref, err), c.now()
	} else {
		e.archive, e.failure = archive, nil
	}
	close(e.done)
	e.done, e.used = nil, c.now()
	c.evict()
}

// evict drops the entries that were used longest ago, until the rest fit.
func (c *Cache) evict() {
	for {
		var oldest *key
		total := 0
		for k, e := range c.entries {
			if total += entryBytes; e.archive != nil {
				total += len(e.archive.data)
			}
			if e.done == nil && (oldest == nil || e.used.Before(c.entries[*oldest].used)) {
				oldest = &k
			}
		}
		if total <= c.maxBytes || oldest == nil {
			return
		}
		delete(c.entries, *oldest)
	}
}

// fleeting matches what may be secret or differs at each try: a signed URL's query, and a connection's own port.
var fleeting = regexp.MustCompile(`\?[^\s"]+|\S+:\d+->`)

func explain(ref Ref, err error) *progress.Wait {
	cause := fleeting.ReplaceAllString(err.Error(), "")
	if errors.As(err, new(refusal)) {
		return progress.Waitf(addonsv1.ChartRefusedReason, "%s is refused: %s", ref, cause).RetryAfter(refusedRetry)
	}
	if errors.As(err, new(*tls.CertificateVerificationError)) {
		cause += "; put a private authority's certificate in chart.ca"
	}
	return progress.Waitf(addonsv1.ChartUnavailableReason, "%s cannot be downloaded: %s", ref, cause).RetryAfter(unavailableRetry)
}
