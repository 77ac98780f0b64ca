package teardown

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	addonsv1 "github.com/omnebula/omnebula/api/addons/v1alpha1"
	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/internal/kube"
	"github.com/omnebula/omnebula/internal/selfmanaged"
)

const callLimit = 30 * time.Second

// manager is a management cluster.
type manager struct {
	client.Client
	target kube.Target
	host   string
}

func connect(target kube.Target) (*manager, error) {
	config, err := target.RESTConfig()
	if err != nil {
		return nil, err
	}
	config.Timeout = callLimit
	scheme := runtime.NewScheme()
	if err := errors.Join(corev1.AddToScheme(scheme), clusterv1.AddToScheme(scheme), controlplanev1.AddToScheme(scheme), addonsv1.AddToScheme(scheme)); err != nil {
		return nil, err
	}
	c, err := client.New(config, client.Options{Scheme: scheme})
	return &manager{Client: c, target: target, host: config.Host}, err
}

// cluster returns nil if there is none.
func (m *manager) cluster(ctx context.Context, key types.NamespacedName) (*clusterv1.Cluster, error) {
	cluster := &clusterv1.Cluster{}
	switch err := m.Get(ctx, key, cluster); {
	case apierrors.IsNotFound(err), meta.IsNoMatchError(err):
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("asking %s: %w", m.target, err)
	}
	return cluster, nil
}

// subject is a cluster as its management cluster has it.
type subject struct {
	cluster *clusterv1.Cluster
	// controlPlane is nil if it is another provider's, or gone.
	controlPlane *controlplanev1.OmniControlPlane
	machines     []clusterv1.Machine
	// selfManaged means that the management cluster runs on these machines. others are then its other clusters.
	selfManaged bool
	others      []string
	// instances are the ServiceInstances that run on it, as namespace/name.
	instances []string
}

// parts reads what belongs to a cluster.
func (m *manager) parts(ctx context.Context, cluster *clusterv1.Cluster) (subject, error) {
	s := subject{cluster: cluster}
	if name := controlplanev1.NameOfOmniControlPlane(cluster); name != "" {
		controlPlane := &controlplanev1.OmniControlPlane{}
		if err := m.Get(ctx, client.ObjectKey{Namespace: cluster.Namespace, Name: name}, controlPlane); err == nil {
			s.controlPlane = controlPlane
		} else if !apierrors.IsNotFound(err) {
			return s, err
		}
	}
	var machines clusterv1.MachineList
	err := m.List(ctx, &machines, client.InNamespace(cluster.Namespace), client.MatchingLabels{clusterv1.ClusterNameLabel: cluster.Name})
	s.machines = machines.Items
	return s, err
}

// examine is parts, and also finds out whether the cluster manages itself.
func (m *manager) examine(ctx context.Context, cluster *clusterv1.Cluster) (subject, error) {
	s, err := m.parts(ctx, cluster)
	if err != nil {
		return s, err
	}
	if s.instances, err = m.instancesOn(ctx, cluster); err != nil {
		return s, err
	}
	if s.selfManaged, err = m.managesItself(ctx, s); err != nil || !s.selfManaged {
		return s, err
	}
	var all clusterv1.ClusterList
	if err = m.List(ctx, &all); err != nil {
		return s, fmt.Errorf("the cluster manages itself, so only an administrator can delete it: %w", err)
	}
	for _, other := range all.Items {
		if other.UID != cluster.UID {
			s.others = append(s.others, other.Namespace+"/"+other.Name)
		}
	}
	return s, nil
}

// instancesOn finds none where the user may not look, since it only serves a warning.
func (m *manager) instancesOn(ctx context.Context, cluster *clusterv1.Cluster) (names []string, _ error) {
	var list addonsv1.ServiceInstanceList
	err := m.List(ctx, &list)
	if apierrors.IsForbidden(err) {
		err = m.List(ctx, &list, client.InNamespace(cluster.Namespace))
	}
	if err != nil && !meta.IsNoMatchError(err) && !apierrors.IsNotFound(err) && !apierrors.IsForbidden(err) {
		return nil, fmt.Errorf("listing ServiceInstances: %w", err)
	}
	for _, instance := range list.Items {
		if instance.PlanNamespace() == cluster.Namespace && instance.Status.ClusterName == cluster.Name {
			names = append(names, instance.Namespace+"/"+instance.Name)
		}
	}
	return names, nil
}

// managesItself goes by the controller's word for a user who may not list Nodes, and never guesses.
func (m *manager) managesItself(ctx context.Context, s subject) (bool, error) {
	var nodes corev1.NodeList
	err := m.List(ctx, &nodes)
	if err == nil {
		return selfmanaged.RunsOn(nodes.Items, s.machines), nil
	}
	if apierrors.IsForbidden(err) {
		if s.controlPlane != nil {
			if self, known := selfmanaged.Published(s.controlPlane); known {
				return self, nil
			}
		}
		// Without a provider ID there is no Node, and a deletion that has begun is only waited for.
		if s.deleting() || !slices.ContainsFunc(s.machines, func(machine clusterv1.Machine) bool { return machine.Spec.ProviderID != "" }) {
			return false, nil
		}
	}
	return false, fmt.Errorf("cannot tell whether the cluster manages itself (if it does not, `kubectl delete cluster` is safe): %w", err)
}
