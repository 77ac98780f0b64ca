package opennebula

import (
	"cmp"
	"context"
	"slices"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/progress"
)

func (p *clusterPass) converge(ctx context.Context) error {
	if p.cluster == nil {
		return progress.Waitf(infrav1.WaitingForOwnerReason, "no Cluster names this object in spec.infrastructureRef yet")
	}
	if err := p.look(ctx); err != nil {
		return err
	}
	placement := p.convergePlacement(ctx)
	outcome := weightiest(p.convergeVirtualIP(ctx), p.convergeRouter(ctx), placement)
	if placement != nil || !carriesMachines(p.infra) {
		return outcome
	}
	if p.infra.Spec.ControlPlaneEndpoint.Host == "" {
		if err := p.save(ctx, func() { p.infra.Spec.ControlPlaneEndpoint = endpointOf(p.infra, p.cluster) }); err != nil {
			return err
		}
	}
	p.infra.Status.Initialization.Provisioned = new(true)
	return outcome
}

// carriesMachines reports whether machines would find what they need. One running router VM is enough for that.
func carriesMachines(infra *infrav1.OpenNebulaCluster) bool {
	router := infra.Status.Router
	return (infra.Spec.Router == nil || (router != nil && router.RunningReplicas > 0)) &&
		(infra.Spec.VirtualIP == nil || infra.Status.VirtualIP != "")
}

// endpointOf returns the endpoint to publish, which may be none. Core would prefer it to Omni's proxy, though the
// kubeconfig of an OmniControlPlane works only there; for such a cluster the address is a second way in.
func endpointOf(infra *infrav1.OpenNebulaCluster, cluster *clusterv1.Cluster) clusterv1.APIEndpoint {
	switch spec, status := infra.Spec, infra.Status; {
	case controlplanev1.NameOfOmniControlPlane(cluster) != "":
	case spec.LoadBalancer != nil:
		return clusterv1.APIEndpoint{Host: cmp.Or(status.Router.PublicIP, status.Router.PrivateIP), Port: spec.LoadBalancer.Ports[0]}
	case spec.VirtualIP != nil:
		return clusterv1.APIEndpoint{Host: status.VirtualIP, Port: spec.VirtualIP.Port}
	}
	return clusterv1.APIEndpoint{}
}

// weightiest returns the first outcome that says something, and looks again as soon as any of them would.
func weightiest(outcomes ...error) error {
	first := cmp.Or(outcomes...)
	if i := slices.IndexFunc(outcomes, func(err error) bool { return err != nil && !isInterim(progress.AsWait(err)) }); i >= 0 {
		first = outcomes[i]
	}
	wait := progress.AsWait(first)
	if wait == nil {
		return first
	}
	result, err := progress.Result(outcomes...)
	if err != nil {
		return err
	}
	return wait.RetryAfter(result.RequeueAfter)
}
