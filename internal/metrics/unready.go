package metrics

import (
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

var (
	unreadyObjects = prometheus.NewDesc("omnebula_unready_objects",
		"Objects that are not ready, without those that are paused or being deleted.", []string{"kind"}, nil)
	longestUnready = prometheus.NewDesc("omnebula_unready_longest_seconds",
		"The longest time for which one of those objects has not been ready, or 0.", []string{"kind"}, nil)
	longestDeleting = prometheus.NewDesc("omnebula_deleting_longest_seconds",
		"The longest time for which an object that is not paused has been in deletion, or 0.", []string{"kind"}, nil)

	trackers = &trackerSet{all: map[*tracker]struct{}{}}
)

type trackerSet struct {
	mu  sync.Mutex
	all map[*tracker]struct{}
}

func (s *trackerSet) add(t *tracker) (remove func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.all[t] = struct{}{}
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.all, t)
	}
}

func (s *trackerSet) Describe(descriptions chan<- *prometheus.Desc) {
	descriptions <- unreadyObjects
	descriptions <- longestUnready
	descriptions <- longestDeleting
}

func (s *trackerSet) Collect(samples chan<- prometheus.Metric) {
	for kind, b := range s.backlogs(time.Now()) {
		samples <- prometheus.MustNewConstMetric(unreadyObjects, prometheus.GaugeValue, float64(b.objects), kind)
		samples <- prometheus.MustNewConstMetric(longestUnready, prometheus.GaugeValue, b.longest.Seconds(), kind)
		samples <- prometheus.MustNewConstMetric(longestDeleting, prometheus.GaugeValue, b.longestDeletion.Seconds(), kind)
	}
}

type backlog struct {
	objects                  int
	longest, longestDeletion time.Duration
}

func (s *trackerSet) backlogs(now time.Time) map[string]backlog {
	s.mu.Lock()
	defer s.mu.Unlock()
	byKind := map[string]backlog{}
	for t := range s.all {
		b := byKind[t.kind]
		t.mu.Lock()
		for _, w := range t.unready {
			b.objects, b.longest = b.objects+1, max(b.longest, now.Sub(w.since))
		}
		for _, since := range t.deleting {
			b.longestDeletion = max(b.longestDeletion, now.Sub(since))
		}
		t.mu.Unlock()
		byKind[t.kind] = b
	}
	return byKind
}
