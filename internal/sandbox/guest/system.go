package guest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/omnebula/omnebula/internal/sandbox/omni"
)

const (
	// soon is the wait of a step that leaves more to do.
	soon = time.Nanosecond
	// retryDelay is the wait after the workload cluster could not be reached.
	retryDelay = time.Second
	// farewellTimeout bounds the attempts to mark the Node of a stopped guest.
	farewellTimeout = 2 * time.Minute
)

// system is the state of a machine's Talos. Only the guest's goroutine touches it.
type system struct {
	fleet   *Fleet
	machine Machine
	session *omni.Session
	wake    chan<- struct{}
	// metal is nil unless the machine is a bare-metal node.
	metal *metal

	joined   bool
	refusal  string
	rejoinAt time.Time

	report    omni.Report
	busyUntil time.Time
	// considered is the last configuration that was applied or rejected.
	considered *omni.Config
	// settings is nil in maintenance mode.
	settings  *settings
	kubelet   *kubelet
	stoppedAt time.Time
	// reboots changes the Node's boot ID, which ends the Pods that run on it.
	reboots int
}

func newSystem(fleet *Fleet, machine Machine, session *omni.Session, wake chan<- struct{}) *system {
	s := &system{fleet: fleet, machine: machine, session: session, wake: wake}
	s.report = omni.Report{Stage: omni.StageMaintenance, Hostname: s.hostname(), TalosVersion: machine.TalosVersion, Installed: !machine.Live}
	if machine.site != nil {
		s.metal = &metal{}
	}
	return s
}

// step does what is due, and returns how long to wait for the next step: zero for until something changes.
func (s *system) step(ctx context.Context, power power) time.Duration {
	if power.interrupted {
		s.joined, s.stoppedAt = false, time.Now()
	}
	if s.metal != nil && !power.running {
		s.metal.running, s.refusal = nil, ""
	}
	if !power.awake() {
		return s.fallSilent(ctx)
	}
	if s.metal != nil && !s.runsTalos(ctx, power.boot) {
		return cmp.Or(s.fallSilent(ctx), s.metal.wait())
	}
	// Joining needs a poll newer than the wait, or a machine that has just been destroyed could come back.
	if !s.joined && (!power.seenAt.After(s.rejoinAt) || !s.join(ctx)) {
		return 0
	}
	orders := s.session.Orders()
	if !orders.Registered {
		// The session stays up: the machine's etcd member runs on without a Link.
		s.stopKubelet()
		s.joined, s.rejoinAt = false, time.Now().Add(s.fleet.options.RejoinAfter)
		return 0
	}
	if wait := time.Until(s.busyUntil); wait > 0 {
		return wait
	}
	before := s.report
	wait := s.obey(ctx, orders)
	if s.joined && s.report != before {
		s.session.Report(s.report)
	}
	return wait
}

func (s *system) join(ctx context.Context) bool {
	s.refusal, s.rejoinAt = "", time.Time{}
	ticket, err := readUserData(s.machine, s.fleet.options.Omni.Endpoint())
	if err != nil {
		s.refusal = err.Error()
		return false
	}
	if s.metal != nil {
		ticket.rootsFrom = "the kernel arguments"
	}
	if s.settings != nil && s.report.Stage != omni.StageInstalling {
		ticket.roots, ticket.rootsFrom = s.settings.trustedRoots, "the installed configuration"
	}
	if err = ticket.verifyOmni(ctx); err == nil {
		err = s.session.Join(ctx, ticket.token, s.report)
	}
	if err != nil {
		s.refusal, s.rejoinAt = err.Error(), time.Now().Add(s.fleet.options.RejoinAfter)
	}
	s.joined = err == nil
	return s.joined
}

func (s *system) obey(ctx context.Context, orders omni.Orders) time.Duration {
	switch {
	case s.report.Stage == omni.StageResetting:
		s.forgetConfiguration()
		if s.metal != nil {
			s.rebootMetal()
		}
		return soon
	case orders.Wipe && s.report.Stage != omni.StageMaintenance:
		s.stopKubelet()
		return s.begin(omni.StageResetting)
	case orders.Config == nil:
		s.considered, s.report.ConfigError = nil, ""
		return 0
	case s.report.Stage == omni.StageInstalling, s.report.Stage == omni.StageUpgrading:
		// The machine reboots, and connects again with only what its installed configuration trusts.
		s.session.Drop()
		s.joined, s.reboots = false, s.reboots+1
		s.report.Stage, s.report.TalosVersion, s.report.Installed = omni.StageBooting, s.settings.config.TalosVersion, true
		if s.metal != nil {
			s.metal.disk = s.metal.running.installed(s.report.TalosVersion)
			s.rebootMetal()
		}
		return soon
	case orders.Config != s.considered:
		return s.apply(orders.Config)
	case s.settings != nil && s.settings.config.ClusterUUID == orders.Config.ClusterUUID && orders.ClusterUp:
		return s.keepNode(ctx, orders)
	}
	return 0
}

// forgetConfiguration leaves what Omni's wipe leaves: Talos stays installed, without its state and data.
func (s *system) forgetConfiguration() {
	s.settings, s.considered = nil, nil
	s.report = omni.Report{Stage: omni.StageMaintenance, Hostname: s.hostname(), TalosVersion: s.report.TalosVersion, Installed: s.report.Installed}
}

func (s *system) begin(stage omni.Stage) time.Duration {
	s.report.Stage, s.busyUntil = stage, time.Now().Add(s.fleet.options.StepDelay)
	return s.fleet.options.StepDelay
}

func (s *system) apply(config *omni.Config) time.Duration {
	s.considered = config
	settings, err := render(config)
	if s.settings != nil && s.settings.config.ClusterUUID != config.ClusterUUID {
		err = errors.New("the machine still has the configuration of another cluster")
	}
	if err != nil {
		s.report.ConfigError = err.Error()
		return soon
	}
	report := s.report
	report.ConfigRevision, report.ConfigError = config.Revision, ""
	if report.Stage == omni.StageMaintenance {
		report.Stage = omni.StageInstalling
	} else if old := s.settings.config; old.TalosVersion != config.TalosVersion || old.Schematic != config.Schematic {
		report.Stage, report.NodeReady = omni.StageUpgrading, false
	}
	if !s.session.Accept(config, report) {
		return soon
	}
	s.settings, s.report = settings, report
	s.report.Hostname = s.hostname()
	if report.Stage == omni.StageInstalling || report.Stage == omni.StageUpgrading {
		return s.begin(report.Stage)
	}
	return soon
}

// hostname prefers the configuration's to the platform's, and that to a generated one.
func (s *system) hostname() string {
	var configured string
	if s.settings != nil {
		configured = s.settings.hostname
	}
	return nodeName(cmp.Or(configured, s.machine.Hostname, generatedHostname(s.machine.UUID)))
}

func (s *system) keepNode(ctx context.Context, orders omni.Orders) time.Duration {
	if orders.API != nil && s.kubelet == nil {
		var err error
		if s.kubelet, err = s.fleet.workloads.newKubelet(orders.API, s.wake, s.fleet.options.Logger); err != nil {
			return s.retry(ctx, "Could not connect to the cluster", err)
		}
	}
	ready := s.settings.hasCNI || s.kubelet != nil && s.kubelet.workload.hasCNI()
	if s.kubelet != nil {
		node := desiredNode(s.machine, s.settings, s.report, ready)
		node.Status.NodeInfo.BootID = fmt.Sprintf("%s-%d", s.machine.UUID, s.reboots)
		if err := s.kubelet.keep(ctx, node); err != nil {
			return s.retry(ctx, "Could not update the Node", err)
		}
	}
	s.report.Stage, s.report.NodeName, s.report.NodeReady = omni.StageRunning, s.report.Hostname, ready
	s.report.KubeletVersion, s.report.APIServerVersion = s.settings.kubeletVersion, s.settings.apiServerVersion
	s.report.ControllerManagerVersion, s.report.SchedulerVersion = s.settings.controllerManagerVersion, s.settings.schedulerVersion
	return 0
}

// fallSilent stands in for the node lifecycle controller, which notices a kubelet that has stopped.
func (s *system) fallSilent(ctx context.Context) time.Duration {
	s.session.Drop()
	s.joined, s.report.NodeReady = false, false
	if s.kubelet == nil {
		return 0
	}
	if err := s.kubelet.markUnreachable(ctx); err != nil && time.Since(s.stoppedAt) < farewellTimeout {
		return s.retry(ctx, "Could not mark the Node as unreachable", err)
	}
	s.kubelet.stop()
	s.kubelet = nil
	return 0
}

func (s *system) stopKubelet() {
	if s.kubelet != nil {
		s.kubelet.stop()
	}
	s.kubelet, s.report.NodeName, s.report.NodeReady = nil, "", false
}

func (s *system) retry(ctx context.Context, message string, err error) time.Duration {
	if ctx.Err() == nil {
		s.fleet.options.Logger.Warn(message, "machine", s.machine.Name, "error", err)
	}
	return retryDelay
}
