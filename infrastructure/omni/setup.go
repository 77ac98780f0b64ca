// Package omni holds the controllers that give Machines hosts which are already registered in Omni.
package omni

import (
	"context"
	"errors"
	"time"

	"github.com/cosi-project/runtime/pkg/resource"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"
	"k8s.io/apimachinery/pkg/util/wait"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/connection"
	"github.com/omnebula/omnebula/internal/omni"
	"github.com/omnebula/omnebula/internal/provider"
)

// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=omnimachines,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=omniclusters;opennebulamachines,verbs=get;list;watch
// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=omniclusters/status;omnimachines/status,verbs=patch
// +kubebuilder:rbac:groups=controlplane.cluster.x-k8s.io,resources=omniconnections,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=controlplane.cluster.x-k8s.io,resources=omnicontrolplanes,verbs=get;list;watch
// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=clusters;machines,verbs=get;list;watch
// +kubebuilder:rbac:groups="",resources=secrets,verbs=get;list;watch

const discoveryInterval = 3 * time.Second

func watchedInOmni() []resource.Kind {
	return []resource.Kind{
		omni.KindOf[*omnires.Cluster](),
		omni.KindOf[*omnires.MachineStatus](),
		omni.KindOf[*omnires.MachineLabels](),
		omni.KindOf[*omnires.MachineClass](),
		omni.KindOf[*omnires.MachineSetNode](),
		omni.KindOf[*omnires.ClusterMachine](),
	}
}

// Setup adds the controllers of the Omni kinds to the manager. OmniMachines need kinds that the control-plane
// provider installs, perhaps later or never, and a watch on a missing kind would stop the whole manager.
func Setup(mgr ctrl.Manager, options provider.Options) error {
	clusters := &clusterReconciler{client: mgr.GetClient(), options: options}
	return errors.Join(clusters.setup(mgr), mgr.Add(manager.RunnableFunc(func(ctx context.Context) error {
		err := awaitControlPlaneKinds(ctx, mgr)
		if err == nil {
			err = setupMachines(ctx, mgr, options)
		}
		if ctx.Err() == nil {
			return err
		}
		return nil
	})))
}

func awaitControlPlaneKinds(ctx context.Context, mgr ctrl.Manager) error {
	var logged bool
	return wait.PollUntilContextCancel(ctx, discoveryInterval, true, func(context.Context) (bool, error) {
		var missing error
		for _, kind := range []string{"OmniConnection", controlplanev1.OmniControlPlaneKind} {
			_, err := mgr.GetRESTMapper().RESTMapping(controlplanev1.GroupVersion.WithKind(kind).GroupKind(), controlplanev1.GroupVersion.Version)
			missing = errors.Join(missing, err)
		}
		if missing != nil && !logged {
			logged = true
			mgr.GetLogger().Info("OmniMachines wait for the control-plane provider to be installed", "cause", missing.Error())
		}
		return missing == nil, nil
	})
}

func setupMachines(ctx context.Context, mgr ctrl.Manager, options provider.Options) error {
	pool, err := connection.NewPool(mgr, omni.ConnectionKind(watchedInOmni()...))
	if err != nil {
		return err
	}
	machines := &machineReconciler{client: mgr.GetClient(), live: mgr.GetAPIReader(), pool: pool, options: options}
	return errors.Join(
		pool.Guard(mgr, &infrav1.OmniMachine{}, func() client.ObjectList { return &infrav1.OmniMachineList{} }),
		machines.setup(ctx, mgr),
	)
}
