package opennebula

import (
	"sync"
	"time"

	"golang.org/x/time/rate"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/apiobject"
	one "github.com/omnebula/omnebula/internal/opennebula"
	"github.com/omnebula/omnebula/internal/progress"
	"github.com/omnebula/omnebula/internal/record"
)

const (
	// recordBurst is how many changes are written at once. After those it is one per SlowestRetry.
	recordBurst = 10
	// recordPatience is how many times SlowestRetry a refusal stands, and a moved cluster may take to get its status back.
	recordPatience = 10
)

// storedRecord is a document and what it says.
type storedRecord struct {
	id int
	record.Record
}

// recordMemory spares a settled cluster every call; losing it costs one list.
type recordMemory struct {
	since time.Time

	session *one.Session
	// read says that document is what OpenNebula had at the last look, or was given since. Nil is none.
	read     bool
	document *storedRecord
	// doubtUntil is when a create without a known outcome can no longer take effect.
	doubtUntil time.Time
	writes     *rate.Limiter
	failure    setback
}

// setback is a failed call that is not made again for a while.
type setback struct {
	cause *progress.Wait
	pause time.Duration
	until time.Time
}

func (s setback) standing() error {
	if remaining := time.Until(s.until); remaining > 0 {
		return s.cause.RetryAfter(remaining)
	}
	return nil
}

// next doubles the pause.
func (s setback) next(cause *progress.Wait, timing Timing) setback {
	pause := min(max(2*s.pause, timing.FirstRetry), recordPatience*timing.SlowestRetry)
	return setback{cause: cause, pause: pause, until: time.Now().Add(pause)}
}

type recordMemories struct {
	apiobject.Memories[recordMemory]

	mu sync.Mutex
	// refusals has, by connection, the last refusal to create a document. Its clusters do not each ask again.
	refusals map[client.ObjectKey]sessionSetback
}

type sessionSetback struct {
	session *one.Session
	setback
}

func (ms *recordMemories) of(infra *infrav1.OpenNebulaCluster, timing Timing) *recordMemory {
	return ms.Of(infra, func() *recordMemory {
		mem := &recordMemory{since: time.Now(), writes: rate.NewLimiter(rate.Every(timing.SlowestRetry), recordBurst)}
		if controllerutil.ContainsFinalizer(infra, infrav1.RecordFinalizer) {
			mem.doubtUntil = mem.since.Add(timing.Settle)
		}
		return mem
	})
}

func (ms *recordMemories) refusal(infra *infrav1.OpenNebulaCluster, session *one.Session) error {
	ms.mu.Lock()
	defer ms.mu.Unlock()
	if refusal := ms.refusals[connectionOf(infra)]; refusal.session == session {
		return refusal.standing()
	}
	return nil
}

func (ms *recordMemories) noteRefusal(infra *infrav1.OpenNebulaCluster, session *one.Session, cause *progress.Wait, timing Timing) {
	ms.mu.Lock()
	defer ms.mu.Unlock()
	ms.refusals[connectionOf(infra)] = sessionSetback{session, setback{cause: cause, until: time.Now().Add(recordPatience * timing.SlowestRetry)}}
}

func connectionOf(infra *infrav1.OpenNebulaCluster) client.ObjectKey {
	return client.ObjectKey{Namespace: infra.Namespace, Name: infra.ConnectionName()}
}
