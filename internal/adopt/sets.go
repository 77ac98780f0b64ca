package adopt

import (
	"cmp"
	"slices"
	"strings"

	"github.com/siderolabs/omni/client/api/omni/specs"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"

	bootstrapv1 "github.com/omnebula/omnebula/api/bootstrap/v1alpha1"
	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
	"github.com/omnebula/omnebula/internal/omni"
	"github.com/omnebula/omnebula/internal/omnitemplate"
)

// set is one of Omni's machine sets.
type set struct {
	omniName string
	// name is that of its templates and, for workers, of its MachineDeployment.
	name    string
	members []*member
}

func (s *set) isControlPlane() bool { return s.omniName == omnitemplate.ControlPlaneSet }

func (p *planner) readSets() {
	nodes := map[string][]*omnires.MachineSetNode{}
	for _, node := range omni.InCluster[*omnires.MachineSetNode](p.Found.Omni, p.Cluster) {
		nodes[label(node, omnires.LabelMachineSet)] = append(nodes[label(node, omnires.LabelMachineSet)], node)
	}
	for _, res := range p.users(omnires.MachineSetType) {
		if found, ok := res.(*omnires.MachineSet); ok && p.adoptable(found) {
			p.readSet(found, nodes[res.Metadata().ID()])
		}
	}
	if len(p.faults) == 0 && p.spec.Replicas == nil {
		p.refuse("it has no control plane")
	}
}

func (p *planner) adoptable(res *omnires.MachineSet) bool {
	id := res.Metadata().ID()
	switch class := omnires.GetMachineAllocation(res); {
	case class != nil:
		p.refuse(classRefusal, id, class.GetName())
	case !strings.HasPrefix(id, p.Cluster+"-"):
		p.refuse("the ID of set %s does not start with the cluster's name, which a template cannot express", id)
	default:
		return true
	}
	return false
}

const classRefusal = "set %s takes its machines from the machine class %s. Omni adds and removes those itself, and cannot turn " +
	"the set into a list without wiping them; move the workloads to a set that lists its machines, and remove this one"

func (p *planner) readSet(res *omnires.MachineSet, nodes []*omnires.MachineSetNode) {
	p.take(res)
	id, found := res.Metadata().ID(), res.TypedSpec().Value
	s := &set{omniName: omnitemplate.SetName(p.Cluster, id)}
	s.name = p.nameOfSet(s)
	p.sets = append(p.sets, s)
	slices.SortFunc(nodes, func(a, b *omnires.MachineSetNode) int { return cmp.Compare(a.Metadata().ID(), b.Metadata().ID()) })
	for _, node := range nodes {
		s.members = append(s.members, p.readMember(node, s))
	}
	settings := controlplanev1.SetSettings{
		TalosSettings:   p.talosSettings(scope{set: id}, id),
		Descriptors:     descriptors(res),
		UpgradeStrategy: rolling(found.GetUpgradeStrategy(), found.GetUpgradeStrategyConfig()),
	}
	settings.KernelArgs = s.hoistKernelArgs()
	if s.isControlPlane() {
		p.readControlPlane(s, settings, found.GetBootstrapSpec())
		return
	}
	entry := controlplanev1.WorkerSet{
		Name: s.name, OmniName: s.omniName, SetSettings: settings,
		DeleteStrategy: rolling(found.GetDeleteStrategy(), found.GetDeleteStrategyConfig()),
	}
	if found.GetUpdateStrategy() == specs.MachineSetSpec_Unset {
		entry.UpdateStrategy.Type = controlplanev1.StrategyUnset
	} else if found.GetUpdateStrategyConfig().GetRolling() != nil {
		entry.UpdateStrategy = rolling(found.GetUpdateStrategy(), found.GetUpdateStrategyConfig())
	}
	p.spec.WorkerSets = append(p.spec.WorkerSets, entry)
}

func (p *planner) readControlPlane(s *set, settings controlplanev1.SetSettings, restored *specs.MachineSetSpec_BootstrapSpec) {
	const mostMembers = 9
	if count := len(s.members); count%2 == 0 || count > mostMembers {
		p.refuse("its control plane has %d machines; make that 1, 3, 5, 7 or 9 first", count)
	}
	p.spec.Replicas, p.spec.ControlPlaneSet, p.spec.OmniConfig = new(int32(len(s.members))), settings, s.configOfNewMembers()
	p.spec.BootstrapSpec.ClusterUUID, p.spec.BootstrapSpec.Snapshot = restored.GetClusterUuid(), restored.GetSnapshot()
}

// nameOfSet gives a MachineDeployment whose set Omnebula made its old name back.
func (p *planner) nameOfSet(s *set) string {
	controlPlane := p.Name + "-control-plane"
	if s.isControlPlane() {
		return controlPlane
	}
	name, ours := strings.CutPrefix(s.omniName, omnires.DefaultWorkersIDSuffix+"_")
	if !ours {
		name = p.Name + "-" + s.omniName
	}
	return unique(name, maxDeploymentName, func(name string) bool {
		return name == controlPlane || slices.ContainsFunc(p.sets, func(other *set) bool { return other.name == name })
	})
}

func rolling(kind specs.MachineSetSpec_UpdateStrategy, config *specs.MachineSetSpec_UpdateStrategyConfig) controlplanev1.Strategy {
	var strategy controlplanev1.Strategy
	if kind == specs.MachineSetSpec_Rolling {
		strategy.Type, strategy.Rolling.MaxParallelism = controlplanev1.StrategyRolling, int32(config.GetRolling().GetMaxParallelism())
	}
	return strategy
}

// hoistKernelArgs moves the arguments that all members have to the set, so that new members get them too.
// Omni stores them by machine only.
func (s *set) hoistKernelArgs() []string {
	if len(s.members) == 0 {
		return nil
	}
	args := s.members[0].config.KernelArgs
	if slices.ContainsFunc(s.members, func(m *member) bool { return !slices.Equal(m.config.KernelArgs, args) }) {
		return nil
	}
	for _, m := range s.members {
		m.config.KernelArgs = nil
	}
	return args
}

// configOfNewMembers has the install disk that all members agree on.
func (s *set) configOfNewMembers() bootstrapv1.OmniConfigSpec {
	var config bootstrapv1.OmniConfigSpec
	if len(s.members) > 0 && !slices.ContainsFunc(s.members, func(m *member) bool { return m.config.Install != s.members[0].config.Install }) {
		config.Install = s.members[0].config.Install
	}
	return config
}
