package openchami

import (
	"context"
	"errors"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/annotations"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/apiobject"
	"github.com/omnebula/omnebula/internal/connection"
	chami "github.com/omnebula/omnebula/internal/openchami"
	"github.com/omnebula/omnebula/internal/ownership"
	"github.com/omnebula/omnebula/internal/progress"
)

// look returns the user's session with its latest inventory, and makes no call.
func look(ctx context.Context, pool *sessionPool, user connection.User) (*chami.Session, *chami.Inventory, error) {
	session, err := pool.For(ctx, user)
	if err != nil {
		return nil, nil, err
	}
	inventory, err := session.Inventory()
	return session, inventory, err
}

// owners are the objects above a machine. Any may be missing.
type owners struct {
	cluster *clusterv1.Cluster
	infra   *infrav1.OpenCHAMICluster
	machine *clusterv1.Machine
}

func ownersOf(ctx context.Context, reader client.Reader, m *infrav1.OpenCHAMIMachine) (found owners, err error) {
	if found.machine, err = machineOf(ctx, reader, m); err != nil {
		return found, err
	}
	if found.cluster, err = ownership.ClusterOf(ctx, reader, m); err != nil {
		return found, err
	}
	found.infra, err = infrastructureOf(ctx, reader, found.cluster)
	return found, err
}

func machineOf(ctx context.Context, reader client.Reader, m *infrav1.OpenCHAMIMachine) (*clusterv1.Machine, error) {
	return apiobject.Find[clusterv1.Machine](ctx, reader, m.Namespace, ownership.OwnerName(m, "Machine"))
}

// failureDomain returns the domain that the Machine asks for, or nil.
func (o owners) failureDomain() (*infrav1.OpenCHAMIFailureDomain, error) {
	name := o.machine.Spec.FailureDomain
	if name == "" {
		return nil, nil
	}
	for _, domain := range o.failureDomains() {
		if domain.Name == name {
			return &domain, nil
		}
	}
	return nil, progress.Waitf(infrav1.UnknownFailureDomainReason, "Machine %s asks for the failure domain %q, which no OpenCHAMICluster of its cluster declares", o.machine.Name, name)
}

func (o owners) failureDomains() []infrav1.OpenCHAMIFailureDomain {
	if o.infra == nil {
		return nil
	}
	return o.infra.Spec.FailureDomains
}

func (o owners) joined() bool { return o.machine != nil && o.machine.Status.NodeRef.IsDefined() }

// errOutdated ends a pass that began with objects older than the API server's. Their update brings the next one.
var errOutdated = errors.New("the cache is behind")

// requireCurrent asks the API server before the outside world is changed. An outdated stage could repeat a
// reset, and a pause that the cache has missed may be a move, after which another manager has the node.
func requireCurrent(ctx context.Context, live client.Reader, m *infrav1.OpenCHAMIMachine) error {
	current, err := apiobject.Find[infrav1.OpenCHAMIMachine](ctx, live, m.Namespace, m.Name)
	if err != nil {
		return err
	}
	if current == nil || current.ResourceVersion != m.ResourceVersion {
		return errOutdated
	}
	cluster, err := ownership.ClusterOf(ctx, live, m)
	if cluster != nil && (annotations.IsPaused(cluster, m) || ownership.MovedAway(cluster)) {
		return errOutdated
	}
	return err
}
