// Package guest plays Talos on the machines of a sandbox.
//
// A guest boots when its machine runs, joins the sandbox's Omni only if its user data is right, builds
// its configuration with Talos's own machinery, and keeps a Node in its cluster. A bare-metal node
// runs only what its boot script or its disk holds, and its kernel arguments take the place of user data.
package guest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/omnebula/omnebula/internal/sandbox/omni"
	"github.com/omnebula/omnebula/internal/sandbox/openchami"
)

// DefaultTalosVersion is the version of the image that machines boot unless told otherwise.
const DefaultTalosVersion = "1.12.6"

// Machine is a physical or virtual machine as its guest finds it.
type Machine struct {
	// Hardware's InstanceID, or its UUID if that is empty, tells the machine from others of its source.
	omni.Hardware
	// Name is the machine's name in its source.
	Name    string
	Running bool
	// Hostname is the one that the platform gives. It may be empty.
	Hostname string
	UserData []byte
	// PlatformError says why the platform's data is unusable. Such a machine never joins.
	PlatformError error
	// TalosVersion is the version of the machine's image, if it differs from Options.TalosVersion.
	TalosVersion string
	// Live says that Talos runs from an ISO or from the network, and is not installed on the disk.
	Live bool

	// These are set for a bare-metal node, which takes its Talos and its user data from what it boots.
	site *site
	boot openchami.Boot
	arm  bool
}

func (m Machine) key() string { return cmp.Or(m.InstanceID, m.UUID) }

// A Source says which machines exist. It is asked once per poll, never concurrently.
type Source interface {
	// Machines lists all machines. One that is no longer listed is gone; an error changes nothing.
	Machines(ctx context.Context) ([]Machine, error)
}

// Options configure a Fleet. Only Omni is required.
type Options struct {
	// Omni is the only Omni that guests contact.
	Omni    *omni.Server
	Sources []Source
	// TalosVersion is the version of the machines' image. The default is DefaultTalosVersion.
	TalosVersion string
	// PollInterval is the pause between two polls of a source. The default is 500 milliseconds.
	PollInterval time.Duration
	// StepDelay is how long an installation or a wipe takes. The default is 200 milliseconds.
	StepDelay time.Duration
	// RejoinAfter is how long a guest that Omni refused or unregistered waits before it tries to
	// join again. The default is 5 seconds.
	RejoinAfter time.Duration
	// Logger receives the simulator's own failures. The default discards them.
	Logger *slog.Logger
}

// Status describes a guest.
type Status struct {
	Name       string     `json:"name"`
	InstanceID string     `json:"instanceID,omitempty"`
	UUID       string     `json:"uuid"`
	Hostname   string     `json:"hostname,omitempty"`
	Running    bool       `json:"running"`
	Hung       bool       `json:"hung,omitempty"`
	Joined     bool       `json:"joined"`
	Stage      omni.Stage `json:"stage,omitempty"`
	// BootedFrom is "disk" or "network" while a bare-metal node runs Talos, and Installed the version on its disk.
	BootedFrom string `json:"bootedFrom,omitempty"`
	Installed  string `json:"installed,omitempty"`
	// Refusal says why the guest has not joined Omni, or has lost its connection.
	Refusal string `json:"refusal,omitempty"`
	// ConfigError says why the guest rejected the configuration that Omni gave it.
	ConfigError string `json:"configError,omitempty"`
}

// Fleet runs a guest on every machine of its sources.
type Fleet struct {
	options   Options
	manual    *manualSource
	workloads workloads
	pollers   []*poller
	cancel    context.CancelFunc
	running   sync.WaitGroup
}

// Start polls the sources and runs guests until ctx ends or Close is called.
func Start(ctx context.Context, options Options) (*Fleet, error) {
	if options.Omni == nil {
		return nil, errors.New("guests need an Omni to join")
	}
	options.TalosVersion = cmp.Or(options.TalosVersion, DefaultTalosVersion)
	options.PollInterval = cmp.Or(options.PollInterval, 500*time.Millisecond)
	options.StepDelay = cmp.Or(options.StepDelay, 200*time.Millisecond)
	options.RejoinAfter = cmp.Or(options.RejoinAfter, 5*time.Second)
	options.Logger = cmp.Or(options.Logger, slog.New(slog.DiscardHandler))

	f := &Fleet{options: options, manual: &manualSource{}}
	ctx, f.cancel = context.WithCancel(ctx)
	for _, source := range slices.Concat([]Source{f.manual}, options.Sources) {
		p := &poller{fleet: f, source: source, guests: map[string]*guest{}}
		f.pollers = append(f.pollers, p)
		f.running.Go(func() { p.run(ctx) })
	}
	return f, nil
}

// Close stops all guests and waits for them. It leaves their Nodes as they are.
func (f *Fleet) Close() {
	f.cancel()
	f.running.Wait()
}

// Boot starts a machine that belongs to no source, at the next poll. Booting a UUID again after
// PowerOff brings the same machine back, with its disk.
func (f *Fleet) Boot(uuid, hostname string, userData []byte) {
	f.manual.put(Machine{
		Hardware: omni.Hardware{UUID: uuid, Platform: "nocloud", Cores: 2, MemoryMiB: 2048, DiskBytes: defaultDiskBytes},
		Name:     hostname,
		Running:  true,
		Hostname: hostname,
		UserData: userData,
	})
}

// PowerOff stops a machine that Boot started, at the next poll.
func (f *Fleet) PowerOff(uuid string) { f.manual.powerOff(uuid) }

// Destroy does away with a machine that Boot started, and with its disk, at the next poll.
func (f *Fleet) Destroy(uuid string) { f.manual.remove(uuid) }

// SetHung freezes or thaws a guest while its machine keeps running. The machine is given by its
// instance ID (on OpenNebula the VM's ID), UUID or name.
func (f *Fleet) SetHung(machine string, hung bool) error {
	matches := slices.DeleteFunc(f.guests(), func(g *guest) bool {
		return machine == "" || !slices.Contains([]string{g.machine.InstanceID, g.machine.UUID, g.machine.Name}, machine)
	})
	if len(matches) != 1 {
		return fmt.Errorf("%q matches %d guests, not one", machine, len(matches))
	}
	matches[0].setHung(hung)
	return nil
}

// Status describes the guests of all machines that have run and still exist, sorted by name.
func (f *Fleet) Status() []Status {
	statuses := []Status{}
	for _, g := range f.guests() {
		statuses = append(statuses, g.status())
	}
	slices.SortFunc(statuses, func(a, b Status) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.UUID, b.UUID)) })
	return statuses
}

// Err returns the errors of the sources whose last poll failed.
func (f *Fleet) Err() (err error) {
	for _, p := range f.pollers {
		err = errors.Join(err, p.lastError())
	}
	return err
}

func (f *Fleet) guests() (all []*guest) {
	for _, p := range f.pollers {
		all = append(all, p.list()...)
	}
	return all
}
