package teardown

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
)

func (s subject) deleting() bool { return !s.cluster.DeletionTimestamp.IsZero() }

func (s subject) orphans() bool {
	return metav1.HasAnnotation(s.cluster.ObjectMeta, controlplanev1.OrphanedAnnotation) && s.controlPlane == nil ||
		s.controlPlane != nil && s.controlPlane.Spec.DeletePolicy.Orphan
}

// needsSeed is false for orphaning, which leaves the controllers' own machines alone.
func (s subject) needsSeed() bool { return s.selfManaged && !s.orphans() }

// refusal says why the cluster may not be deleted, or why its deletion would never end.
func (s subject) refusal() error {
	name, in := s.cluster.Name, " --namespace "+s.cluster.Namespace
	protection, marked := s.cluster.Labels[controlplanev1.ProtectedLabel]
	switch {
	case marked && protection != "false" && !s.deleting():
		return fmt.Errorf("cluster %s is protected from deletion. To lift that: kubectl label%s cluster %s %s-", name, in, name, controlplanev1.ProtectedLabel)
	case ptr.Deref(s.cluster.Spec.Paused, false) || metav1.HasAnnotation(s.cluster.ObjectMeta, clusterv1.PausedAnnotation):
		return fmt.Errorf("cluster %s is paused, so nothing would be deleted. If a move paused it, finish or abort that; else unpause it", name)
	case s.controlPlane != nil && s.controlPlane.Spec.Suspend && !s.orphans():
		return fmt.Errorf("cluster %s is suspended, so its deletion would wait: unset spec.suspend of OmniControlPlane %s", name, s.controlPlane.Name)
	case s.controlPlane != nil && s.orphans() && meta.IsStatusConditionFalse(s.controlPlane.Status.Conditions, controlplanev1.DeletePolicyAcceptedCondition):
		return fmt.Errorf("cluster %s cannot be orphaned: %s", name, meta.FindStatusCondition(s.controlPlane.Status.Conditions, controlplanev1.DeletePolicyAcceptedCondition).Message)
	case s.needsSeed() && s.deleting():
		return errors.New("the cluster is deleting itself, and will stop when its controllers' node goes. A cluster that is being deleted " +
			"cannot be moved: delete what is left in Omni, the VMs in OpenNebula, and the claims and boot entries in OpenCHAMI")
	case s.needsSeed() && len(s.others) > 0:
		return fmt.Errorf("cluster %s also manages %s: delete those first, or move them with `omnebula pivot`", name, strings.Join(s.others, ", "))
	}
	return nil
}

// effects says what deleting the cluster does.
func (s subject) effects() []string {
	var lines []string
	switch {
	case s.orphans():
		lines = append(lines, "Its objects are deleted. It has deletePolicy.orphan, so "+count(len(s.machines))+" and the Omni cluster run on.")
	case s.controlPlane != nil:
		lines = append(lines, "It has "+count(len(s.machines))+". The Omni cluster is deleted, VMs are destroyed, and other machines are wiped. Their data is lost.")
	default:
		lines = append(lines, "It has "+count(len(s.machines))+". Its machines and infrastructure are deleted. Their data is lost.")
	}
	if slices.ContainsFunc(s.machines, isBareMetal) && !s.orphans() {
		lines = append(lines, "Its OpenCHAMI nodes are powered off and released. One whose wipe is not confirmed stays out of the pool.")
	}
	if len(s.instances) > 0 && !s.orphans() {
		lines = append(lines, "So is that of the ServiceInstances on it: "+strings.Join(s.instances, ", ")+".")
	}
	if s.deleting() {
		return append(lines, "Its deletion has begun already.")
	}
	if s.needsSeed() {
		lines = append(lines, "It manages itself, so its objects first move to a seed on this machine, which is removed at the end.")
	}
	if tool := GitOpsTool(s.cluster); tool != "" {
		lines = append(lines, "Warning: "+tool+" applies this cluster, and would make it again. Suspend that first.")
	}
	return lines
}

func isBareMetal(machine clusterv1.Machine) bool {
	return machine.Spec.InfrastructureRef.Kind == "OpenCHAMIMachine"
}

// GitOpsTool names the tool that applies an object, and would undo a change to it. It returns "" if there is none.
func GitOpsTool(object metav1.Object) string {
	labels := object.GetLabels()
	switch {
	case labels["kustomize.toolkit.fluxcd.io/name"] != "", labels["helm.toolkit.fluxcd.io/name"] != "":
		return "Flux"
	case object.GetAnnotations()["argocd.argoproj.io/tracking-id"] != "", labels["argocd.argoproj.io/instance"] != "":
		return "Argo CD"
	}
	return ""
}

func count(machines int) string { return english.Plural(machines, "machine", "") }

// awaited says what a deletion waits for, in the controllers' words.
func (s subject) awaited() string {
	for _, machine := range s.machines {
		if reason := deletingMessage(machine.Status.Conditions); reason != "" {
			return fmt.Sprintf("%s to go (%s: %s)", count(len(s.machines)), machine.Name, reason)
		}
	}
	reason := deletingMessage(s.cluster.Status.Conditions)
	if s.controlPlane != nil {
		if own := deletingMessage(s.controlPlane.Status.Conditions); own != "" {
			reason = own
		}
	}
	if reason == "" {
		return "the Cluster to go"
	}
	return "the Cluster to go (" + reason + ")"
}

func deletingMessage(conditions []metav1.Condition) string {
	if !meta.IsStatusConditionTrue(conditions, clusterv1.DeletingCondition) {
		return ""
	}
	return strings.Join(strings.Fields(meta.FindStatusCondition(conditions, clusterv1.DeletingCondition).Message), " ")
}
