package opennebula

import (
	"cmp"
	"context"
	"time"

	"github.com/omnebula/omnebula/api/shared"
	"github.com/omnebula/omnebula/internal/connection"
	"github.com/omnebula/omnebula/internal/progress"
)

const (
	// defaultConcurrentCalls includes the poller's one, and leaves most of oned's 15 connections to others.
	defaultConcurrentCalls = 5
)

// Timing holds a session's intervals.
type Timing struct {
	// CallTimeout is the deadline of each call.
	CallTimeout time.Duration
	// BusyPoll is the shortest pause between two lists.
	BusyPoll time.Duration
	// IdlePoll is the pause between two lists while nobody asks for one.
	IdlePoll time.Duration
}

// DefaultTiming costs at most six calls in an idle minute.
var DefaultTiming = Timing{CallTimeout: 20 * time.Second, BusyPoll: 2 * time.Second, IdlePoll: 20 * time.Second}

// Session is one user's client of one OpenNebula, shared by everything that uses a connection.
type Session struct {
	client *client
	timing Timing
	notify connection.Notify
	slots  *connection.Slots
	poller *connection.Poller[Inventory]
	stop   context.CancelFunc

	images, networks, templates catalog
}

// Open starts a session and its poller, which notifies with the labels of the VMs that changed.
func Open(settings connection.Settings, timing Timing, notify connection.Notify) (*Session, error) {
	client, err := newClient(settings, timing.CallTimeout)
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(context.Background())
	s := &Session{
		client:    client,
		timing:    timing,
		notify:    notify,
		slots:     connection.NewSlots(max(cmp.Or(settings.MaxConcurrentCalls, defaultConcurrentCalls)-1, 1)),
		stop:      stop,
		images:    catalog{noun: "image", method: "one.imagepool.info", lifetime: ownerLifetime},
		networks:  catalog{noun: "network", method: "one.vnpool.info", lifetime: ownerLifetime},
		templates: catalog{noun: "VM template", method: "one.templatepool.info", lifetime: timing.IdlePoll / 2},
		poller:    connection.NewPoller[Inventory](timing.BusyPoll, timing.IdlePoll, progress.Waitf(shared.ConnectingReason, "waiting for OpenNebula's first answer")),
	}
	go s.run(ctx)
	return s, nil
}

// Close stops the poller. Calls under way run to their end, so that their outcome is not lost.
func (s *Session) Close() { s.stop() }

// Inventory returns the latest list, or a progress.Wait if the latest try to list failed.
func (s *Session) Inventory() (*Inventory, error) { return s.poller.Current() }

// Installation identifies the OpenNebula and the user that gave the latest list.
func (s *Session) Installation() (string, error) {
	inventory, err := s.Inventory()
	if err != nil {
		return "", err
	}
	return inventory.Installation, nil
}

// limited runs a call in one of the session's slots. An endpoint that hangs thus holds only a few of
// the manager's workers.
func (s *Session) limited(ctx context.Context, call func() error) error {
	waiting, cancel := context.WithTimeout(ctx, connection.Patience)
	defer cancel()
	leaveSlot, entered := s.slots.Enter(waiting)
	if !entered {
		return errBusy
	}
	defer leaveSlot()
	leave, err := gates.enter(waiting, s.client.route)
	if err != nil {
		return err
	}
	defer leave()
	err = call()
	if kind := KindOf(err); kind == Unauthenticated || kind == NotSent || kind == Unanswered {
		s.PollWithin(0)
	}
	return err
}

var errBusy = &Error{Kind: Busy, Message: "waiting for other calls to OpenNebula to end"}
