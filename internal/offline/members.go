package offline

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/cosi-project/runtime/pkg/resource"
	omnires "github.com/siderolabs/omni/client/pkg/omni/resources/omni"
	"k8s.io/apimachinery/pkg/util/sets"

	bootstrapv1 "github.com/omnebula/omnebula/api/bootstrap/v1alpha1"
	"github.com/omnebula/omnebula/internal/omni"
	"github.com/omnebula/omnebula/internal/omnitemplate"
	"github.com/omnebula/omnebula/internal/provenance"
)

// member is a machine that is in the cluster now.
type member struct {
	id, name, set string
	node          resource.Resource
	record        provenance.Record
	recorded      bool
	// pool is nil if nothing in the manifests asks for the machine.
	pool *pool
	// settingsKnown says that the manifests give the settings that the member has, or is to get.
	settingsKnown bool
	replaced      bool
}

func (m *member) String() string { return fmt.Sprintf("%s (%s)", m.name, m.id) }

func (d *differ) findMembers() {
	for _, node := range d.actual.InCluster(omnires.MachineSetNodeType, d.OmniName) {
		m := &member{id: node.Metadata().ID(), node: node, set: omnitemplate.SetName(d.OmniName, label(node, omnires.LabelMachineSet))}
		m.name = cmp.Or(annotation(node, omnitemplate.MachineAnnotation), m.id)
		m.record, m.recorded = provenance.Read(node)
		switch {
		case omni.TearingDown(node):
		case !d.owner.Owns(node):
			d.notef("Machine %s was not put in the cluster by its control plane, and is left alone.", m.id)
		default:
			m.pool, d.members = d.poolOf(m), append(d.members, m)
		}
	}
	slices.SortFunc(d.members, func(a, b *member) int { return cmp.Compare(a.name, b.name) })
}

// poolOf goes by the Machine's name where pools share a set, or where a pool has been given another set.
func (d *differ) poolOf(m *member) *pool {
	var best *pool
	bestScore := 0
	for _, p := range d.pools {
		if p.listedAs(m.name) != nil {
			return p
		}
		if p.source.Kind == "Machine" || (p.set == omnitemplate.ControlPlaneSet) != (m.set == omnitemplate.ControlPlaneSet) {
			continue
		}
		score := 0
		if p.set == m.set {
			score += 2
		}
		if p.mayHaveNamed(m) {
			score++
		}
		if score > bestScore {
			best, bestScore = p, score
		}
	}
	return best
}

func (p *pool) listedAs(name string) *listedMachine {
	if i := slices.IndexFunc(p.listed, func(machine listedMachine) bool { return machine.name == name }); i >= 0 {
		return &p.listed[i]
	}
	return nil
}

// mayHaveNamed knows that a MachineSet adds one random part to its name, and a MachineDeployment two.
func (p *pool) mayHaveNamed(m *member) bool {
	if p.source.maker != nil {
		return p.mayHaveGenerated(m)
	}
	random, found := strings.CutPrefix(m.name, p.source.Name+"-")
	return found && (strings.Count(random, "-") == 1) == (p.source.Kind == "MachineDeployment") && strings.Count(random, "-") <= 1
}

// planMachines says who comes and goes, and returns the members that the template is to have.
func (d *differ) planMachines() []omnitemplate.Node {
	var nodes []omnitemplate.Node
	chooser := hostChooser{taken: sets.New(d.actual.inUse...)}
	for _, p := range d.pools {
		members := slices.DeleteFunc(slices.Clone(d.members), func(m *member) bool { return m.pool != p })
		absent := slices.DeleteFunc(slices.Clone(p.listed), func(machine listedMachine) bool {
			return slices.ContainsFunc(members, func(m *member) bool { return m.name == machine.name })
		})
		size := p.size(len(members))
		if size < len(members) {
			d.planRemoval(p, members, len(members)-size)
		}
		for _, m := range members {
			if size > 0 {
				d.planReplacement(m)
			}
			nodes = append(nodes, d.nodeOf(m))
		}
		added := chooser.nodes(p, absent, size-len(members))
		d.planAddition(p, added)
		nodes = append(nodes, added...)
	}
	for _, m := range d.members {
		if m.pool == nil {
			d.affect(Remove, m.String(), d.whyUnwanted(m))
		}
	}
	return nodes
}

func (d *differ) planAddition(p *pool, nodes []omnitemplate.Node) {
	unknown := 0
	for _, node := range nodes {
		if isPlaceholder(node.ID) {
			unknown++
		} else {
			d.affect(Add, node.ID, "for "+p.String())
		}
	}
	if unknown > 0 {
		d.affect(Add, fmt.Sprintf("%d new", unknown), "for "+p.String())
	}
}

func (d *differ) planRemoval(p *pool, members []*member, count int) {
	var names []string
	for _, m := range members {
		names = append(names, m.name)
	}
	if count == len(members) {
		d.affect(Remove, strings.Join(names, ", "), p.String()+" is scaled to 0")
		return
	}
	d.affect(Remove, fmt.Sprintf("%d of %s", count, strings.Join(names, ", ")), p.String()+" is scaled down; which go is decided then")
}

func (d *differ) planReplacement(m *member) {
	p, reason := m.pool, ""
	switch after := p.rolloutAfter.Time; {
	case !p.rolls:
	case !after.IsZero() && !after.After(d.now) && m.node.Metadata().Created().Before(after):
		reason = "it joined before spec.rollout.after"
	case m.record.Origin == provenance.Origin{}:
		d.notef("Omni has no record of what %s was made from, so whether it would be replaced is not known.", m)
	default:
		reason = m.record.Outdated(d.wantedOrigin(m))
	}
	if m.replaced = reason != ""; m.replaced {
		d.affect(Replace, m.String(), reason)
	}
}

// nodeOf gives a member the settings of its pool's template only if the record says that it has them: an edit to a
// template reaches new machines only.
func (d *differ) nodeOf(m *member) omnitemplate.Node {
	listed := m.pool.listedAs(m.name)
	node := m.pool.node(*cmp.Or(listed, &listedMachine{m.pool.blueprint, m.name}), m.id)
	node.Set = m.set
	if status := omni.Get[*omnires.MachineStatus](d.actual, m.id); status != nil {
		node.TalosVersion = status.TypedSpec().Value.GetTalosVersion()
	}
	if m.settingsKnown = listed != nil || m.record.Settings == provenance.Digest(node.Config); m.settingsKnown {
		return node
	}
	if !m.replaced {
		d.notef("The settings of %s itself are not compared: they are not known to be its template's, which reach new machines only.", m)
	}
	node.Config = bootstrapv1.OmniConfigSpec{}
	return node
}

func (p *pool) String() string {
	if p.source.maker != nil {
		return p.generatedName()
	}
	return p.source.Kind + " " + p.source.Name
}
