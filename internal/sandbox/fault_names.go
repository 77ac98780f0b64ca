package sandbox

// FaultName implements Fault.
func (OpenNebulaDown) FaultName() string { return "opennebula/down" }

// FaultName implements Fault.
func (OpenNebulaHang) FaultName() string { return "opennebula/hang" }

// FaultName implements Fault.
func (OpenNebulaSlow) FaultName() string { return "opennebula/slow" }

// FaultName implements Fault.
func (LoseOpenNebulaReplies) FaultName() string { return "opennebula/lose-reply" }

// FaultName implements Fault.
func (NoCapacity) FaultName() string { return "opennebula/no-capacity" }

// FaultName implements Fault.
func (VMQuota) FaultName() string { return "opennebula/quota" }

// FaultName implements Fault.
func (NoLeases) FaultName() string { return "opennebula/no-leases" }

// FaultName implements Fault.
func (ForbidCreate) FaultName() string { return "opennebula/forbid-create" }

// FaultName implements Fault.
func (ChangePassword) FaultName() string { return "opennebula/password" }

// FaultName implements Fault.
func (FailStep) FaultName() string { return "opennebula/fail" }

// FaultName implements Fault.
func (StallStep) FaultName() string { return "opennebula/stall" }

// FaultName implements Fault.
func (AnotherInstallation) FaultName() string { return "opennebula/another-installation" }

// FaultName implements Fault.
func (AddImage) FaultName() string { return "opennebula/add-image" }

// FaultName implements Fault.
func (ChangeVM) FaultName() string { return "vm/change" }

// FaultName implements Fault.
func (HangGuest) FaultName() string { return "vm/hang" }

// FaultName implements Fault.
func (OmniDown) FaultName() string { return "omni/down" }

// FaultName implements Fault.
func (OmniHang) FaultName() string { return "omni/hang" }

// FaultName implements Fault.
func (OmniSlow) FaultName() string { return "omni/slow" }

// FaultName implements Fault.
func (LoseOmniReplies) FaultName() string { return "omni/lose-reply" }

// FaultName implements Fault.
func (BreakOmniWatches) FaultName() string { return "omni/break-watches" }

// FaultName implements Fault.
func (DisconnectAfter) FaultName() string { return "omni/disconnect-after" }

// FaultName implements Fault.
func (LockCluster) FaultName() string { return "omni/lock" }

// FaultName implements Fault.
func (UnlockCluster) FaultName() string { return "omni/unlock" }

// FaultName implements Fault.
func (AddPatch) FaultName() string { return "omni/add-patch" }

// FaultName implements Fault.
func (TakeHosts) FaultName() string { return "omni/take-hosts" }

// FaultName implements Fault.
func (RotateOmniKey) FaultName() string { return "omni/rotate-key" }

// FaultName implements Fault.
func (KillProvider) FaultName() string { return "kill" }
