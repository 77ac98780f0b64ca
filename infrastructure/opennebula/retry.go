package opennebula

import (
	"slices"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/omnebula/omnebula/api/shared"
	one "github.com/omnebula/omnebula/internal/opennebula"
)

// retries notices changes of a Cluster's retry annotation. The value at first sight asks for nothing, so a restart or
// a move repeats no retry.
type retries struct {
	seen  bool
	value string
}

func (r *retries) asked(cluster *clusterv1.Cluster) bool {
	if cluster == nil {
		return false
	}
	earlier := *r
	*r = retries{seen: true, value: cluster.Annotations[shared.RetryAnnotation]}
	return earlier.seen && earlier.value != r.value
}

func retryAsked(before, after client.Object) bool {
	return before.GetAnnotations()[shared.RetryAnnotation] != after.GetAnnotations()[shared.RetryAnnotation]
}

// heedRetry ends the pauses between a machine's failed calls.
func (m *memory) heedRetry(cluster *clusterv1.Cluster) {
	if m.retries.asked(cluster) {
		m.create, m.confirm, m.terminate = backoff{}, backoff{}, backoff{}
	}
}

// heedRetry ends the pauses between a cluster's failed calls, and has its router's broken VMs looked at.
func (m *clusterMemory) heedRetry(cluster *clusterv1.Cluster) {
	if m.retries.asked(cluster) {
		m.allocate, m.instantiate, m.balance, m.terminate, m.reserve, m.sweep = backoff{}, backoff{}, backoff{}, backoff{}, backoff{}, backoff{}
		m.retryRouter = true
	}
}

// giveUpOn dooms the VMs that were broken at a retry and still are, if the router has no room for another try.
func (m *clusterMemory) giveUpOn(plan routerPlan) routerPlan {
	if m.retryRouter && plan.create == 0 && len(plan.starting) == 0 {
		m.givenUp = slices.Clone(plan.broken)
	}
	m.retryRouter = false
	var broken []one.VM
	for _, vm := range plan.broken {
		if slices.ContainsFunc(m.givenUp, func(earlier one.VM) bool { return earlier.ID == vm.ID }) {
			plan.doomed = append(plan.doomed, vm)
		} else {
			broken = append(broken, vm)
		}
	}
	if len(broken) == len(plan.broken) {
		m.givenUp = nil
	}
	plan.broken = broken
	return plan
}
