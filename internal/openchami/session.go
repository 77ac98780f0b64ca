package openchami

import (
	"cmp"
	"context"
	"net/http"
	"time"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/api/shared"
	"github.com/omnebula/omnebula/internal/connection"
	"github.com/omnebula/omnebula/internal/progress"
)

// Timing holds a session's intervals.
type Timing struct {
	// CallTimeout is the deadline of each call.
	CallTimeout time.Duration
	// BusyPoll is the shortest pause between two polls.
	BusyPoll time.Duration
	// IdlePoll is the pause between two polls while nobody asks for one.
	IdlePoll time.Duration
}

// DefaultTiming costs at most eight calls in an idle minute.
var DefaultTiming = Timing{CallTimeout: 20 * time.Second, BusyPoll: 5 * time.Second, IdlePoll: 30 * time.Second}

// Session is one account's client of one site, shared by everything that uses a connection.
type Session struct {
	settings Settings
	timing   Timing
	notify   connection.Notify
	poller   *connection.Poller[Inventory]
	stop     context.CancelFunc

	smd, boot, metadata, powerControl service
	transitions                       transitions
	bmcTransport                      *http.Transport
	bmcSlots                          *connection.Slots
}

// Open starts a session and its poller, which notifies with the xnames and group labels that changed.
func Open(settings Settings, timing Timing, notify connection.Notify) (*Session, error) {
	s, err := newSession(settings, timing)
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(context.Background())
	s.notify, s.stop = notify, stop
	go s.run(ctx)
	return s, nil
}

func newSession(settings Settings, timing Timing) (*Session, error) {
	tokens, err := newTokenSource(settings, timing)
	transport, shares := newTransport(trusting(settings.CA)), connection.NewSlots(concurrentCalls)
	at := func(name, label, field, url, suffix string) service {
		base, invalid := baseURL(field, url, suffix)
		err = cmp.Or(err, invalid)
		return service{
			peer: peer{name: name, caField: "spec.ca", transport: transport, timeout: timing.CallTimeout, label: label, metrics: settings.Metrics},
			base: base, tokens: tokens, slots: shares,
		}
	}
	s := &Session{
		settings: settings, timing: timing,
		smd:          at("SMD", "smd", "spec.endpoint", settings.SMD, "/hsm/v2"),
		bmcTransport: newBMCTransport(settings), bmcSlots: connection.NewSlots(concurrentCalls),
		poller: connection.NewPoller[Inventory](timing.BusyPoll, timing.IdlePoll, progress.Waitf(shared.ConnectingReason, "waiting for OpenCHAMI's first answer")),
	}
	if url := string(settings.Boot.URL); settings.Boot.Service == infrav1.OpenCHAMIBSS {
		s.boot = at("BSS", "bss", "spec.boot.url", url, "/boot/v1")
	} else {
		s.boot = at("boot-service", "boot-service", "spec.boot.url", url, "")
	}
	switch url := string(settings.Metadata.URL); settings.Metadata.Service {
	case infrav1.OpenCHAMIMetadataService:
		s.metadata = at("metadata-service", "metadata-service", "spec.metadata.url", url, "")
	case infrav1.OpenCHAMICloudInit:
		s.metadata = at("the cloud-init server", "cloud-init", "spec.metadata.url", url, "")
	}
	if settings.Power.Method == infrav1.PowerControl {
		s.powerControl = at("power-control", "power-control", "spec.power.url", string(settings.Power.URL), "")
	}
	return s, err
}

func newTokenSource(settings Settings, timing Timing) (tokenSource, error) {
	if settings.TokenSmith.URL != "" {
		return newTokenSmith(settings, timing)
	}
	return newStoredToken(settings.Token)
}

// Close stops the poller. Calls under way run to their end, so that their outcome is not lost.
func (s *Session) Close() {
	s.stop()
	s.smd.transport.CloseIdleConnections()
}

// Inventory returns what the latest poll saw, or a progress.Wait if it failed.
func (s *Session) Inventory() (*Inventory, error) { return s.poller.Current() }

// Installation is SMD's URL, since SMD has no identity of its own. Every site has the same xnames, so
// a connection that was pointed elsewhere must not be used unasked.
func (s *Session) Installation() (string, error) {
	if _, err := s.Inventory(); err != nil {
		return "", err
	}
	return s.smd.base, nil
}

// CredentialExpiry returns the end of the stored token or of the client certificate, or zero.
func (s *Session) CredentialExpiry() time.Time { return s.smd.tokens.expiry() }

// Boot returns the site's boot entries.
func (s *Session) Boot() BootStore { return s.bootStore(s.boot) }

func (s *Session) bootStore(api service) bootLister {
	if s.settings.Boot.Service == infrav1.OpenCHAMIBSS {
		return bss{api}
	}
	return bootService{api}
}

// Metadata returns the site's cloud-init data, if the connection names a service for it.
func (s *Session) Metadata() (MetadataStore, bool) {
	switch s.settings.Metadata.Service {
	case infrav1.OpenCHAMIMetadataService:
		return metadataService{s.metadata}, true
	case infrav1.OpenCHAMICloudInit:
		return cloudInit{s.metadata}, true
	default:
		return nil, false
	}
}

// advised adds the way out to the refusal of a credential.
func (s *Session) advised(err error) error {
	if KindOf(err) != Unauthenticated {
		return err
	}
	return failure(Unauthenticated, "%v; %s", err, s.smd.tokens.advice(time.Now()))
}
