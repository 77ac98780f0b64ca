package lifecycle

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/omnebula/omnebula/internal/profile"
)

// PlanCreateCluster makes a Cluster with a topology from a family of the namespace.
func (s *Service) PlanCreateCluster(ctx context.Context, namespace string, request CreateClusterRequest) (*Plan, error) {
	return newPlan(ctx, func(ctx context.Context) (*Plan, error) {
		family, err := s.Family(ctx, namespace, request.Family)
		if err != nil {
			return nil, err
		}
		cluster, err := family.newCluster(request)
		if err != nil {
			return nil, request.blame(err)
		}
		p := family.describeNew(cluster)
		p.check = s.trial(func(ctx context.Context) error { return s.create(ctx, cluster.DeepCopy(), client.DryRunAll) })
		p.write = func(ctx context.Context) error {
			err := s.create(ctx, cluster)
			p.Cluster.UID = cluster.UID
			return err
		}
		p.Manifests, err = manifests(cluster)
		return p, err
	})
}

func (s *Service) create(ctx context.Context, cluster *clusterv1.Cluster, options ...client.CreateOption) error {
	err := s.client.Create(ctx, cluster, append(options, fieldOwner)...)
	if apierrors.IsAlreadyExists(err) {
		return &Error{Reason: Conflict, Field: "name", Message: fmt.Sprintf("namespace %s has a cluster %s already", cluster.Namespace, cluster.Name), cause: err}
	}
	return err
}

func (f Family) newCluster(request CreateClusterRequest) (*clusterv1.Cluster, error) {
	if err := checkClusterName(request.Name); err != nil {
		return nil, err
	}
	inputs, err := request.allInputs(f.profile)
	if err != nil {
		return nil, err
	}
	cluster := &clusterv1.Cluster{ObjectMeta: metav1.ObjectMeta{Namespace: f.Namespace, Name: request.Name}}
	if cluster.Spec.Topology, err = f.profile.Topology(request.Kubernetes, choiceOf(request.Flavour, request.Count, inputs)); err != nil {
		return nil, f.refusal("", err)
	}
	if err := cmp.Or(f.checkNetworks("", inputs), setDescription(cluster, request.Description)); err != nil {
		return nil, err
	}
	for i, group := range request.NodeGroups {
		if _, err := f.addGroup(fmt.Sprintf("nodeGroups[%d].", i), cluster, group); err != nil {
			return nil, err
		}
	}
	return cluster, nil
}

func (f Family) describeNew(cluster *clusterv1.Cluster) *Plan {
	topology := cluster.Spec.Topology
	c := &change{Plan: Plan{Cluster: refOf(cluster)}}
	c.Summary = fmt.Sprintf("Create cluster %s of the family %s, with Kubernetes %s.", c.Cluster, f.Name, topology.Version)
	c.effect("The control plane gets %s of the flavour %s.", machines(ptr.Deref(topology.ControlPlane.Replicas, 1)), profile.ControlPlaneFlavour(topology))
	for _, group := range topology.Workers.MachineDeployments {
		c.effect("Node group %s gets %s of the flavour %s.", group.Name, machines(ptr.Deref(group.Replicas, 1)), group.Class)
	}
	if len(topology.Workers.MachineDeployments) == 0 {
		c.effect("It has no node group yet.")
	}
	return &c.Plan
}

// addGroup puts a node group into the cluster's topology. path is that of the request within its document.
func (f Family) addGroup(path string, cluster *clusterv1.Cluster, request CreateNodeGroupRequest) (entry clusterv1.MachineDeploymentTopology, err error) {
	if err := checkGroupName(path+"name", cluster.Name, request.Name); err != nil {
		return entry, err
	}
	groups := &cluster.Spec.Topology.Workers.MachineDeployments
	if slices.ContainsFunc(*groups, func(other clusterv1.MachineDeploymentTopology) bool { return other.Name == request.Name }) {
		return entry, invalid(path+"name", "two node groups are named %s", request.Name)
	}
	if len(*groups) >= profile.MaxNodeGroups {
		return entry, invalid(path+"name", "a cluster has at most %d node groups", profile.MaxNodeGroups)
	}
	if entry, err = f.profile.NodeGroup(request.Name, choiceOf(request.Flavour, request.Count, request.Inputs)); err != nil {
		return entry, f.refusal(path, err)
	}
	*groups = append(*groups, entry)
	return entry, f.checkNetworks(path, request.Inputs)
}

// PlanCreateNodeGroup adds a group of workers to a cluster of a family.
func (s *Service) PlanCreateNodeGroup(ctx context.Context, ref Ref, request CreateNodeGroupRequest) (*Plan, error) {
	return s.planChange(ctx, ref, func(s *subject) (*change, error) { return s.createNodeGroup(request) })
}

func (s *subject) createNodeGroup(request CreateNodeGroupRequest) (*change, error) {
	if s.family == nil {
		return nil, invalid("", "cluster %s has no flavours, as %s: add a MachineDeployment with kubectl", s.ref(), s.whyNoFamily)
	}
	if slices.Contains(s.groupNames(), request.Name) {
		return nil, &Error{Reason: Conflict, Field: "name", Message: fmt.Sprintf("cluster %s has a node group %s already", s.ref(), request.Name)}
	}
	if s.leaving(request.Name) {
		return nil, &Error{Reason: Conflict, Field: "name", Message: fmt.Sprintf("the former node group %s is still being deleted: wait, or choose another name", request.Name)}
	}
	c := &change{}
	entry, err := s.family.addGroup("", editOf(c, s.cluster), request)
	if err != nil {
		return nil, err
	}
	count := ptr.Deref(entry.Replicas, 1)
	c.Summary = fmt.Sprintf("Add node group %s to cluster %s, with %s of the flavour %s.", entry.Name, s.ref(), machines(count), entry.Class)
	c.goal = sized(entry.Name, count)
	return c, nil
}
