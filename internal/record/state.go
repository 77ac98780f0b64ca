package record

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
)

// State is a cluster's state in the words of OneKS, OpenNebula's own Kubernetes service.
type State string

// The states. OneKS's DONE is not among them, since a record goes with its cluster.
const (
	Pending               State = "PENDING"
	Provisioning          State = "PROVISIONING"
	ProvisioningFailure   State = "PROVISIONING_FAILURE"
	Running               State = "RUNNING"
	Scaling               State = "SCALING"
	ScalingFailure        State = "SCALING_FAILURE"
	Upgrading             State = "UPGRADING"
	UpgradingFailure      State = "UPGRADING_FAILURE"
	Warning               State = "WARNING"
	Deprovisioning        State = "DEPROVISIONING"
	DeprovisioningFailure State = "DEPROVISIONING_FAILURE"
)

// Reasons of conditions that take a person to end.
var (
	refusals  = []string{infrav1.NotAuthorizedReason, infrav1.RequestRefusedReason}
	obstacles = slices.Concat(refusals, []string{
		infrav1.QuotaExceededReason, infrav1.NoFreeLeaseReason, infrav1.ReferenceNotFoundReason, infrav1.AmbiguousReferenceReason,
		infrav1.InvalidSettingsReason, infrav1.VMUnschedulableReason, infrav1.VMFailedReason, infrav1.ImageFailedReason, infrav1.RouterFailedReason,
	})
	outages      = []string{infrav1.VMFailedReason, infrav1.VMNotRunningReason, infrav1.VMGoneReason, infrav1.RouterFailedReason}
	syncFailures = []string{
		controlplanev1.InvalidTemplateReason, controlplanev1.SourceMissingReason, controlplanev1.RefusedReason,
		controlplanev1.NameTakenReason, controlplanev1.ClusterVanishedReason,
	}
	upgrades        = []string{controlplanev1.UpgradingReason, controlplanev1.PoolsBehindReason}
	upgradeFailures = []string{controlplanev1.UpgradeRefusedReason, controlplanev1.PreChecksFailedReason, controlplanev1.ManifestSyncFailedReason}
)

// StateOf returns a cluster's state, and the reason for a failure or a warning. Only the previous state, which may be
// empty, tells a cluster that has yet to reach its first size from one that is scaling.
func StateOf(o Observation, previous State) (state State, reason string) {
	if !o.Cluster.DeletionTimestamp.IsZero() {
		return unlessFailed(Deprovisioning, DeprovisioningFailure, o.infrastructureReason(refusals))
	}
	obstacle := o.infrastructureReason(obstacles)
	syncFailure := o.controlPlaneReason(controlplanev1.SyncedCondition, syncFailures)
	if obstacle == "" {
		obstacle = syncFailure
	}
	unavailable := conditions.IsFalse(o.Cluster, clusterv1.ClusterControlPlaneAvailableCondition)
	young := previous == Pending || previous == Provisioning || previous == ProvisioningFailure
	switch initialized := ptr.Deref(o.Cluster.Status.Initialization.ControlPlaneInitialized, false); {
	case !initialized && len(o.Machines) == 0 && obstacle == "":
		return Pending, ""
	case !initialized || (young && (unavailable || o.resizing())):
		return unlessFailed(Provisioning, ProvisioningFailure, obstacle)
	}
	if failure := o.controlPlaneReason(controlplanev1.VersionsUpToDateCondition, upgradeFailures); failure != "" {
		return UpgradingFailure, failure
	}
	switch outage := o.infrastructureReason(outages); {
	case o.controlPlaneReason(controlplanev1.VersionsUpToDateCondition, upgrades) != "" || conditions.IsTrue(o.Cluster, clusterv1.ClusterRollingOutCondition):
		return unlessFailed(Upgrading, UpgradingFailure, obstacle)
	case o.resizing():
		return unlessFailed(Scaling, ScalingFailure, obstacle)
	case outage != "":
		return Warning, outage
	case unavailable:
		return Warning, clusterv1.ClusterControlPlaneNotAvailableReason
	case syncFailure != "":
		return Warning, syncFailure
	}
	return Running, ""
}

func unlessFailed(state, twin State, reason string) (State, string) {
	if reason != "" {
		return twin, reason
	}
	return state, ""
}

// resizing reports whether a group has more or fewer Machines than its size, or one that is joining or leaving.
func (o Observation) resizing() bool {
	missing := map[Group]int32{}
	for _, group := range o.groups() {
		missing[Group{Name: group.Name, Role: group.Role}] = group.Size
	}
	for _, machine := range o.Machines {
		group := Group{Name: machine.Labels[clusterv1.MachineDeploymentNameLabel], Role: Workers}
		if isControlPlane(machine) {
			group = Group{Name: o.Cluster.Spec.ControlPlaneRef.Name, Role: ControlPlane}
		}
		if group.Name == "" {
			continue
		}
		if missing[group]--; !machine.DeletionTimestamp.IsZero() || !machine.Status.NodeRef.IsDefined() {
			return true
		}
	}
	for _, count := range missing {
		if count != 0 {
			return true
		}
	}
	return false
}

// infrastructureReason returns the first of the reasons that the infrastructure or a machine has for not being ready.
func (o Observation) infrastructureReason(among []string) string {
	found := map[string]bool{}
	if o.Infrastructure != nil {
		found[whyNot(o.Infrastructure, clusterv1.ReadyCondition)] = true
	}
	for _, vm := range o.VMs {
		found[whyNot(vm, clusterv1.ReadyCondition)] = true
	}
	if i := slices.IndexFunc(among, func(reason string) bool { return found[reason] }); i >= 0 {
		return among[i]
	}
	return ""
}

func (o Observation) controlPlaneReason(condition string, among []string) string {
	if o.ControlPlane != nil && slices.Contains(among, whyNot(o.ControlPlane, condition)) {
		return whyNot(o.ControlPlane, condition)
	}
	return ""
}

func whyNot(obj conditions.Getter, conditionType string) string {
	if condition := conditions.Get(obj, conditionType); condition != nil && condition.Status == metav1.ConditionFalse {
		return condition.Reason
	}
	return ""
}
