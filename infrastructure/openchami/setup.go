// Package openchami holds the controllers that turn Machines into bare-metal nodes of an OpenCHAMI inventory.
package openchami

import (
	"context"
	"errors"
	"net/http"
	"time"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/infrastructure/openchami/remediation"
	"github.com/omnebula/omnebula/internal/connection"
	chami "github.com/omnebula/omnebula/internal/openchami"
	"github.com/omnebula/omnebula/internal/provider"
)

// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=openchamiconnections;openchamimachines,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=openchamiclusters,verbs=get;list;watch
// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=openchamiconnections/status;openchamiclusters/status;openchamimachines/status,verbs=patch
// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create;patch

// Timing holds the controllers' intervals.
type Timing struct {
	chami.Timing
	// FirstRetry is the pause after a step that did not get what it wanted. It doubles up to SlowestRetry.
	FirstRetry, SlowestRetry time.Duration
	// Settle is how long a service may go on with a request after it was accepted, or after we stopped listening.
	Settle time.Duration
	// GroupCache is how long a metadata service may take to learn of a new group in the inventory.
	GroupCache time.Duration
	// PowerPatience is how long a node that is bound for quarantine anyway is given to turn off.
	PowerPatience time.Duration
}

// DefaultTiming is the timing of a released manager.
var DefaultTiming = Timing{
	Timing:     chami.DefaultTiming,
	FirstRetry: 2 * time.Second, SlowestRetry: 30 * time.Second, Settle: time.Minute,
	GroupCache: 5*time.Minute + 15*time.Second, PowerPatience: 5 * time.Minute,
}

type sessionPool = connection.Pool[*chami.Session]

// Setup adds the controllers of the OpenCHAMI kinds to the manager.
func Setup(ctx context.Context, mgr ctrl.Manager, options provider.Options, timing Timing) error {
	pool, err := connection.NewPool(mgr, chami.Kind(timing.Timing))
	if err != nil {
		return err
	}
	clusters := &clusterReconciler{client: mgr.GetClient(), pool: pool, options: options}
	machines := &machineReconciler{
		client: mgr.GetClient(), live: mgr.GetAPIReader(), events: mgr.GetEventRecorder("openchamimachine"),
		factory: &http.Client{Timeout: timing.CallTimeout}, pool: pool, options: options, timing: timing,
	}
	return errors.Join(
		pool.Manage(mgr),
		pool.Guard(mgr, &infrav1.OpenCHAMICluster{}, func() client.ObjectList { return &infrav1.OpenCHAMIClusterList{} }),
		pool.Guard(mgr, &infrav1.OpenCHAMIMachine{}, func() client.ObjectList { return &infrav1.OpenCHAMIMachineList{} }),
		clusters.setup(mgr),
		machines.setup(ctx, mgr),
		remediation.Setup(mgr, func(ctx context.Context, m *infrav1.OpenCHAMIMachine, beforeReset func() error) error {
			return powerCycle(ctx, pool, m, beforeReset)
		}, options),
	)
}
