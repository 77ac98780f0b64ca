package omni

import (
	"context"
	"encoding/binary"
	"errors"
	"net/netip"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/siderolabs/omni/client/api/omni/specs"
	"github.com/siderolabs/omni/client/pkg/omni/resources/siderolink"
	"k8s.io/client-go/rest"
)

// Hardware is what a machine says about itself that does not change while it runs.
type Hardware struct {
	// UUID is the SMBIOS system UUID.
	UUID string
	// Platform is the Talos platform, such as "opennebula" or "metal".
	Platform string
	// InstanceID is the platform's name for the machine.
	InstanceID string
	Cores      uint32
	MemoryMiB  uint32
	DiskBytes  uint64
	Interfaces []Interface
}

// Interface is a network interface of a machine.
type Interface struct {
	Name string
	MAC  string
	// Address is the zero value if the interface has none.
	Address netip.Prefix
}

// Stage is how far a machine has come.
type Stage string

// The stages of a machine, in order.
const (
	StageMaintenance Stage = "maintenance"
	StageInstalling  Stage = "installing"
	StageBooting     Stage = "booting"
	StageRunning     Stage = "running"
	StageUpgrading   Stage = "upgrading"
	StageResetting   Stage = "resetting"
)

// Report is the state of a machine in its own words. Versions have no leading "v".
type Report struct {
	Stage        Stage
	Hostname     string
	TalosVersion string
	// Installed is false for a machine that runs from an ISO or from the network.
	Installed bool
	// ConfigRevision is the revision of the configuration in force.
	ConfigRevision string
	// ConfigError says why the last configuration was rejected.
	ConfigError string
	// NodeName is empty until the kubelet has registered its Node.
	NodeName       string
	NodeReady      bool
	KubeletVersion string
	// These are the versions of a control-plane machine's static pods.
	APIServerVersion, ControllerManagerVersion, SchedulerVersion string
}

// Config is what a machine needs to build its Talos configuration. It is never changed once handed out.
type Config struct {
	// Revision differs whenever anything else does.
	Revision          string
	Cluster           string
	ClusterUUID       string
	ControlPlane      bool
	TalosVersion      string
	KubernetesVersion string
	// Schematic stands for the system extensions and kernel arguments. Changing it or TalosVersion takes a reboot.
	Schematic string
	// Patches are in the order in which they apply.
	Patches []Patch
}

// Patch is the text of a config patch.
type Patch struct {
	ID   string
	Data string
}

// Orders are what Omni wants of a machine.
type Orders struct {
	// Registered is false before the machine has joined, and after its Link was removed.
	Registered bool
	// Config is nil for a machine that is in no cluster or is leaving one.
	Config *Config
	// Wipe tells the machine to return to maintenance mode.
	Wipe bool
	// ClusterUp says that the machine's kubelet can reach the cluster.
	ClusterUp bool
	// API is administrative access to the cluster, or nil if that has no API server.
	API *rest.Config
}

// Session stands for the SideroLink tunnel of one machine, through all its reboots and rejoins.
type Session struct {
	server   *Server
	hardware Hardware
	changed  chan struct{}

	// The server's lock guards these.
	id          string
	address     string
	up          bool
	silentSince time.Time
	report      Report
	orders      Orders
}

// NewSession returns the session of a machine that has not joined yet.
func (s *Server) NewSession(hardware Hardware) *Session {
	return &Session{server: s, hardware: hardware, id: strings.ToLower(hardware.UUID), changed: make(chan struct{}, 1)}
}

// Join connects the machine. One that has no Link is registered, for which it needs a valid token.
func (m *Session) Join(ctx context.Context, token string, report Report) (err error) {
	m.server.update(func() {
		if m.server.machines[m.id] != m {
			if err = m.server.register(ctx, m, token); err != nil {
				return
			}
		}
		m.up, m.report, m.orders.Registered = true, report, true
	})
	return err
}

// Report tells Omni the machine's state.
func (m *Session) Report(report Report) {
	m.server.update(func() {
		m.report = report
		if member := m.server.members[m.id]; member != nil && m.orders.Registered && report.NodeName != "" {
			member.nodeName = report.NodeName
		}
	})
}

// Accept reports that the machine acts on a configuration, unless Omni has withdrawn that meanwhile.
func (m *Session) Accept(config *Config, report Report) (accepted bool) {
	m.server.update(func() {
		if accepted = m.orders.Config == config; accepted {
			m.report = report
		}
	})
	return accepted
}

// Drop makes the machine fall silent until it joins again.
func (m *Session) Drop() {
	m.server.update(func() {
		if m.up {
			m.up, m.silentSince = false, time.Now()
		}
	})
}

// Orders returns what Omni wants of the machine now.
func (m *Session) Orders() Orders {
	m.server.mu.Lock()
	defer m.server.mu.Unlock()
	return m.orders
}

// Changed receives a value after the orders have changed.
func (m *Session) Changed() <-chan struct{} { return m.changed }

func (m *Session) order(orders Orders) {
	if m.orders != orders {
		m.orders = orders
		signal(m.changed)
	}
}

// alive is the truth about a machine, which `connected` follows only after a delay.
func (m *Session) alive() bool { return m != nil && m.up }

func (s *Server) register(ctx context.Context, m *Session, token string) error {
	if err := s.checkJoinToken(ctx, token); err != nil {
		return err
	}
	if s.machines[m.id] != nil {
		// Another machine holds this UUID.
		m.id = uuid.NewString()
	}
	s.joined++
	m.address = managementAddress(s.joined)
	link := siderolink.NewLink(m.id, &specs.SiderolinkSpec{NodeSubnet: m.address + "/64", Connected: true})
	link.Metadata().Finalizers().Add(controllerName)
	if err := s.store.Create(ctx, link); err != nil {
		return err
	}
	s.machines[m.id] = m
	return nil
}

func (s *Server) checkJoinToken(ctx context.Context, id string) error {
	token, ok := find[*siderolink.JoinToken](ctx, s.store, id)
	if !ok {
		return errors.New("the join token is not valid")
	}
	switch spec := token.TypedSpec().Value; {
	case spec.Revoked:
		return errors.New("the join token is revoked")
	case spec.ExpirationTime != nil && spec.ExpirationTime.AsTime().Before(time.Now()):
		return errors.New("the join token has expired")
	}
	return nil
}

// managementAddress is the n-th machine's address in SideroLink's network. Nothing listens on it.
func managementAddress(n uint32) string {
	address := netip.MustParseAddr("fdae:41e4:649b:9303:1::").As16()
	binary.BigEndian.PutUint32(address[12:], n)
	return netip.AddrFrom16(address).String()
}
