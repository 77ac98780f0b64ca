package daemon

import (
	"context"
	"maps"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/omnebula/omnebula/internal/sandbox"
)

var deployments = map[string]client.ObjectKey{
	"core":           {Namespace: "capi-system", Name: "capi-controller-manager"},
	"infrastructure": {Namespace: "omnebula-infrastructure-system", Name: "omnebula-infrastructure-controller-manager"},
	"bootstrap":      {Namespace: "omnebula-bootstrap-system", Name: "omnebula-bootstrap-controller-manager"},
	"control-plane":  {Namespace: "omnebula-control-plane-system", Name: "omnebula-control-plane-controller-manager"},
	"addon":          {Namespace: "omnebula-addon-system", Name: "omnebula-addon-controller-manager"},
}

func (d *daemon) killProvider(_ context.Context, f sandbox.KillProvider) (undo, error) {
	if err := checkOneOf("provider", f.Provider, slices.Collect(maps.Keys(deployments))); err != nil {
		return nil, err
	}
	return nil, d.cluster.KillDeployment(deployments[f.Provider])
}
