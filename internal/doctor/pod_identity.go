package doctor

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/internal/install"
	"github.com/omnebula/omnebula/internal/record"
)

// checkPodUID looks for managers that would find their own Pod in a workload cluster, and then send Omni's token
// straight to its API server, which refuses it.
func checkPodUID(ctx context.Context, report *Report, objects *Objects) {
	throughOmni := slices.DeleteFunc(slices.Clone(objects.clusters), func(c *clusterv1.Cluster) bool { return controlplanev1.NameOfOmniControlPlane(c) == "" })
	if objects.reader == nil || len(throughOmni) == 0 {
		return
	}
	var nodes corev1.NodeList
	if err := objects.reader.List(ctx, &nodes); err != nil {
		report.About("Management cluster").Skipf(PodUIDCheck, "cannot tell whether it manages itself: %v", err)
		return
	}
	for _, cluster := range throughOmni {
		machines := slices.DeleteFunc(slices.Clone(objects.machines), func(m *clusterv1.Machine) bool {
			return m.Namespace != cluster.Namespace || m.Spec.ClusterName != cluster.Name
		})
		if record.ManagementOf(machines, nodes.Items) == record.Self {
			checkManagers(ctx, report.About(subjectOf(clusterKind.Kind, cluster)), objects.reader)
		}
	}
}

func checkManagers(ctx context.Context, found Findings, reader client.Reader) {
	managers, err := install.WithPodUID(ctx, reader)
	if err != nil {
		found.Skipf(PodUIDCheck, "it manages itself, but its providers cannot be read: %v", err)
		return
	}
	for _, manager := range managers {
		fix := fmt.Sprintf("kubectl -n %s set env deployment/%s POD_UID- (under the operator, use the provider's spec.patches: see docs/self-managed.md)",
			manager.Namespace, manager.Name)
		found.Failf(PodUIDCheck, fix, "it manages itself, and Deployment %s has POD_UID: it sends Omni's token straight to the API server, which refuses it", manager)
	}
	if len(managers) == 0 {
		found.Passf(PodUIDCheck, "it manages itself, and no provider has POD_UID")
	}
}
