package localcluster

import (
	"context"
	"net/netip"
)

// ServiceNetwork is the range of the Services' addresses in a cluster whose pods have networks of their own.
type ServiceNetwork struct{ netip.Prefix }

// APIAddress is where pods look for the API server. The caller must forward it there.
func (n ServiceNetwork) APIAddress() netip.AddrPort {
	return netip.AddrPortFrom(n.Masked().Addr().Next(), 443)
}

// startForKubelet starts the controllers that turn Deployments into Pods. The issuer is the only stand-in.
func (c *Cluster) startForKubelet(ctx context.Context, services ServiceNetwork) error {
	err := c.startOwnAPIServer(ctx, []string{
		"--service-cluster-ip-range=" + services.String(),
		"--enable-aggregator-routing", // Webhook calls go straight to a pod, so they need no kube-proxy.
	}, services.APIAddress().Addr().AsSlice())
	if err != nil {
		return err
	}
	s := c.ownStandIns()
	err = s.startControllerManager(
		"--root-ca-file="+c.state.path("apiserver", "ca.crt"),
		// Repeating the flag adds to the list.
		"--controllers=deployment-controller,replicaset-controller,endpoints-controller,endpointslice-controller,"+
			"node-lifecycle-controller,root-ca-certificate-publisher-controller",
	)
	if err != nil {
		return err
	}
	if err := c.prepareIssuer(ctx); err != nil {
		return err
	}
	return s.runControllers(c.certManagerControllers()...)
}
