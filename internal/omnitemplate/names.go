package omnitemplate

import (
	"fmt"
	"strings"

	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"

	"github.com/omnebula/omnebula/api/shared"
)

// Keys that Omnebula stores in Omni.
const (
	// OwnerLabel carries the ownership mark on everything that a control plane makes.
	OwnerLabel = shared.KeyPrefix + "owner"
	// MachineAnnotation names, on a MachineSetNode, the Machine that it stands for.
	MachineAnnotation = shared.KeyPrefix + "machine"
	// ReservedForAnnotation names, on a host's MachineLabels, the OmniMachine whose mark they carry.
	ReservedForAnnotation = shared.KeyPrefix + "reserved-for"
)

// ControlPlaneSet is the name of every cluster's control-plane set.
const ControlPlaneSet = omnires.ControlPlanesIDSuffix

// Omni's IDs are global, and it joins a cluster's name and a set's with a dash. Kubernetes names hold no
// underscore, so one marks each border here, and two stand for a dot, which Omni refuses.

// ClusterName returns a Cluster's default name in Omni.
func ClusterName(namespace, cluster string) string {
	return namespace + "_" + withoutDots(cluster)
}

// WorkerSet returns the name of a MachineDeployment's set. Machines that have none share one set.
func WorkerSet(deployment string) string {
	if deployment == "" {
		return omnires.DefaultWorkersIDSuffix
	}
	return omnires.DefaultWorkersIDSuffix + "_" + withoutDots(deployment)
}

// DeploymentOfSet is the reverse of WorkerSet.
func DeploymentOfSet(set string) string {
	return strings.ReplaceAll(strings.TrimPrefix(set, omnires.DefaultWorkersIDSuffix+"_"), "__", ".")
}

// SetID returns the ID of a cluster's set.
func SetID(cluster, set string) string {
	return omnires.AdditionalWorkersResourceID(cluster, set)
}

// SetName is the reverse of SetID.
func SetName(cluster, setID string) string {
	return strings.TrimPrefix(setID, cluster+"-")
}

func withoutDots(name string) string {
	return strings.ReplaceAll(name, ".", "__")
}

// patchID does not depend on the patch's place in its list. No scope holds a dot, and no user's patch name.
func patchID(weight int32, scope, name string) string {
	return fmt.Sprintf("%03d-%s.%s", weight, scope, name)
}
