package sandbox

import "github.com/omnebula/omnebula/internal/sandbox/openchami"

// Faults of OpenCHAMI.
type (
	// OpenCHAMIDown fails every call of a service, or of all if Service is empty.
	OpenCHAMIDown struct{ Service openchami.Service }
	// LoseOpenCHAMIReplies lets the next Count calls of a method take effect, and drops their replies.
	LoseOpenCHAMIReplies struct {
		// Method is named as in Calls. The default is the one that creates a boot entry.
		Method string
		Count  int
	}
	// ExpireOpenCHAMITokens makes every token count as expired.
	ExpireOpenCHAMITokens struct{}
	// Rediscover runs the site's discovery again, which empties the exclusive groups. It is a single event.
	Rediscover struct{}
)

// Faults of a bare-metal node, given by its xname.
type (
	// UnreachableBMC drops every request to the node's BMC.
	UnreachableBMC struct{ Node string }
	// WrongBootNIC makes the node boot from another NIC than boot-service assumes.
	WrongBootNIC struct{ Node string }
	// DisableNode disables the node in SMD.
	DisableNode struct{ Node string }
	// HangNode freezes the node's system until its next reset.
	HangNode struct{ Node string }
	// PowerOffNode switches the node off by hand. It is a single event.
	PowerOffNode struct{ Node string }
	// PowerOnNode switches it on by hand. It is a single event.
	PowerOnNode struct{ Node string }
)

// FaultName implements Fault.
func (OpenCHAMIDown) FaultName() string { return "openchami/down" }

// FaultName implements Fault.
func (LoseOpenCHAMIReplies) FaultName() string { return "openchami/lose-reply" }

// FaultName implements Fault.
func (ExpireOpenCHAMITokens) FaultName() string { return "openchami/expire-tokens" }

// FaultName implements Fault.
func (Rediscover) FaultName() string { return "openchami/rediscover" }

// FaultName implements Fault.
func (UnreachableBMC) FaultName() string { return "node/unreachable-bmc" }

// FaultName implements Fault.
func (WrongBootNIC) FaultName() string { return "node/wrong-boot-nic" }

// FaultName implements Fault.
func (DisableNode) FaultName() string { return "node/disable" }

// FaultName implements Fault.
func (HangNode) FaultName() string { return "node/hang" }

// FaultName implements Fault.
func (PowerOffNode) FaultName() string { return "node/power-off" }

// FaultName implements Fault.
func (PowerOnNode) FaultName() string { return "node/power-on" }
