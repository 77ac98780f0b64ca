package lifecycle

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/profile"
)

// subject is what the decisions about an existing cluster rest on.
type subject struct {
	cluster *clusterv1.Cluster
	// controlPlane is nil if it is another provider's, or not made yet.
	controlPlane *controlplanev1.OmniControlPlane
	deployments  []clusterv1.MachineDeployment
	// class is nil without a topology, or if the caller cannot see it.
	class *clusterv1.ClusterClass
	// family is nil for the reason in whyNoFamily. The API server enforces a profile all the same.
	family      *Family
	whyNoFamily string
}

func (s *Service) subject(ctx context.Context, ref Ref) (*subject, error) {
	cluster, err := s.cluster(ctx, ref)
	if err != nil {
		return nil, err
	}
	if !cluster.DeletionTimestamp.IsZero() {
		return nil, conflict("cluster %s is being deleted", ref)
	}
	found := &subject{cluster: cluster, whyNoFamily: "it has no topology"}
	if found.controlPlane, err = s.controlPlane(ctx, cluster); err != nil {
		return nil, err
	}
	var deployments clusterv1.MachineDeploymentList
	if err := s.client.List(ctx, &deployments, client.InNamespace(ref.Namespace), client.MatchingLabels{clusterv1.ClusterNameLabel: ref.Name}); err != nil {
		return nil, err
	}
	found.deployments = deployments.Items
	if !cluster.Spec.Topology.IsDefined() {
		return found, nil
	}
	return found, s.readFamily(ctx, found)
}

// controlPlane returns nil if the cluster has no OmniControlPlane.
func (s *Service) controlPlane(ctx context.Context, cluster *clusterv1.Cluster) (*controlplanev1.OmniControlPlane, error) {
	name := controlplanev1.NameOfOmniControlPlane(cluster)
	if name == "" {
		return nil, nil
	}
	controlPlane := &controlplanev1.OmniControlPlane{}
	if err := s.client.Get(ctx, client.ObjectKey{Namespace: cluster.Namespace, Name: name}, controlPlane); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return controlPlane, nil
}

func (s *Service) readFamily(ctx context.Context, into *subject) error {
	class, key := &clusterv1.ClusterClass{}, into.cluster.GetClassKey()
	if err := s.client.Get(ctx, key, class); unseen(err) {
		into.whyNoFamily = fmt.Sprintf("its ClusterClass %s is missing or hidden from you", key)
		return nil
	} else if err != nil {
		return err
	}
	into.useClass(class)
	if into.family == nil || into.family.profile.Infrastructure != profile.OpenNebula {
		return nil
	}
	connection := &infrav1.OpenNebulaConnection{}
	if err := s.client.Get(ctx, client.ObjectKey{Namespace: into.cluster.Namespace, Name: into.family.profile.Connection()}, connection); err != nil && !unseen(err) {
		return err
	}
	into.family.learnNetworks(connection)
	return nil
}

func (s *subject) useClass(class *clusterv1.ClusterClass) {
	s.class = class
	if p, err := profile.FromClass(class); err == nil {
		s.family = &Family{Namespace: class.Namespace, Name: class.Name, profile: p}
	} else {
		s.whyNoFamily = err.Error()
	}
}

func (s *subject) ref() Ref { return refOf(s.cluster) }

func (s *subject) hasTopology() bool { return s.cluster.Spec.Topology.IsDefined() }

// delays say why a change would not be acted on for now.
func (s *subject) delays() []string {
	switch {
	case ptr.Deref(s.cluster.Spec.Paused, false) || metav1.HasAnnotation(s.cluster.ObjectMeta, clusterv1.PausedAnnotation):
		return []string{"The cluster is paused, so nothing happens until that is lifted."}
	case s.controlPlane != nil && s.controlPlane.Spec.Suspend:
		return []string{"The control plane is suspended, so nothing changes in Omni until that is lifted."}
	}
	return nil
}

// ownControlPlane is for a change that, without a topology, is made in the OmniControlPlane.
func (s *subject) ownControlPlane() (*controlplanev1.OmniControlPlane, error) {
	switch ref := s.cluster.Spec.ControlPlaneRef; {
	case s.controlPlane != nil:
		return s.controlPlane, nil
	case ref.IsDefined() && controlplanev1.NameOfOmniControlPlane(s.cluster) == "":
		return nil, invalid("", "cluster %s has neither a topology nor an OmniControlPlane: edit %s %s with kubectl", s.ref(), ref.Kind, ref.Name)
	}
	return nil, conflict("cluster %s has no control plane", s.ref())
}
