package openchami

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	bootstrapv1 "github.com/omnebula/omnebula/api/bootstrap/v1alpha1"
	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/apiobject"
	"github.com/omnebula/omnebula/internal/nodepool"
	chami "github.com/omnebula/omnebula/internal/openchami"
	"github.com/omnebula/omnebula/internal/progress"
)

// bootstrap is a Machine's bootstrap data, by the way that it reaches the node. At most one field is set.
type bootstrap struct {
	// join becomes kernel arguments.
	join []byte
	// cloudInit goes to the metadata service.
	cloudInit []byte
}

func (r *machineReconciler) bootstrapOf(ctx context.Context, m *infrav1.OpenCHAMIMachine, machine *clusterv1.Machine, session *chami.Session) (bootstrap, error) {
	name := ptr.Deref(machine.Spec.Bootstrap.DataSecretName, "")
	if name == "" {
		return bootstrap{}, nil // Cluster API's way to say that the machine needs none.
	}
	secret, err := apiobject.Find[corev1.Secret](ctx, r.live, m.Namespace, name)
	if err != nil {
		return bootstrap{}, err
	}
	if secret == nil || len(secret.Data["value"]) == 0 {
		return bootstrap{}, progress.Waitf(clusterv1.WaitingForBootstrapDataReason, "waiting for Secret %s to hold the bootstrap data under the key \"value\"", name)
	}
	data, err := routeBootstrap(m.Spec.OpenCHAMIMachineSettings, bootstrapv1.NameOfOmniConfig(machine) != "", secret.Data["value"], string(secret.Data["format"]))
	if err != nil || data.cloudInit == nil {
		return data, err
	}
	store, err := metadataOf(session)
	if err != nil {
		return bootstrap{}, err
	}
	if err := store.Check(data.cloudInit); err != nil {
		return bootstrap{}, progress.Waitf(infrav1.CloudInitRefusedReason, "the bootstrap data in Secret %s would not arrive unchanged: %v", name, err)
	}
	return data, nil
}

// routeBootstrap decides how the data may travel.
func routeBootstrap(settings infrav1.OpenCHAMIMachineSettings, fromOmni bool, value []byte, format string) (bootstrap, error) {
	switch {
	case settings.Boot.Talos != nil || fromOmni:
		return bootstrap{join: value}, nil
	case settings.CloudInit == nil:
		return bootstrap{}, progress.Waitf(infrav1.CloudInitRefusedReason,
			"the metadata service would show the bootstrap data to anyone on its network; set spec.cloudInit.exposure to Public to accept that")
	case format != "" && format != "cloud-config":
		return bootstrap{}, progress.Waitf(infrav1.CloudInitRefusedReason, "the bootstrap data has the format %q, and the metadata service carries only cloud-config", format)
	}
	return bootstrap{cloudInit: value}, nil
}

func metadataOf(session *chami.Session) (chami.MetadataStore, error) {
	store, configured := session.Metadata()
	if !configured {
		return nil, progress.Waitf(infrav1.CloudInitRefusedReason, "the OpenCHAMIConnection names no metadata service; set its spec.metadata")
	}
	return store, nil
}

// publishCloudInit hangs the data on the claim, which is a group of just this node.
func (r *machineReconciler) publishCloudInit(ctx context.Context, m *infrav1.OpenCHAMIMachine, l lease, data []byte) error {
	store, err := metadataOf(l.session)
	if err != nil {
		return err
	}
	if time.Since(l.memory.claimedAt) < r.timing.GroupCache {
		return progress.Waitf(infrav1.CloudInitPendingReason, "giving the metadata service %s to learn of the group %s", r.timing.GroupCache, nodepool.Label(l.xname))
	}
	if err := r.save(ctx, m, func() { m.Spec.Allocation.CloudInit = true }); err != nil {
		return err
	}
	return l.change(ctx, func() error {
		return l.wrote("cannot publish the cloud-init data", store.Put(ctx, nodepool.Label(l.xname), data))
	})
}

// withdrawCloudInit needs no claim. Under someone else's, it removes only what is still the machine's own data.
func (r *machineReconciler) withdrawCloudInit(ctx context.Context, m *infrav1.OpenCHAMIMachine, l lease) error {
	if !m.Spec.Allocation.CloudInit {
		return nil
	}
	store, err := metadataOf(l.session)
	if err != nil {
		return err
	}
	claim, err := l.readClaim(ctx)
	if err != nil {
		return err
	}
	ours := claim == nil || l.owns(claim)
	if !ours {
		if ours, err = r.stillServed(ctx, m, l, store); err != nil {
			return err
		}
	}
	if ours {
		if err := store.Delete(ctx, nodepool.Label(l.xname)); err != nil {
			return explain("cannot withdraw the cloud-init data of node "+l.xname, err)
		}
	}
	if time.Since(l.memory.unansweredAt) < r.timing.Settle {
		return nil // A late write may bring the data back, so the release deletes it once more.
	}
	return r.save(ctx, m, func() { m.Spec.Allocation.CloudInit = false })
}

// stillServed compares the group's content with the bootstrap data, which core deletes only after the machine.
func (r *machineReconciler) stillServed(ctx context.Context, m *infrav1.OpenCHAMIMachine, l lease, store chami.MetadataStore) (bool, error) {
	machine, err := machineOf(ctx, r.live, m)
	if machine == nil {
		return false, err
	}
	secret, err := apiobject.Find[corev1.Secret](ctx, r.live, m.Namespace, ptr.Deref(machine.Spec.Bootstrap.DataSecretName, ""))
	if secret == nil {
		return false, err
	}
	served, err := store.Holds(ctx, nodepool.Label(l.xname), secret.Data["value"])
	return served, explain("cannot read the cloud-init data of node "+l.xname, err)
}
