package lifecycle

import (
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/omnebula/omnebula/internal/clusterstate"
)

// Ref names a cluster.
type Ref struct {
	Namespace string    `json:"namespace"`
	Name      string    `json:"name"`
	UID       types.UID `json:"uid,omitempty" doc:"If set, a cluster of that name with another UID is a conflict."`
}

func refOf(cluster *clusterv1.Cluster) Ref {
	return Ref{Namespace: cluster.Namespace, Name: cluster.Name, UID: cluster.UID}
}

func (r Ref) String() string { return r.Namespace + "/" + r.Name }

func (r Ref) key() types.NamespacedName {
	return types.NamespacedName{Namespace: r.Namespace, Name: r.Name}
}

// CreateClusterRequest is what a user chooses for a new cluster.
type CreateClusterRequest struct {
	Name           string                   `json:"name" doc:"Lower-case letters, digits and dashes."`
	Description    string                   `json:"description,omitempty" doc:"Free text."`
	Family         string                   `json:"family,omitempty" doc:"By default the namespace's only family, or else general."`
	Flavour        string                   `json:"flavour,omitempty" doc:"The control plane's flavour. By default the family's."`
	Count          *int32                   `json:"count,omitempty" doc:"The number of control-plane machines. By default the flavour's."`
	Kubernetes     string                   `json:"kubernetes,omitempty" doc:"One of the family's Kubernetes versions. By default the family's."`
	Talos          string                   `json:"talos,omitempty" doc:"The Talos version, if the family offers a choice."`
	PublicNetwork  string                   `json:"publicNetwork,omitempty" doc:"The network through which the cluster is reached, if the family asks for one."`
	PrivateNetwork string                   `json:"privateNetwork,omitempty" doc:"The network of the machines, if the family asks for one."`
	Inputs         map[string]string        `json:"inputs,omitempty" doc:"Values for the family's inputs, as a user types them."`
	NodeGroups     []CreateNodeGroupRequest `json:"nodeGroups,omitempty" maxItems:"100" doc:"The first groups of workers."`
}

// CreateNodeGroupRequest is what a user chooses for a new group of workers.
type CreateNodeGroupRequest struct {
	Name    string            `json:"name" doc:"Lower-case letters, digits and dashes."`
	Flavour string            `json:"flavour,omitempty" doc:"One of the family's worker flavours. By default the family's."`
	Count   *int32            `json:"count,omitempty" doc:"The number of machines. By default the flavour's."`
	Inputs  map[string]string `json:"inputs,omitempty" doc:"Values that override the flavour's, as a user types them."`
}

// DescribeRequest replaces a cluster's description.
type DescribeRequest struct {
	Description string `json:"description" doc:"Free text. An empty one removes the description."`
}

// ControlPlane stands for the control plane where a group is named. No node group can have this name.
const ControlPlane = clusterstate.ControlPlaneGroup

// ScaleRequest changes the size of a node group or of the control plane.
type ScaleRequest struct {
	Group   string `json:"group" doc:"A node group, or control-plane."`
	Count   *int32 `json:"count,omitempty" doc:"The number of machines."`
	Flavour string `json:"flavour,omitempty" doc:"Another flavour, which replaces the machines if their size differs."`
}

// UpgradeRequest changes a cluster's versions, and which node groups follow them.
type UpgradeRequest struct {
	Kubernetes string   `json:"kubernetes,omitempty" doc:"The Kubernetes version. By default it stays."`
	Talos      string   `json:"talos,omitempty" doc:"The Talos version. By default it stays."`
	Hold       []string `json:"hold,omitempty" maxItems:"100" doc:"Node groups that keep their Kubernetes version until they are released."`
	Release    []string `json:"release,omitempty" maxItems:"100" doc:"Node groups that were held back, and now follow the cluster."`
}

// UpgradeChoices are the versions that a cluster can go to from where it is.
type UpgradeChoices struct {
	Kubernetes []string `json:"kubernetes" doc:"Oldest first. Empty if there is none, or the cluster has no family that lists them."`
	Talos      []string `json:"talos" doc:"Oldest first."`
	Held       []string `json:"held" doc:"The node groups that are held back."`

	KubernetesNote string `json:"kubernetesNote,omitempty" doc:"Why kubernetes is empty, unless it is that no listed version is newer."`
	TalosNote      string `json:"talosNote,omitempty" doc:"Why talos is empty, unless it is that no listed version is newer."`
}
