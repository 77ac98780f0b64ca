package omnicontrolplane

import (
	"context"
	"errors"
	"fmt"
	"time"

	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/cluster-api/util/secret"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/internal/omni"
	"github.com/omnebula/omnebula/internal/ownership"
	"github.com/omnebula/omnebula/internal/progress"
)

// nodeMatchTimeout bounds one pass's calls to the workload cluster.
const nodeMatchTimeout = 15 * time.Second

// matchNodes gives the Nodes of adopted members their providerID, which their kubelets were never told.
func (r *reconciler) matchNodes(ctx context.Context, p *pass, remote omni.Reader) error {
	wanted := unmatchedNodes(p, remote)
	if len(wanted) == 0 {
		return nil
	}
	stored, err := r.readKubeconfig(ctx, p, secret.Name(ownership.ClusterName(p.controlPlane), secret.Kubeconfig))
	if err != nil {
		return err
	}
	kubeconfig, err := omni.ParseKubeconfig(stored.Data[secret.KubeconfigDataName])
	if err != nil {
		return progress.Waitf(controlplanev1.NodeUnmatchedReason, "waiting for the kubeconfig")
	}
	failure := &r.memoryOf(p.controlPlane).nodeMatch
	if !failure.stands(r.clock.Now()) {
		nodes, err := kubeconfig.Nodes()
		if err == nil {
			err = setProviderIDs(ctx, nodes, wanted)
		}
		if err == nil {
			return nil
		}
		*failure = refusal{words: err.Error(), at: r.clock.Now()}
	}
	return progress.Waitf(controlplanev1.NodeUnmatchedReason, "%s", failure.words).RetryAfter(refusalRetry)
}

// unmatchedNodes returns, by Node name, the providerIDs of the adopted members for which core has found no Node.
func unmatchedNodes(p *pass, remote omni.Reader) map[string]string {
	wanted := map[string]string{}
	for _, member := range p.controlPlane.Spec.Adopt.Members {
		machine := p.objects.machines[member.Machine]
		if member.ProviderIDPatch || machine == nil || isPaused(machine) || !machine.DeletionTimestamp.IsZero() {
			continue
		}
		// A Node that was deleted registers again without a providerID.
		matched := machine.Status.NodeRef.IsDefined() && !nodeIsDeleted(machine)
		config, identity := p.objects.configOf(machine), omni.Get[*omnires.ClusterMachineIdentity](remote, member.ID)
		if !matched && config != nil && identity != nil && config.Status.Machine.ID == member.ID && inCluster(remote, p.owner, member.ID) {
			wanted[identity.TypedSpec().Value.GetNodename()] = config.Status.Machine.ProviderID
		}
	}
	return wanted
}

func setProviderIDs(ctx context.Context, nodes corev1client.NodeInterface, wanted map[string]string) error {
	ctx, cancel := context.WithTimeout(ctx, nodeMatchTimeout)
	defer cancel()
	list, err := nodes.List(ctx, metav1.ListOptions{})
	if err != nil {
		return fmt.Errorf("listing the cluster's Nodes: %w", err)
	}
	var troubles []string
	for i := range list.Items {
		node := &list.Items[i]
		switch providerID := wanted[node.Name]; {
		case providerID == "" || providerID == node.Spec.ProviderID:
		case node.Spec.ProviderID != "":
			troubles = append(troubles, fmt.Sprintf("Node %s has the providerID %s, and its Machine %s", node.Name, node.Spec.ProviderID, providerID))
		default:
			patch := fmt.Appendf(nil, `{"spec":{"providerID":%q}}`, providerID)
			if _, err := nodes.Patch(ctx, node.Name, types.MergePatchType, patch, metav1.PatchOptions{}); err != nil {
				return fmt.Errorf("setting the providerID of Node %s: %w", node.Name, err)
			}
		}
		delete(wanted, node.Name)
	}
	for name := range wanted {
		troubles = append(troubles, "waiting for Node "+name)
	}
	if len(troubles) > 0 {
		return errors.New(progress.List(troubles))
	}
	return nil
}

func nodeIsDeleted(machine *clusterv1.Machine) bool {
	return conditions.GetReason(machine, clusterv1.MachineNodeReadyCondition) == clusterv1.MachineNodeDeletedReason
}
