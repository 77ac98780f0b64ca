package offline

import (
	"fmt"
	"regexp"
	"slices"

	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/omnebula/omnebula/internal/omni"
	"github.com/omnebula/omnebula/internal/omnitemplate"
	"github.com/omnebula/omnebula/internal/provenance"
	"github.com/omnebula/omnebula/internal/topology"
	"github.com/omnebula/omnebula/internal/upgrade"
)

// describeGenerated adds what a diff needs to know of a pool that is generated from a topology.
func (f *poolFinder) describeGenerated(p *pool) {
	if p.source.maker == nil {
		return
	}
	content := func(name string) provenance.Content {
		ref := provenance.Ref(name)
		template := f.byKey[key{ref.GroupKind(), p.source.key.namespace, ref.Name}]
		if template == nil {
			return nil
		}
		p.foreign = p.foreign || template.fields == nil
		return provenance.ContentOf(template.stored())
	}
	group := p.workers.Topology
	p.origin.Generated = &provenance.Generated{Group: group, Infrastructure: content(p.origin.Infrastructure)}
	if group != "" {
		p.origin.Generated.Bootstrap, p.heldBack = content(p.origin.Bootstrap), upgrade.HeldBack(f.cluster.cluster, group)
	}
}

// withLiveNames returns the cluster with the names that were drawn for its node groups, which their sets in Omni hold.
func (c *Cluster) withLiveNames(actual snapshot) *Cluster {
	free := sets.New[string]()
	for _, set := range actual.InCluster(omnires.MachineSetType, c.OmniName) {
		if !omni.TearingDown(set) {
			free.Insert(omnitemplate.SetName(c.OmniName, set.Metadata().ID()))
		}
	}
	groupOfSet := map[string]string{}
	for _, node := range actual.InCluster(omnires.MachineSetNodeType, c.OmniName) {
		if record, _ := provenance.Read(node); record.Generated != nil {
			groupOfSet[omnitemplate.SetName(c.OmniName, label(node, omnires.LabelMachineSet))] = record.Generated.Group
		}
	}
	for _, p := range c.pools {
		if p.source.maker == nil {
			free.Delete(p.set)
		}
	}
	live := *c
	live.pools = slices.Clone(c.pools)
	for i, p := range c.pools {
		if p.source.maker == nil || p.workers.Topology == "" {
			continue
		}
		pattern := regexp.MustCompile("^" + topology.NamePattern(p.set) + "$")
		for _, set := range sets.List(free) {
			if group, known := groupOfSet[set]; pattern.MatchString(set) && (!known || group == p.workers.Topology) {
				live.pools[i] = p.inSet(set)
				free.Delete(set)
				break
			}
		}
	}
	return &live
}

func (p *pool) inSet(set string) *pool {
	live := *p
	if set != p.set {
		live.set, live.workers.Deployment = set, omnitemplate.DeploymentOfSet(set)
	}
	return &live
}

// wantedOrigin returns what a member of the pool must be made from to stay, as far as that can be compared.
func (d *differ) wantedOrigin(m *member) provenance.Origin {
	wanted := m.pool.origin
	if m.pool.heldBack && m.record.Version != wanted.Version {
		d.noteOnce(fmt.Sprintf("The %s is held back at %s. Its other changes wait with its upgrade.", m.pool, m.record.Version))
		wanted.Version = m.record.Version
	}
	if wanted.Generated == nil {
		return wanted
	}
	switch variable := topology.DrawnValue(d.class); {
	case m.record.Generated == nil:
		d.notef("Omni has no record of the content of the templates of %s, so whether a change to them would replace it is not known.", m)
	case m.pool.foreign:
		d.noteOnce(fmt.Sprintf("The templates of the %s are not compared: their provider may add defaults.", m.pool))
	case variable != "":
		d.noteOnce(fmt.Sprintf("Machine templates are not compared, and other differences may be false: the class's patches use %s, which is not known offline.", variable))
	default:
		return wanted
	}
	wanted.Generated = m.record.Generated
	if wanted.Infrastructure = m.record.Infrastructure; m.pool.workers.Topology != "" {
		wanted.Bootstrap = m.record.Bootstrap
	}
	return wanted
}

func (d *differ) noteOnce(note string) {
	if !slices.Contains(d.report.Notes, note) {
		d.report.Notes = append(d.report.Notes, note)
	}
}

// whyUnwanted says what becomes of a member that belongs to no pool.
func (d *differ) whyUnwanted(m *member) string {
	if generated := m.record.Generated; generated != nil && d.class != nil {
		return "its node group " + generated.Group + " is no longer in the topology"
	}
	return "nothing in the manifests asks for it; it goes if its objects are pruned"
}

// generatedName returns how users know a pool whose object has a generated name.
func (p *pool) generatedName() string {
	if p.workers.Topology == "" {
		return "control plane"
	}
	return "node group " + p.workers.Topology
}

// mayHaveGenerated is mayHaveNamed for a pool that is generated from a topology.
func (p *pool) mayHaveGenerated(m *member) bool {
	if m.record.Generated != nil {
		return m.record.Generated.Group == p.workers.Topology
	}
	return regexp.MustCompile("^" + topology.NamePattern(p.source.Name) + "-").MatchString(m.name)
}
