// Package clusterstate says how clusters fare: one state, the one thing that blocks it, groups, machines and history.
// Its types are the output of the command line and of the console's API. Every text in them is fit for a terminal.
package clusterstate

import (
	"time"

	"github.com/omnebula/omnebula/api/shared"
	"github.com/omnebula/omnebula/internal/record"
)

// DescriptionAnnotation holds a Cluster's description.
const DescriptionAnnotation = shared.KeyPrefix + "description"

// Summary is a cluster as a list shows it.
type Summary struct {
	Namespace   string `json:"namespace"`
	Name        string `json:"name"`
	Description string `json:"description,omitempty" doc:"The owner's own words. It may have several lines."`
	Family      string `json:"family,omitempty" doc:"The cluster's ClusterClass. Absent for a cluster without a topology."`
	Flavour     string `json:"flavour,omitempty" doc:"The control plane's flavour."`

	State   record.State `json:"state" enum:"PENDING,PROVISIONING,PROVISIONING_FAILURE,RUNNING,SCALING,SCALING_FAILURE,UPGRADING,UPGRADING_FAILURE,WARNING,DEPROVISIONING,DEPROVISIONING_FAILURE" doc:"RUNNING only once all that was asked for is observed."`
	Blocker *Blocker     `json:"blocker,omitempty" doc:"The one thing that keeps the cluster from RUNNING, or from being gone."`

	Kubernetes   Versions `json:"kubernetes"`
	Talos        Versions `json:"talos"`
	ControlPlane Count    `json:"controlPlane"`
	Workers      Count    `json:"workers" doc:"All node groups together."`
	Networks     []string `json:"networks,omitempty" doc:"The OpenNebula networks in use, by name or as #id."`

	Created    time.Time         `json:"created" doc:"When the cluster was first made. A move does not change it."`
	Paused     bool              `json:"paused,omitempty" doc:"No controller acts on the cluster."`
	Protected  bool              `json:"protected,omitempty" doc:"The cluster cannot be deleted."`
	Management record.Management `json:"management,omitempty" enum:"self,external" doc:"Whether the cluster holds its own objects. Absent if that cannot be told."`
}

// Blocker is the cause of a state other than RUNNING.
type Blocker struct {
	Kind    string    `json:"kind" doc:"The kind of the object that reports the cause, in the cluster's namespace."`
	Name    string    `json:"name"`
	Reason  string    `json:"reason" doc:"The reason of the object's condition, such as QuotaExceeded."`
	Message string    `json:"message,omitempty" doc:"The cause in the provider's words, on one line."`
	Since   time.Time `json:"since,omitzero"`
	Failure bool      `json:"failure,omitempty" doc:"Waiting is unlikely to end it."`
}

// String returns the blocker on one line.
func (b Blocker) String() string {
	text := b.Kind + " " + b.Name + ": " + b.Reason
	if b.Message != "" {
		text += ": " + b.Message
	}
	return text
}

// Versions are what was asked for and what runs.
type Versions struct {
	Wanted  string   `json:"wanted,omitempty"`
	Running []string `json:"running,omitempty" doc:"Oldest first. There are several during an upgrade, or while a group is held back."`
}

// Count is a number of machines.
type Count struct {
	Ready   int32 `json:"ready" doc:"Machines whose Node is ready."`
	Current int32 `json:"current" doc:"Machines that exist, joining and leaving ones included."`
	Wanted  int32 `json:"wanted"`
}

// Detail is all that is shown of one cluster.
type Detail struct {
	Summary
	Endpoint       string    `json:"endpoint,omitempty" doc:"The URL of the Kubernetes API."`
	Infrastructure string    `json:"infrastructure,omitempty" doc:"The kind of the infrastructure cluster, such as OpenNebulaCluster."`
	OmniCluster    string    `json:"omniCluster,omitempty" doc:"The cluster's name in Omni."`
	PublicNetwork  string    `json:"publicNetwork,omitempty"`
	PrivateNetwork string    `json:"privateNetwork,omitempty"`
	Router         *Router   `json:"router,omitempty"`
	Groups         []Group   `json:"groups" doc:"The control plane, then the node groups by name."`
	Machines       []Machine `json:"machines" doc:"In the order of their groups, then by name."`
	Strays         []Stray   `json:"strays,omitempty" doc:"Members of the Omni cluster that no Machine accounts for."`
	Recovering     bool      `json:"recovering,omitempty" doc:"A request to replace machines or remove strays has yet to be carried out."`
	History        []Event   `json:"history" doc:"The latest changes, oldest first."`
}

// Router is a cluster's virtual router in OpenNebula.
type Router struct {
	ID        *int32 `json:"id,omitempty" doc:"Absent until it is made."`
	Ready     bool   `json:"ready"`
	PublicIP  string `json:"publicIP,omitempty"`
	PrivateIP string `json:"privateIP,omitempty"`
}

// ControlPlaneGroup is the name of the group of control-plane machines.
const ControlPlaneGroup = record.ControlPlanePool

// Group is the control plane or a node group.
type Group struct {
	Name     string       `json:"name" doc:"control-plane, the group's name in the topology, or else its MachineDeployment's."`
	Role     record.Role  `json:"role" enum:"control-plane,workers"`
	Object   string       `json:"object,omitempty" doc:"The name of the control plane or MachineDeployment. Absent until it is made."`
	Flavour  string       `json:"flavour,omitempty"`
	State    record.State `json:"state" doc:"One of the states of a cluster."`
	Version  string       `json:"version,omitempty" doc:"The Kubernetes version that the group should have now."`
	HeldBack bool         `json:"heldBack,omitempty" doc:"The group is kept at its version while the cluster's moves on."`
	Count
	Autoscaled bool `json:"autoscaled,omitempty" doc:"The cluster autoscaler sets the size."`
}

// Machine is one node of a cluster, or what is to become one.
type Machine struct {
	Name    string      `json:"name"`
	Group   string      `json:"group,omitempty"`
	Role    record.Role `json:"role" enum:"control-plane,workers"`
	Phase   string      `json:"phase" doc:"Cluster API's phase: Pending, Provisioning, Provisioned, Running, Updating or Deleting."`
	Ready   bool        `json:"ready" doc:"Its Node is ready."`
	Leaving bool        `json:"leaving,omitempty" doc:"It is being deleted."`
	Version string      `json:"version,omitempty" doc:"The version of its kubelet."`
	Node    string      `json:"node,omitempty"`
	Address string      `json:"address,omitempty"`
	VMID    *int        `json:"vmID,omitempty" doc:"Its VM in OpenNebula."`
	Host    string      `json:"host,omitempty" doc:"Its node in OpenCHAMI, or the registered machine."`
	OmniID  string      `json:"omniID,omitempty"`
	Created time.Time   `json:"created"`
	Problem *Blocker    `json:"problem,omitempty" doc:"What is wrong with it, or what it waits for."`
}

// Stray is a member of the Omni cluster that no Machine accounts for.
type Stray struct {
	OmniID       string `json:"omniID"`
	ControlPlane bool   `json:"controlPlane,omitempty"`
	Connected    bool   `json:"connected" doc:"Omni can reach it."`
	Leaving      bool   `json:"leaving,omitempty" doc:"Omni is taking it out of the cluster."`
}

// Event is one entry of a cluster's history.
type Event struct {
	Time   time.Time    `json:"time"`
	State  record.State `json:"state" doc:"The state from then on."`
	Change string       `json:"change,omitempty" doc:"What was asked for, such as a new size or version."`
	Cause  string       `json:"cause,omitempty" doc:"What was behind a failure or a warning."`
}
