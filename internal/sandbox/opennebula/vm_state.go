package opennebula

// state is a VM's STATE and LCM_STATE, with the name that messages use.
type state struct {
	main, lcm int
	name      string
}

const active = 3

var (
	statePending        = state{1, 0, "PENDING"}
	stateHold           = state{2, 0, "HOLD"}
	stateStopped        = state{4, 0, "STOPPED"}
	stateSuspended      = state{5, 0, "SUSPENDED"}
	stateDone           = state{6, 0, "DONE"}
	statePoweroff       = state{8, 0, "POWEROFF"}
	stateUndeployed     = state{9, 0, "UNDEPLOYED"}
	stateCloning        = state{10, 0, "CLONING"}
	stateCloningFailure = state{11, 0, "CLONING_FAILURE"}

	stateDispatched       = state{active, 0, "LCM_INIT"}
	stateProlog           = state{active, 1, "PROLOG"}
	stateBoot             = state{active, 2, "BOOT"}
	stateRunning          = state{active, 3, "RUNNING"}
	stateSaveStop         = state{active, 5, "SAVE_STOP"}
	stateSaveSuspend      = state{active, 6, "SAVE_SUSPEND"}
	stateEpilog           = state{active, 11, "EPILOG"}
	stateShutdown         = state{active, 12, "SHUTDOWN"}
	stateUnknown          = state{active, 16, "UNKNOWN"}
	stateHotplug          = state{active, 17, "HOTPLUG"}
	stateShutdownPoweroff = state{active, 18, "SHUTDOWN_POWEROFF"}
	stateBootPoweroff     = state{active, 20, "BOOT_POWEROFF"}
	stateCleanupDelete    = state{active, 23, "CLEANUP_DELETE"}
	stateShutdownUndeploy = state{active, 29, "SHUTDOWN_UNDEPLOY"}
	stateBootFailure      = state{active, 36, "BOOT_FAILURE"}
	statePrologFailure    = state{active, 39, "PROLOG_FAILURE"}
	stateEpilogFailure    = state{active, 40, "EPILOG_FAILURE"}
	stateDiskResize       = state{active, 62, "DISK_RESIZE"}
	stateBackup           = state{active, 69, "BACKUP"}
	stateBackupPoweroff   = state{active, 70, "BACKUP_POWEROFF"}
)

// atRest reports whether the VM exists but does not count as running.
func (s state) atRest() bool {
	return s == statePoweroff || s == stateSuspended || s == stateStopped || s == stateUndeployed
}

func (s state) occupiesHost() bool {
	return s.main == active || s == statePoweroff || s == stateSuspended
}

// Step is a piece of a driver's work that can be made to stall or fail.
type Step string

const (
	// StepProlog copies a VM's disks to its host. Failure leaves it in PROLOG_FAILURE.
	StepProlog Step = "prolog"
	// StepBoot starts a VM. Failure leaves it in BOOT_FAILURE.
	StepBoot Step = "boot"
	// StepShutdown destroys a terminated VM. Failure bounces it back to RUNNING, with no error to show for it.
	StepShutdown Step = "shutdown"
	// StepEpilog removes a terminated VM's disks. Failure leaves it in EPILOG_FAILURE.
	StepEpilog Step = "epilog"
	// StepImageCopy fills a new image. Failure leaves it in ERROR.
	StepImageCopy Step = "image-copy"
)

const storageFailure = "simulated storage failure"

// passage is the way out of a passing state.
type passage struct {
	next state
	// step, if any, can fail: the VM then goes to failed, with message as its ERROR.
	step    Step
	failed  state
	message string
}

var passages = map[state]passage{
	stateDispatched:       {next: stateProlog},
	stateProlog:           {stateBoot, StepProlog, statePrologFailure, "Error executing image transfer script: " + storageFailure},
	stateBoot:             {stateRunning, StepBoot, stateBootFailure, "DEPLOY: simulated hypervisor failure"},
	stateShutdown:         {stateEpilog, StepShutdown, stateRunning, ""},
	stateEpilog:           {stateDone, StepEpilog, stateEpilogFailure, "Error executing image transfer script: " + storageFailure},
	stateCleanupDelete:    {next: stateDone},
	stateHotplug:          {next: stateRunning},
	stateDiskResize:       {next: stateRunning},
	stateBootPoweroff:     {next: stateRunning},
	stateShutdownPoweroff: {next: statePoweroff},
	stateShutdownUndeploy: {next: stateUndeployed},
	stateSaveStop:         {next: stateStopped},
	stateSaveSuspend:      {next: stateSuspended},
}
