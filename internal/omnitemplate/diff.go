package omnitemplate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/cosi-project/runtime/pkg/resource"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"

	"github.com/omnebula/omnebula/internal/omni"
)

// Kinds are the resources that a template stands for, in the order to write them: a node comes after its
// patches, so that they are in its first configuration, and before manifests, so that a refused one does not
// keep it out.
var Kinds = []resource.Kind{
	omni.KindOf[*omnires.Cluster](),
	omni.KindOf[*omnires.ExtensionsConfiguration](),
	omni.KindOf[*omnires.ConfigPatch](),
	omni.KindOf[*omnires.MachineSet](),
	omni.KindOf[*omnires.MachineSetNode](),
	omni.KindOf[*omnires.KernelArgs](),
	omni.KindOf[*omnires.KubernetesManifestGroup](),
	omni.KindOf[*omnires.KubernetesHealthCheck](),
}

// Verb is what a Change does.
type Verb string

// The verbs. Omni destroys a resource that is torn down, once it has cleaned up after it.
const (
	Create   Verb = "create"
	Update   Verb = "update"
	Teardown Verb = "remove"
)

// Change is one write. Its resource is a copy that carries the version which the change was based on.
type Change struct {
	Verb     Verb
	Resource resource.Resource
}

func (c Change) String() string {
	return fmt.Sprintf("%s %s", c.Verb, Describe(c.Resource))
}

// Describe names a resource for a message, such as "ConfigPatch 400-x".
func Describe(res resource.Resource) string {
	plural, _, _ := strings.Cut(res.Metadata().Type(), ".")
	kind := strings.TrimSuffix(plural, "s")
	switch res.Metadata().Type() {
	case omnires.ConfigPatchType:
		kind = "ConfigPatch"
	case omnires.KernelArgsType:
		kind = plural
	}
	return kind + " " + res.Metadata().ID()
}

// MachineOf returns the ID of the machine that a resource concerns alone, or "".
func MachineOf(res resource.Resource) string {
	if concernsMachineItself(res) {
		return res.Metadata().ID()
	}
	id, _ := res.Metadata().Labels().Get(omnires.LabelClusterMachine)
	return id
}

// Owner is a control plane, as Omni knows it.
type Owner struct {
	Cluster string
	Mark    string
}

// Owns reports whether a resource carries the owner's mark.
func (o Owner) Owns(res resource.Resource) bool {
	if res == nil {
		return false
	}
	mark, _ := res.Metadata().Labels().Get(OwnerLabel)
	return mark != "" && mark == o.Mark
}

// Plan is the difference between a template and Omni.
type Plan struct {
	// Changes are in the order to apply them. None of them removes a node, and none adds one whose set
	// or patches are Foreign or Leaving.
	Changes []Change
	// Foreign resources have an ID that the template needs, but not our mark.
	Foreign []resource.Resource
	// Leaving resources are needed again, but must first finish going.
	Leaving []resource.Resource
}

// Diff compares a template's resources with Omni's by ID. It leaves alone whatever lacks the owner's mark,
// and the labels and annotations that others put on what has it, locks among them.
func (o Owner) Diff(desired []resource.Resource, actual omni.Reader) Plan {
	var plan Plan
	for _, want := range inWriteOrder(desired) {
		have := actual.Get(want.Metadata().Type(), want.Metadata().ID())
		switch {
		case concernsMachineItself(want) && !o.Owns(nodeOf(want, actual)) && plan.blocks(want):
		case have == nil:
			plan.Changes = append(plan.Changes, Change{Create, o.marked(want)})
		case !o.Owns(have) && !isFreeKernelArgs(have):
			plan.Foreign = append(plan.Foreign, have)
		case omni.TearingDown(have):
			plan.Leaving = append(plan.Leaving, have)
		default:
			if merged := keepSpelling(merge(o.marked(want), have), have); !resource.Equal(merged, have) {
				plan.Changes = append(plan.Changes, Change{Update, merged})
			}
		}
	}
	plan.Changes = append(plan.Changes, o.prune(desired, actual)...)
	return plan
}

// blocks reports whether something that a machine's first configuration depends on could not be written.
func (p Plan) blocks(res resource.Resource) bool {
	return slices.ContainsFunc(slices.Concat(p.Foreign, p.Leaving), func(blocked resource.Resource) bool {
		if concernsWorkloads(blocked) {
			return false
		}
		if machine := MachineOf(blocked); machine != "" {
			return machine == MachineOf(res)
		}
		return setOf(blocked) == "" || setOf(res) == "" || setOf(blocked) == setOf(res)
	})
}

// concernsWorkloads is true of the resources that are no part of any machine's configuration.
func concernsWorkloads(res resource.Resource) bool {
	return res.Metadata().Type() == omnires.KubernetesManifestGroupType || res.Metadata().Type() == omnires.KubernetesHealthCheckType
}

// concernsMachineItself is true of the resources that act on a machine whichever cluster has it.
func concernsMachineItself(res resource.Resource) bool {
	return res.Metadata().Type() == omnires.MachineSetNodeType || res.Metadata().Type() == omnires.KernelArgsType
}

func nodeOf(res resource.Resource, actual omni.Reader) resource.Resource {
	return actual.Get(omnires.MachineSetNodeType, MachineOf(res))
}

// isFreeKernelArgs: a machine has one KernelArgs, which outlives clusters and which Omni may have made
// itself. It belongs to whichever cluster has the machine.
func isFreeKernelArgs(res resource.Resource) bool {
	return res.Metadata().Type() == omnires.KernelArgsType && res.Metadata().Owner() == ""
}

func (o Owner) marked(res resource.Resource) resource.Resource {
	marked := res.DeepCopy()
	marked.Metadata().Labels().Set(OwnerLabel, o.Mark)
	recordKeys(marked.Metadata())
	return marked
}

// merge gives want the metadata of have, with want's labels and annotations in place of those we set before.
func merge(want, have resource.Resource) resource.Resource {
	ours := want.Metadata().Copy()
	*want.Metadata() = have.Metadata().Copy()
	dropRecordedKeys(want.Metadata())
	for key, value := range ours.Labels().Raw() {
		want.Metadata().Labels().Set(key, value)
	}
	for key, value := range ours.Annotations().Raw() {
		want.Metadata().Annotations().Set(key, value)
	}
	return want
}

func inWriteOrder(resources []resource.Resource) []resource.Resource {
	rank := func(res resource.Resource) int {
		return slices.IndexFunc(Kinds, func(kind resource.Kind) bool { return kind.Type() == res.Metadata().Type() })
	}
	return slices.SortedStableFunc(slices.Values(resources), func(a, b resource.Resource) int { return cmp.Compare(rank(a), rank(b)) })
}
