package omnitemplate

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/cosi-project/runtime/pkg/resource"
	"github.com/siderolabs/omni/client/api/omni/specs"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"
	"google.golang.org/protobuf/proto"

	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/api/shared"
	"github.com/omnebula/omnebula/internal/omni"
)

// Takeover returns the writes that put the owner's mark on a template's resources, and change nothing else.
// If the template is not what Omni holds, or not as the adoption found it, it returns objections instead.
// The Cluster comes last: until it has the mark, the owner leaves everything in it alone.
func (o Owner) Takeover(desired []resource.Resource, actual omni.Reader, found controlplanev1.Adoption) (changes []Change, objections []string) {
	id := omni.Get[*omnires.ClusterUUID](actual, o.Cluster)
	if id == nil || id.TypedSpec().Value.GetUuid() != found.ClusterUUID {
		return nil, []string{fmt.Sprintf("Omni has no cluster %s with the UUID %s", o.Cluster, found.ClusterUUID)}
	}
	for _, want := range slices.Backward(inWriteOrder(desired)) {
		have := actual.Get(want.Metadata().Type(), want.Metadata().ID())
		if objection := o.objection(want, have, found.Marks); objection != "" {
			objections = append(objections, Describe(want)+" "+objection)
			continue
		}
		taken := have.DeepCopy()
		taken.Metadata().Labels().Set(OwnerLabel, o.Mark)
		if machine, isNode := want.Metadata().Annotations().Get(MachineAnnotation); isNode {
			taken.Metadata().Annotations().Set(MachineAnnotation, machine)
		}
		if !taken.Metadata().Equal(*have.Metadata()) {
			changes = append(changes, Change{Update, taken})
		}
	}
	if len(objections) > 0 {
		return nil, objections
	}
	return changes, nil
}

func (o Owner) objection(want, have resource.Resource, marks []shared.Mark) string {
	if have == nil {
		return "is not in Omni"
	}
	mark, _ := have.Metadata().Labels().Get(OwnerLabel)
	switch {
	case omni.TearingDown(have):
		return "is being removed"
	case have.Metadata().Owner() != "":
		return "is managed by Omni itself"
	case mark != "" && mark != o.Mark && !slices.Contains(marks, shared.Mark(mark)):
		return "has been taken over by someone else"
	case !sameScope(want, have):
		return "belongs to another cluster, set or machine"
	case !SameEffect(want, have) || isLocked(want) && !isLocked(have):
		return "differs from the manifests"
	}
	return ""
}

func isLocked(res resource.Resource) bool {
	_, locked := res.Metadata().Annotations().Get(omnires.MachineLocked)
	return locked
}

func sameScope(want, have resource.Resource) bool {
	if want.Metadata().Type() == omnires.KernelArgsType {
		return true
	}
	// Omni's web interface also names the set on what concerns one machine.
	oneMachines := MachineOf(want) != "" && !concernsMachineItself(want)
	return (want.Metadata().Type() == omnires.ClusterType || omni.ClusterOf(want) == omni.ClusterOf(have)) &&
		MachineOf(want) == MachineOf(have) && (oneMachines || setOf(want) == setOf(have))
}

// SameEffect reports whether two resources of one type ask the same of Omni, however they spell it.
func SameEffect(a, b resource.Resource) bool {
	switch a := a.(type) {
	case *omnires.ConfigPatch:
		return sameText(a.TypedSpec().Value, b.(*omnires.ConfigPatch).TypedSpec().Value)
	case *omnires.KubernetesManifestGroup:
		ours, theirs := a.TypedSpec().Value, b.(*omnires.KubernetesManifestGroup).TypedSpec().Value
		return ours.GetMode() == theirs.GetMode() && sameText(ours, theirs)
	}
	ours, theirs := canonicalSpec(a), canonicalSpec(b)
	return ours != nil && proto.Equal(ours, theirs)
}

// Compressed is a spec that holds a text.
type Compressed interface {
	GetUncompressedData(...specs.CompressionOption) (specs.Buffer, error)
}

// TextOf returns the text of a patch or of a group of manifests.
func TextOf(spec Compressed) ([]byte, error) {
	buffer, err := spec.GetUncompressedData()
	if err != nil {
		return nil, err
	}
	defer buffer.Free()
	return bytes.Clone(buffer.Data()), nil
}

func sameText(a, b Compressed) bool {
	ours, errOurs := TextOf(a)
	theirs, errTheirs := TextOf(b)
	return errOurs == nil && errTheirs == nil && bytes.Equal(ours, theirs)
}

// canonicalSpec returns a copy of the spec without the differences that mean nothing to Omni.
func canonicalSpec(res resource.Resource) proto.Message {
	holder, ok := res.Spec().(interface{ GetValue() proto.Message })
	if !ok {
		return nil
	}
	spec := proto.Clone(holder.GetValue())
	switch spec := spec.(type) {
	case *specs.ClusterSpec:
		if proto.Size(spec.GetFeatures()) == 0 {
			spec.Features = nil
		}
		if !spec.GetBackupConfiguration().GetEnabled() || spec.GetBackupConfiguration().GetInterval().AsDuration() == 0 {
			spec.BackupConfiguration = nil
		}
	case *specs.ExtensionsConfigurationSpec:
		slices.Sort(spec.Extensions)
	case *specs.MachineSetSpec:
		for _, config := range []**specs.MachineSetSpec_UpdateStrategyConfig{&spec.UpdateStrategyConfig, &spec.DeleteStrategyConfig, &spec.UpgradeStrategyConfig} {
			if (*config).GetRolling() == nil {
				*config = nil
			}
		}
	}
	return spec
}

// keepSpelling returns have's spec under want's metadata, if the two specs have the same effect. What was
// adopted is thus not rewritten for the sake of form.
func keepSpelling(want, have resource.Resource) resource.Resource {
	if resource.Equal(want, have) || !SameEffect(want, have) {
		return want
	}
	kept := have.DeepCopy()
	*kept.Metadata() = want.Metadata().Copy()
	return kept
}
