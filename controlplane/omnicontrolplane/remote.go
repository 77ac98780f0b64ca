package omnicontrolplane

import (
	"cmp"
	"fmt"

	"github.com/cosi-project/runtime/pkg/resource"
	"github.com/siderolabs/omni/client/api/omni/specs"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"

	"github.com/omnebula/omnebula/controlplane/membership"
	"github.com/omnebula/omnebula/internal/omni"
	"github.com/omnebula/omnebula/internal/omnitemplate"
)

// remoteCluster is what Omni says of the cluster as a whole.
type remoteCluster struct {
	// exists and foreign exclude each other: a cluster without our mark is not ours.
	exists, foreign     bool
	locked, tearingDown bool
	uuid                string

	// hasControlPlaneSet is false while Omni refuses the set, as for a backup that it does not have.
	hasControlPlaneSet bool

	bootstrapped, apiReady, etcdHealthy bool
	// etcdTrouble is Omni's reason while etcd is not healthy.
	etcdTrouble string
}

func observeRemote(remote omni.Reader, owner omnitemplate.Owner) remoteCluster {
	cluster := omni.Get[*omnires.Cluster](remote, owner.Cluster)
	if cluster == nil || !owner.Owns(cluster) {
		return remoteCluster{foreign: cluster != nil}
	}
	observed := remoteCluster{exists: true, tearingDown: omni.TearingDown(cluster)}
	_, observed.locked = cluster.Metadata().Annotations().Get(omnires.ClusterLocked)
	observed.hasControlPlaneSet = omni.Get[*omnires.MachineSet](remote, omnires.ControlPlanesResourceID(owner.Cluster)) != nil
	if id := omni.Get[*omnires.ClusterUUID](remote, owner.Cluster); id != nil {
		observed.uuid = id.TypedSpec().Value.GetUuid()
	}
	if status := omni.Get[*omnires.ClusterBootstrapStatus](remote, owner.Cluster); status != nil {
		observed.bootstrapped = status.TypedSpec().Value.GetBootstrapped()
	}
	if status := omni.Get[*omnires.ClusterStatus](remote, owner.Cluster); status != nil {
		observed.apiReady = status.TypedSpec().Value.GetKubernetesAPIReady()
	}
	if status := omni.Get[*omnires.ControlPlaneStatus](remote, omnires.ControlPlanesResourceID(owner.Cluster)); status != nil {
		for _, condition := range status.TypedSpec().Value.GetConditions() {
			if condition.GetType() == specs.ConditionType_Etcd {
				observed.etcdHealthy = condition.GetStatus() == specs.ControlPlaneStatusSpec_Condition_Ready
				observed.etcdTrouble = condition.GetReason()
			}
		}
	}
	return observed
}

// addRemoteFacts fills in what Omni says of a machine.
func addRemoteFacts(m *membership.Machine, remote omni.Reader, owner omnitemplate.Owner) {
	if status := omni.Get[*omnires.MachineStatus](remote, m.ID); status != nil {
		m.Registered, m.Connected = true, status.TypedSpec().Value.GetConnected()
		m.Maintenance = status.TypedSpec().Value.GetMaintenance()
	}
	node := omni.Get[*omnires.MachineSetNode](remote, m.ID)
	member := omni.Get[*omnires.ClusterMachine](remote, m.ID)
	if !m.Stray {
		if m.HeldBy = otherHolder(m.Name, node, member, owner); m.HeldBy != "" {
			return
		}
	}
	m.InSet = node != nil && !omni.TearingDown(node)
	m.Installed = member != nil || (node != nil && !m.InSet)
	// The role that counts for quorum is the one in Omni, whatever has become of the Machine's labels.
	switch {
	case node != nil:
		m.ControlPlane = hasControlPlaneRole(node)
	case member != nil:
		m.ControlPlane = hasControlPlaneRole(member)
	default:
		return
	}
	if status := omni.Get[*omnires.ClusterMachineStatus](remote, m.ID); status != nil {
		m.Running = status.TypedSpec().Value.GetStage() == specs.ClusterMachineStatusSpec_RUNNING
		m.Trouble = status.TypedSpec().Value.GetLastConfigError()
	}
	if identity := omni.Get[*omnires.ClusterMachineIdentity](remote, m.ID); identity != nil {
		m.Voter = m.ControlPlane && identity.TypedSpec().Value.GetEtcdMemberId() != 0
	}
}

// otherHolder names who has a machine in Omni, unless that is the named Machine or nobody.
func otherHolder(machine string, node *omnires.MachineSetNode, member *omnires.ClusterMachine, owner omnitemplate.Owner) string {
	switch {
	case node == nil && member != nil && omni.ClusterOf(member) != owner.Cluster:
		return "cluster " + omni.ClusterOf(member)
	case node == nil:
		return ""
	case omni.ClusterOf(node) != owner.Cluster:
		return "cluster " + omni.ClusterOf(node)
	case !owner.Owns(node):
		return fmt.Sprintf("someone else, for the set %s,", setIDOf(node))
	}
	if holder, _ := node.Metadata().Annotations().Get(omnitemplate.MachineAnnotation); cmp.Or(holder, machine) != machine {
		return "Machine " + holder
	}
	return ""
}

func hasControlPlaneRole(res resource.Resource) bool {
	_, found := res.Metadata().Labels().Get(omnires.LabelControlPlaneRole)
	return found
}

func setIDOf(res resource.Resource) string {
	id, _ := res.Metadata().Labels().Get(omnires.LabelMachineSet)
	return id
}
