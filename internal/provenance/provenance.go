// Package provenance says what a member of a cluster was made from. The control plane records it in Omni, where it
// lets a diff tell which machines an edit would replace without asking the management cluster.
package provenance

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/cosi-project/runtime/pkg/resource"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	bootstrapv1 "github.com/omnebula/omnebula/api/bootstrap/v1alpha1"
	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/api/shared"
)

// Annotation holds a Record, as JSON, on a MachineSetNode. Its name carries the version of the format.
const Annotation = shared.KeyPrefix + "made-from-v1"

// Record is what is known of one member.
type Record struct {
	Origin
	// Settings is the Digest of the member's own settings as they are now.
	Settings string `json:"settings"`
	// OwnKernelArgs says that those settings have kernel arguments, which replace the set's and the cluster's.
	OwnKernelArgs bool `json:"ownKernelArgs,omitempty"`
}

// Origin holds the fields of a machine template that replace the machines when they change. It is empty for a
// Machine that was made from none.
type Origin struct {
	// Infrastructure is the Name of the infrastructure template.
	Infrastructure string `json:"infrastructure,omitempty"`
	// Bootstrap is the Name of a worker's bootstrap template, or the Digest of a control plane's omniConfig.
	Bootstrap     string `json:"bootstrap,omitempty"`
	Version       string `json:"version,omitempty"`
	FailureDomain string `json:"failureDomain,omitempty"`
	// Generated is set for the machines of a topology.
	Generated *Generated `json:"generated,omitempty"`
}

// OfControlPlane returns the origin of a control plane's new machines.
func OfControlPlane(controlPlane *controlplanev1.OmniControlPlane) Origin {
	return Origin{
		Infrastructure: Name(controlPlane.Spec.MachineTemplate.Spec.InfrastructureRef),
		Bootstrap:      Digest(controlPlane.Spec.OmniConfig),
	}
}

// OfWorkers returns the origin of the machines of a MachineDeployment or a MachineSet.
func OfWorkers(template clusterv1.MachineTemplateSpec) Origin {
	origin := Origin{
		Infrastructure: Name(template.Spec.InfrastructureRef),
		Bootstrap:      Name(template.Spec.Bootstrap.ConfigRef),
		FailureDomain:  template.Spec.FailureDomain,
	}
	// Cluster API adds a missing v.
	if version := template.Spec.Version; version != "" {
		origin.Version = "v" + strings.TrimPrefix(version, "v")
	}
	return origin
}

// Outdated says why a machine of this origin must give way to one of another, or returns "".
func (o Origin) Outdated(wanted Origin) string {
	switch {
	case o.Generated != nil && wanted.Generated != nil:
		return o.outdatedContent(wanted)
	case o.Infrastructure != wanted.Infrastructure:
		return fmt.Sprintf("made from %s, not from %s", o.Infrastructure, wanted.Infrastructure)
	case o.Bootstrap != wanted.Bootstrap && strings.HasPrefix(wanted.Bootstrap, digestPrefix):
		return "spec.omniConfig has changed"
	case o.Bootstrap != wanted.Bootstrap:
		return fmt.Sprintf("made from %s, not from %s", o.Bootstrap, wanted.Bootstrap)
	case o.Version != wanted.Version:
		return fmt.Sprintf("made with version %q, not %q", o.Version, wanted.Version)
	case o.FailureDomain != wanted.FailureDomain:
		return fmt.Sprintf("made for failure domain %q, not %q", o.FailureDomain, wanted.FailureDomain)
	default:
		return ""
	}
}

// New returns the record of a member that has these settings now.
func New(origin Origin, settings bootstrapv1.OmniConfigSpec) Record {
	return Record{Origin: origin, Settings: Digest(settings), OwnKernelArgs: settings.KernelArgs != nil}
}

// Read returns a MachineSetNode's record, if it has one.
func Read(node resource.Resource) (record Record, found bool) {
	text, _ := node.Metadata().Annotations().Get(Annotation)
	if json.Unmarshal([]byte(text), &record) != nil {
		return Record{}, false
	}
	return record, true
}

func (r Record) String() string {
	text, _ := json.Marshal(r) // Strings always encode.
	return string(text)
}

// Name identifies a template.
func Name(ref clusterv1.ContractVersionedObjectReference) string {
	return ref.GroupKind().String() + "/" + ref.Name
}

const digestPrefix = "v1:"

// Digest identifies a machine's settings. It covers the names of ConfigMaps and Secrets, and not their content.
func Digest(settings bootstrapv1.OmniConfigSpec) string {
	config := settings.DeepCopy()
	// Neither the token that a member once joined with nor the order of patches makes a difference to it.
	config.JoinTokenSecretRef = shared.SecretKeyReference{}
	slices.SortFunc(config.Patches, func(a, b bootstrapv1.Patch) int { return strings.Compare(a.Name, b.Name) })
	text, _ := json.Marshal(config) // It was decoded from JSON.
	sum := sha256.Sum256(text)
	return digestPrefix + hex.EncodeToString(sum[:8])
}
