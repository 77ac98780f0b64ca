package omnicontrolplane

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/controlplane/membership"
	"github.com/omnebula/omnebula/internal/omni"
	"github.com/omnebula/omnebula/internal/progress"
)

const maxCauses = 5

// reportCluster sets the part of the status that comes from Omni.
func reportCluster(p *pass, remote omni.Reader) {
	controlPlane := p.controlPlane
	controlPlane.Status.Versions = runningVersions(p, remote)
	controlPlane.Status.Strays = straysOf(p.members)
	if p.remote.bootstrapped && p.remote.uuid != "" {
		metav1.SetMetaDataAnnotation(&controlPlane.ObjectMeta, controlplanev1.ClusterUUIDAnnotation, p.remote.uuid)
	}
	if p.remote.apiReady && conditions.IsTrue(controlPlane, controlplanev1.KubeconfigReadyCondition) {
		controlPlane.Status.Initialization.ControlPlaneInitialized = new(true)
	}
	progress.Report(controlPlane, controlplanev1.EtcdHealthyCondition, controlplanev1.EtcdHealthyReason, etcdHealth(p.remote))
	progress.Report(controlPlane, controlplanev1.MachinesJoinedCondition, controlplanev1.MachinesJoinedReason, joined(p.steps))
	progress.Report(controlPlane, clusterv1.AvailableCondition, clusterv1.AvailableReason, availability(p))
}

// reportUnobserved says that Omni could not be looked at, and why. That makes no cluster unavailable.
func reportUnobserved(p *pass, cause error) {
	controlPlane := p.controlPlane
	progress.Report(controlPlane, controlplanev1.SyncedCondition, controlplanev1.SyncedReason, cause)
	synced := conditions.Get(controlPlane, controlplanev1.SyncedCondition)
	if synced.Status == metav1.ConditionTrue {
		return // It was only a write conflict.
	}
	for _, conditionType := range []string{clusterv1.AvailableCondition, controlplanev1.EtcdHealthyCondition, controlplanev1.MachinesJoinedCondition, controlplanev1.VersionsUpToDateCondition} {
		status := metav1.ConditionUnknown
		if controlPlane.Spec.OwnerID == "" {
			status = metav1.ConditionFalse
		}
		conditions.Set(controlPlane, metav1.Condition{Type: conditionType, Status: status, Reason: synced.Reason, Message: synced.Message})
	}
	// What was last known of the strays must not pass for their present state.
	controlPlane.Status.Strays, p.scaling.Waiting = nil, synced.Message
	if !controlPlane.DeletionTimestamp.IsZero() {
		reportDeleting(controlPlane, cause)
	}
}

func reportDeleting(controlPlane *controlplanev1.OmniControlPlane, outcome error) {
	condition := metav1.Condition{Type: clusterv1.DeletingCondition, Status: metav1.ConditionTrue, Reason: clusterv1.DeletionCompletedReason}
	if outcome != nil {
		condition.Reason, condition.Message = clusterv1.InternalErrorReason, progress.Shorten(strings.TrimSpace(outcome.Error()))
	}
	if wait := progress.AsWait(outcome); wait != nil {
		condition.Reason = wait.Reason
	}
	conditions.Set(controlPlane, condition)
}

// availability rests on the API, which answers only with etcd quorum. Omni's own "ready" needs a CNI.
func availability(p *pass) error {
	synced := conditions.Get(p.controlPlane, controlplanev1.SyncedCondition)
	initialized := ptr.Deref(p.controlPlane.Status.Initialization.ControlPlaneInitialized, false)
	members := slices.DeleteFunc(slices.Clone(p.steps), func(step membership.Step) bool { return !step.Machine.ControlPlane })
	switch {
	case p.members.ControlPlaneEnding:
		return progress.Waitf(clusterv1.DeletingReason, "the control plane is being deleted")
	case initialized && p.remote.apiReady:
		return nil
	case p.remote.apiReady:
		return progress.Waitf(clusterv1.NotAvailableReason, "%s", conditions.GetMessage(p.controlPlane, controlplanev1.KubeconfigReadyCondition))
	case synced != nil && synced.Status != metav1.ConditionTrue && synced.Reason != controlplanev1.SyncingReason && (!initialized || !p.remote.exists):
		return progress.Waitf(synced.Reason, "%s", synced.Message)
	case len(members) == 0:
		return progress.Waitf(clusterv1.NotAvailableReason, "%s", cmp.Or(p.scaling.Waiting, "waiting for the first control-plane Machine"))
	default:
		return progress.Waitf(clusterv1.NotAvailableReason, "%s", strings.TrimSpace("the Kubernetes API does not answer\n"+describeSteps(members)))
	}
}

func etcdHealth(remote remoteCluster) error {
	switch {
	case !remote.bootstrapped:
		return progress.Waitf(controlplanev1.EtcdNotHealthyReason, "waiting for Omni to bootstrap etcd")
	case !remote.etcdHealthy:
		return progress.Waitf(controlplanev1.EtcdNotHealthyReason, "%s", cmp.Or(remote.etcdTrouble, "waiting for Omni to check etcd"))
	default:
		return nil
	}
}

func joined(steps []membership.Step) error {
	message := describeSteps(steps)
	switch {
	case slices.ContainsFunc(steps, func(step membership.Step) bool { return step.Machine.Stray }):
		return progress.Waitf(controlplanev1.StrayMachinesReason, "%s", message)
	case message != "":
		return progress.Waitf(controlplanev1.MachinesChangingReason, "%s", message)
	default:
		return nil
	}
}

// describeSteps lists what machines wait for, a line per cause, the rarest first: those are the ones in trouble.
func describeSteps(steps []membership.Step) string {
	waiting := map[string][]string{}
	for _, step := range steps {
		if step.Waiting != "" {
			waiting[step.Waiting] = append(waiting[step.Waiting], step.Machine.Name)
		}
	}
	causes := slices.SortedFunc(maps.Keys(waiting), func(a, b string) int {
		return cmp.Or(cmp.Compare(len(waiting[a]), len(waiting[b])), cmp.Compare(a, b))
	})
	var lines []string
	for _, cause := range causes[:min(len(causes), maxCauses)] {
		lines = append(lines, fmt.Sprintf("* %s: %s", progress.List(waiting[cause]), cause))
	}
	if len(causes) > maxCauses {
		lines = append(lines, fmt.Sprintf("* and %d more causes", len(causes)-maxCauses))
	}
	return strings.Join(lines, "\n")
}
