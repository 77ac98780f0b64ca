package pivot

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/omnebula/omnebula/internal/apiobject"
)

// reconciles returns nil once the controllers have rebuilt the status, none of which is copied. A Machine has a Node
// only when its providers have found its machine again, and core has reached the workload cluster.
func (s *side) reconciles(ctx context.Context, options Options, names []string) error {
	found, namespace := objects{}, options.Namespace
	core := kindInfo{version: clusterv1.GroupVersion.Version}
	if err := s.read(ctx, found, kinds{clusterKind: core, machineKind: core}, namespace); err != nil {
		return err
	}
	if len(names) == 0 {
		for _, cluster := range found.where(isCluster).sorted() {
			names = append(names, cluster.GetName())
		}
	}
	if len(names) == 0 {
		return fmt.Errorf("the %s has no Cluster in namespace %s", s.role, namespace)
	}
	var waits []string
	for _, name := range names {
		cluster := found[key{clusterKind, namespace, name}]
		if cluster == nil {
			return fmt.Errorf("the %s has no Cluster %s in namespace %s", s.role, name, namespace)
		}
		if status, _ := conditionOf(cluster, clusterv1.PausedCondition); status != metav1.ConditionFalse || flag(cluster, "spec", "paused") {
			waits = append(waits, fmt.Sprintf("the %s's controllers to take up %s", s.role, keyOf(cluster)))
		}
	}
	for _, o := range found.sorted() {
		ours := slices.Contains(names, text(o, "spec", "clusterName")) || (isCluster(o) && slices.Contains(names, o.GetName()))
		if wait := options.awaited(o); wait != "" && ours && !apiobject.IsDeleting(o) && !hasAnnotation(o, clusterv1.PausedAnnotation) {
			waits = append(waits, wait)
		}
	}
	return awaitAll(waits)
}

func (o Options) awaited(moved object) string {
	if o.NodesOptional && kindOf(moved) == machineKind {
		return ""
	}
	return unready(moved)
}

// unready says what a Cluster or a Machine lacks of what clusterctl asks before a move, or "".
func unready(o object) string {
	because := func(what string, conditions ...string) string {
		for _, condition := range conditions {
			if status, message := conditionOf(o, condition); status != metav1.ConditionTrue && message != "" {
				return fmt.Sprintf("%s %s (%s)", keyOf(o), what, message)
			}
		}
		return fmt.Sprintf("%s %s", keyOf(o), what)
	}
	initialized, _ := conditionOf(o, clusterv1.ClusterControlPlaneInitializedCondition)
	switch {
	case kindOf(o) == machineKind && text(o, "status", "nodeRef", "name") == "":
		return because("to have a Node", clusterv1.InfrastructureReadyCondition, clusterv1.BootstrapConfigReadyCondition, clusterv1.MachineNodeHealthyCondition)
	case !isCluster(o):
		return ""
	case !flag(o, "status", "initialization", "infrastructureProvisioned"):
		return because("to have its infrastructure", clusterv1.InfrastructureReadyCondition)
	case initialized != metav1.ConditionTrue:
		return because("to have a control plane", clusterv1.ClusterControlPlaneAvailableCondition)
	default:
		return ""
	}
}
