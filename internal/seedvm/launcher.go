package seedvm

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/omnebula/omnebula/internal/connection"
	one "github.com/omnebula/omnebula/internal/opennebula"
	"github.com/omnebula/omnebula/internal/statedir"
	"github.com/omnebula/omnebula/internal/up"
)

// The launcher's own phases. The agent's come between them.
const (
	phaseCheck  up.Phase = "Check the seed VM's settings"
	phaseStart  up.Phase = "Start the seed VM"
	phaseReach  up.Phase = "Reach the seed VM"
	phaseRemove up.Phase = "Remove the seed VM"
)

// defaultGrace is how long a create that got no answer is given to show. oned drops a request after 15 seconds.
const defaultGrace = 30 * time.Second

// launcher is one run of Launch or Abort.
type launcher struct {
	folder   statedir.Folder
	reporter up.Reporter
	settings Settings
	job      Job
	// connection is that of the manifests, or zero if there are none.
	connection connection.Settings
	bundlePath string
	// check comes before anything is created, and finish once the cluster manages itself.
	check, finish func(context.Context) error
	poll, grace   time.Duration

	session *one.Session
	record  record
	phase   up.Phase
	// listenedUntil is when the latest call that creates something was last waited for.
	listenedUntil time.Time
	handover      string
	last          report
	vmGone        bool
}

// connect reads the record, if there is one, and signs in.
func (l *launcher) connect(ctx context.Context) (err error) {
	if l.record, _, err = readRecord(l.folder); err != nil {
		return err
	}
	if l.connection.Endpoint == "" {
		l.connection = l.record.Connection
	}
	waiting, answered := context.WithCancel(ctx)
	defer answered()
	if l.session, err = one.Open(l.connection, one.DefaultTiming, func(...string) { answered() }); err != nil {
		return err
	}
	<-waiting.Done()
	l.session.Close() // That ends its poller. Single calls still work.
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if _, err := l.session.Installation(); err != nil {
		return fmt.Errorf("OpenNebula at %s: %w", l.connection, err)
	}
	l.record.Connection, l.listenedUntil = l.connection, time.Now()
	if l.record.ID != "" {
		_, err = l.marked(ctx)
	}
	return err
}

func (l *launcher) save(change func(*record)) error {
	changed := l.record
	change(&changed)
	if err := recordFormat.Write(l.folder.Path(recordFile), changed); err != nil {
		return err
	}
	l.record = changed
	return nil
}

func (l *launcher) begin(phase up.Phase) {
	if phase != l.phase {
		l.end(nil)
		l.phase = phase
		l.reporter.Begin(phase)
	}
}

func (l *launcher) end(err error) {
	if l.phase != "" {
		l.reporter.End(err)
	}
	l.phase = ""
}

// passing reports whether OpenNebula could not be asked, rather than refused.
func passing(err error) bool {
	kind := one.KindOf(err)
	return kind == one.Unanswered || kind == one.NotSent || kind == one.Busy
}

// until repeats a step for as long as it names something to wait for, or cannot reach OpenNebula.
func (l *launcher) until(ctx context.Context, step func() (waiting string, err error)) error {
	for shown := "OpenNebula"; ; {
		waiting, err := step()
		switch {
		case err == nil && waiting == "":
			return nil
		case err != nil && ctx.Err() != nil:
			waiting = shown
		case passing(err):
			waiting = "OpenNebula: " + err.Error()
		case err != nil:
			return err
		}
		if waiting != shown {
			shown = waiting
			l.reporter.Waiting(printable(waiting))
		}
		if err := pause(ctx, l.poll); errors.Is(err, context.DeadlineExceeded) && !l.record.Released {
			return &Failure{State: l.last.State, Log: l.last.Log, Reason: fmt.Sprintf("%v, waiting for: %s", context.Cause(ctx), shown)}
		} else if err != nil {
			return fmt.Errorf("%w, waiting for: %s", context.Cause(ctx), shown)
		}
	}
}
