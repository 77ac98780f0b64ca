package record

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	bootstrapv1 "github.com/omnebula/omnebula/api/bootstrap/v1alpha1"
	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/api/shared"
)

// Cause is what one object says stands in the way.
type Cause struct {
	Kind, Name      string
	Reason, Message string
	Since           time.Time
	// Failure means that waiting is unlikely to end it.
	Failure bool
}

// The reasons of causes that no condition states.
const (
	PausedReason               = "Paused"
	WaitingForControllerReason = "WaitingForController"
	WaitingForMachinesReason   = "WaitingForMachines"
	WaitingForNodeReason       = "WaitingForNode"
)

// Reasons of conditions that take a person to end, the more fundamental first.
var (
	badConnections = []string{shared.ConnectionNotFoundReason, shared.InvalidConnectionReason, shared.AuthenticationFailedReason, shared.InstallationChangedReason}
	// unobservable are those that say nothing of the machine itself.
	unobservable = slices.Concat(badConnections, []string{
		shared.UnreachableReason, shared.ConnectingReason, infrav1.ServiceUnavailableReason, infrav1.VMNotOwnedReason, clusterv1.InternalErrorReason,
	})
	refusals = slices.Concat(badConnections, []string{infrav1.NotAuthorizedReason, infrav1.RequestRefusedReason})
	// losses are those after which a machine does not come back by itself.
	losses    = []string{infrav1.VMFailedReason, infrav1.VMGoneReason, infrav1.HostLostReason, infrav1.ClaimLostReason, infrav1.NodeChangedReason}
	obstacles = slices.Concat(refusals, []string{
		infrav1.QuotaExceededReason, infrav1.NoFreeLeaseReason, infrav1.ReferenceNotFoundReason, infrav1.AmbiguousReferenceReason,
		infrav1.InvalidSettingsReason, infrav1.VMUnschedulableReason, infrav1.VMFailedReason, infrav1.ImageFailedReason, infrav1.RouterFailedReason,
		infrav1.ImageNotOwnedReason, infrav1.ImageTooNewReason, infrav1.TalosVersionUnknownReason, infrav1.UnknownFailureDomainReason,
		infrav1.InvalidRequirementsReason, infrav1.NetworkMismatchReason, infrav1.ConnectionMismatchReason, shared.AdoptionRefusedReason,
		infrav1.InvalidPoolReason, infrav1.NoFreeHostReason, infrav1.NoFreeNodeReason, infrav1.NodeUnavailableReason, infrav1.PowerFailedReason,
		infrav1.BootInvalidReason, infrav1.KernelArgsTooLongReason, infrav1.BootScriptEscapedReason, infrav1.WrongBootInterfaceReason,
		infrav1.ForeignBootEntryReason, infrav1.CloudInitRefusedReason,
		bootstrapv1.InvalidConfigReason, bootstrapv1.JoinTokenUnavailableReason, bootstrapv1.DataSecretTakenReason,
	})
	// halts are those of a machine that is down and may come back.
	halts        = []string{infrav1.VMNotRunningReason, infrav1.HostDisconnectedReason}
	outages      = slices.Concat(losses, halts, []string{infrav1.RouterFailedReason}, badConnections)
	syncFailures = slices.Concat(badConnections, []string{
		controlplanev1.InvalidTemplateReason, controlplanev1.SourceMissingReason, controlplanev1.RefusedReason,
		controlplanev1.NameTakenReason, controlplanev1.ClusterVanishedReason,
	})
	upgradeFailures = []string{controlplanev1.UpgradeRefusedReason, controlplanev1.PreChecksFailedReason, controlplanev1.ManifestSyncFailedReason}
)

// source is an object with conditions. Its methods return nil for a condition that is absent.
type source struct {
	kind, name string
	conditions []metav1.Condition
}

func (s source) when(conditionType string, statuses ...metav1.ConditionStatus) *Cause {
	condition := meta.FindStatusCondition(s.conditions, conditionType)
	if condition == nil || !slices.Contains(statuses, condition.Status) {
		return nil
	}
	return &Cause{Kind: s.kind, Name: s.name, Reason: condition.Reason, Message: condition.Message, Since: condition.LastTransitionTime.UTC()}
}

// denies returns the cause of a condition that is false.
func (s source) denies(conditionType string) *Cause {
	return s.when(conditionType, metav1.ConditionFalse)
}

// lacks returns the cause of a condition that is false or unknown.
func (s source) lacks(conditionType string) *Cause {
	return s.when(conditionType, metav1.ConditionFalse, metav1.ConditionUnknown)
}

// affirms returns the cause of a condition that is true while something goes on.
func (s source) affirms(conditionType string) *Cause {
	return s.when(conditionType, metav1.ConditionTrue)
}

func (s source) says(reason, message string) *Cause {
	return &Cause{Kind: s.kind, Name: s.name, Reason: reason, Message: message}
}

// among returns the cause if it has one of the reasons, or nil.
func (c *Cause) among(reasons ...string) *Cause {
	if c == nil || !slices.Contains(reasons, c.Reason) {
		return nil
	}
	return c
}

// failure returns the cause as one that takes a person to end.
func (c *Cause) failure() *Cause {
	if c == nil {
		return nil
	}
	marked := *c
	marked.Failure = true
	return &marked
}

// foremost returns the first cause with the earliest of the reasons, or nil.
func foremost(reasons []string, causes []*Cause) (found *Cause) {
	for _, cause := range causes {
		if cause == nil {
			continue
		}
		if rank := slices.Index(reasons, cause.Reason); rank >= 0 {
			found, reasons = cause, reasons[:rank]
		}
	}
	return found
}
