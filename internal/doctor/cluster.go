package doctor

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	one "github.com/omnebula/omnebula/internal/opennebula"
	"github.com/omnebula/omnebula/internal/ownership"
)

// routerSize is that of a router's VM that is made from an image.
var routerSize = one.Template{}.With("CPU", "1").With("MEMORY", "512")

// checkCluster checks what a cluster has besides its machines.
func (c *cloud) checkCluster(ctx context.Context, cluster *infrav1.OpenNebulaCluster) {
	if metav1.HasAnnotation(cluster.ObjectMeta, clusterv1.ManagedByAnnotation) {
		return
	}
	f, spec := c.finderFor(subjectOf(oneClusterKind.Kind, cluster)), cluster.Spec
	// perRouter is its floating addresses, and perVM what each of its VMs takes.
	perRouter, perVM := amounts{}, amounts{}
	for _, wanted := range []*infrav1.OpenNebulaClusterNetwork{spec.Networks.Public, spec.Networks.Private} {
		if wanted == nil {
			continue
		}
		network, ok := f.named(networks, c.survey.Networks, wanted.OpenNebulaReference)
		if !ok {
			continue
		}
		f.checkAddress(network, wanted.FloatingIP)
		perRouter[leasesOf(network)]++
		if wanted.FloatingOnly == nil || !*wanted.FloatingOnly {
			perVM[leasesOf(network)]++
		}
		if spec.VirtualIP != nil && wanted == spec.Networks.OfMachines() {
			f.checkVirtualIP(cluster, network)
		}
	}
	if spec.Router != nil {
		f.checkRouter(ctx, cluster, perRouter, perVM)
	}
	if spec.ControlPlaneAntiAffinity.Hosts > 1 {
		c.needRight(ctx, one.VMGroups)
	}
	c.wantRecords(ctx)
}

func (f finder) checkVirtualIP(cluster *infrav1.OpenNebulaCluster, network one.Surveyed) {
	f.checkAddress(network, cluster.Spec.VirtualIP.Address)
	if network.Parent != "" {
		f.Failf(NetworkCheck, "use its parent network, or set controlPlaneEndpoint in place of virtualIP",
			"network %q is a reservation, and OpenNebula reserves no address from one", network.Name)
	}
	if !metav1.HasAnnotation(cluster.ObjectMeta, infrav1.VirtualIPAnnotation) {
		f.needed[leasesOf(network)]++
	}
}

func (f finder) checkRouter(ctx context.Context, cluster *infrav1.OpenNebulaCluster, perRouter, perVM amounts) {
	router, base := cluster.Spec.Router, routerSize
	f.needRight(ctx, one.Routers)
	f.needRight(ctx, one.VMs)
	if router.Template != nil {
		template, _ := f.named(routerTemplates, f.survey.Templates, *router.Template)
		base = template.Template
	} else {
		f.needRight(ctx, one.Templates)
	}
	vms := pool{settings: infrav1.OpenNebulaMachineSettings{Image: router.Image}, replicas: max(int(router.Replicas), 1)}
	perVM.add(sizeOf(vms.settings, base), 1)
	f.addDisks(ctx, perVM, vms, base)

	routers := f.survey.Routers.Own()
	if i := slices.IndexFunc(routers, func(r one.Surveyed) bool { return isRouterOf(r, cluster) }); i >= 0 {
		vms.made = len(routers[i].RouterVMs)
	} else {
		f.needed.add(perRouter, 1)
	}
	f.needed.add(perVM, vms.replicas-vms.made)
}

// isRouterOf goes by the name if it must: a manifest has no ownerID, and so no mark.
func isRouterOf(router one.Surveyed, cluster *infrav1.OpenNebulaCluster) bool {
	labels := one.SplitLabels(router.Template.Get("LABELS"))
	if cluster.Spec.OwnerID != "" {
		return slices.Contains(labels, ownership.Mark(cluster, cluster.Spec.OwnerID))
	}
	return router.Name == cluster.Namespace+"_"+cluster.Name && slices.ContainsFunc(labels, ownership.IsMark)
}
