package sandbox

import (
	"context"
	"time"
)

// Fault is something done to the sandbox behind the providers' backs. Unless it is a single event,
// such as a destroyed VM, it lasts until ClearFaults.
type Fault interface {
	// FaultName identifies the kind of fault in the control API and in Status.Faults.
	FaultName() string
}

// ClearCall undoes the lasting faults.
const ClearCall Call[None, None] = "clear"

// FaultCall is the call that injects a fault of this kind.
func FaultCall[F Fault](fault F) Call[F, None] {
	return Call[F, None]("fault/" + fault.FaultName())
}

// Inject makes a fault happen.
func (c *Client) Inject(ctx context.Context, fault Fault) error {
	_, err := call(ctx, c, FaultCall(fault), fault)
	return err
}

// ClearFaults undoes all lasting faults.
func (c *Client) ClearFaults(ctx context.Context) error {
	_, err := call(ctx, c, ClearCall, None{})
	return err
}

// Faults on the way to OpenNebula. They also work in front of a real one.
type (
	// OpenNebulaDown drops every call.
	OpenNebulaDown struct{}
	// OpenNebulaHang leaves every call unanswered.
	OpenNebulaHang struct{}
	// OpenNebulaSlow holds every call back.
	OpenNebulaSlow struct{ Delay time.Duration }
	// LoseOpenNebulaReplies lets the next Count calls take effect, and drops their replies.
	LoseOpenNebulaReplies struct {
		// Methods default to those that create a VM.
		Methods []string
		Count   int
		// ThenDown adds OpenNebulaDown with the last lost reply.
		ThenDown bool
	}
)

// Faults of the simulated OpenNebula.
type (
	// NoCapacity leaves new VMs PENDING.
	NoCapacity struct{}
	// VMQuota limits how many VMs the user may have.
	VMQuota struct{ Limit int }
	// NoLeases puts a network's free addresses on hold.
	NoLeases struct{ Network string }
	// ForbidCreate takes away the user's right to create a kind of object, such as "VROUTER".
	ForbidCreate struct{ Kind string }
	// ChangePassword changes the user's password, so that ONE_AUTH is wrong.
	ChangePassword struct{ Password string }
	// FailStep fails the next Count runs of a step, such as "boot", or all of them if Count is 0.
	FailStep struct {
		Step  string
		Count int
	}
	// StallStep keeps whatever reaches a step there.
	StallStep struct{ Step string }
	// AnotherInstallation answers from an empty OpenNebula with the same credentials.
	// Status, the guests and the other faults stay with the first.
	AnotherInstallation struct{}
	// AddImage adds an image. It is a single event.
	AddImage struct{ Name string }
	// ChangeVM does something to a VM, given by ID or name. It is a single event.
	ChangeVM struct {
		VM     string
		Action VMAction
	}
)

// VMAction is something that an administrator or an accident does to a VM.
type VMAction string

// The values of VMAction.
const (
	DestroyVM    VMAction = "destroy"
	PowerOffVM   VMAction = "power-off"
	LoseVM       VMAction = "lose"
	ResumeVM     VMAction = "resume"
	RetryVM      VMAction = "retry"
	LockVM       VMAction = "lock"
	UnlockVM     VMAction = "unlock"
	BackUpVM     VMAction = "back-up"
	FinishBackup VMAction = "finish-backup"
)

// HangGuest freezes the Talos in a VM, given by ID or name. The VM stays RUNNING.
type HangGuest struct{ VM string }

// Faults of Omni.
type (
	// OmniDown fails every call and breaks the watches.
	OmniDown struct{}
	// OmniHang leaves every new call unanswered.
	OmniHang struct{}
	// OmniSlow holds every new call back.
	OmniSlow struct{ Delay time.Duration }
	// LoseOmniReplies lets the next Count calls of a method, such as "Create", take effect, and fails them.
	LoseOmniReplies struct {
		Method string
		Count  int
	}
	// BreakOmniWatches ends the open watches. It is a single event.
	BreakOmniWatches struct{}
	// DisconnectAfter sets how long a silent machine counts as connected. A negative delay means for ever.
	DisconnectAfter struct{ Delay time.Duration }
	// LockCluster locks a cluster, given by its name in Omni.
	LockCluster struct{ Cluster string }
	// UnlockCluster unlocks it. It is a single event.
	UnlockCluster struct{ Cluster string }
	// AddPatch adds a config patch to a cluster, given by its name in Omni. It is a single event.
	AddPatch struct{ Cluster, ID, Data string }
	// RotateOmniKey revokes the service account's key. Env has the new one. It is a single event.
	RotateOmniKey struct{}
)

// KillProvider kills a manager as a crash would: "core", "infrastructure", "bootstrap", "control-plane" or "addon".
// It is then restarted.
type KillProvider struct{ Provider string }
