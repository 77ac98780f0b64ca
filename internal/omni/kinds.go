package omni

import (
	"strings"

	"github.com/cosi-project/runtime/pkg/resource"
	"github.com/cosi-project/runtime/pkg/resource/meta"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"
	"github.com/siderolabs/omni/client/pkg/omni/resources/siderolink"
	"sigs.k8s.io/controller-runtime/pkg/client"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/internal/connection"
)

// Pool is a manager's sessions with Omni.
type Pool = connection.Pool[*Session]

// ConnectionKind describes OmniConnection. Its sessions watch the given kinds of resource.
func ConnectionKind(watched ...resource.Kind) connection.Kind[*Session] {
	return connection.Kind[*Session]{
		Name:      "OmniConnection",
		SecretKey: controlplanev1.DefaultServiceAccountKey,
		New:       func() connection.Object { return &controlplanev1.OmniConnection{} },
		NewList:   func() client.ObjectList { return &controlplanev1.OmniConnectionList{} },
		Open: func(settings connection.Settings, notify connection.Notify) (*Session, error) {
			return Open(settings, watched, notify)
		},
	}
}

type typedResource interface {
	resource.Resource
	meta.ResourceDefinitionProvider
}

// KindOf returns the kind of the resource type T, in its usual namespace.
func KindOf[T typedResource]() resource.Kind {
	var none T
	definition := none.ResourceDefinition()
	return resource.NewMetadata(definition.DefaultNamespace, definition.Type, "", resource.VersionUndefined)
}

func typeOf[T typedResource]() resource.Type {
	var none T
	return none.ResourceDefinition().Type
}

const (
	clusterSubject = "cluster/"
	machineSubject = "machine/"
	classSubject   = "class/"
)

// ClusterSubject is how a session reports a change to anything of the named cluster.
func ClusterSubject(name string) string { return clusterSubject + name }

// MachineSubject is how a session reports a change to anything of a machine.
func MachineSubject(id string) string { return machineSubject + id }

// IsMachineSubject tells the two apart.
func IsMachineSubject(subject string) bool { return strings.HasPrefix(subject, machineSubject) }

func subjectsOf(res resource.Resource) []string {
	var subjects []string
	if cluster := ClusterOf(res); cluster != "" {
		subjects = append(subjects, ClusterSubject(cluster))
	}
	switch md := res.Metadata(); md.Type() {
	case omnires.MachineStatusType, omnires.MachineLabelsType, omnires.MachineSetNodeType, omnires.ClusterMachineType, omnires.KernelArgsType, siderolink.LinkType:
		subjects = append(subjects, MachineSubject(md.ID()))
	case omnires.MachineClassType:
		subjects = append(subjects, classSubject+md.ID())
	case omnires.ClusterType, omnires.ClusterStatusType, omnires.ClusterUUIDType, omnires.ClusterBootstrapStatusType, omnires.KubernetesStatusType,
		omnires.KubernetesUpgradeStatusType, omnires.TalosUpgradeStatusType, omnires.EtcdBackupStatusType, omnires.EtcdManualBackupType:
		subjects = append(subjects, ClusterSubject(md.ID()))
	}
	return subjects
}
