package offline

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/cosi-project/runtime/pkg/resource"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	infrav1 "github.com/omnebula/omnebula/api/infrastructure/v1alpha1"
	"github.com/omnebula/omnebula/internal/omnitemplate"
	"github.com/omnebula/omnebula/internal/topology"
)

// placeholderPrefix begins the ID of a machine that does not exist yet, or that has yet to be chosen.
const placeholderPrefix = "00000000-0000-0000-0000-"

func isPlaceholder(id string) bool { return strings.HasPrefix(id, placeholderPrefix) }

// Render returns the Omni template that the control plane would write, under a comment that says what in it is a
// stand-in.
func (c *Cluster) Render(showSecrets bool) (string, error) {
	values, nodes := c.hidden, c.newNodes()
	if showSecrets {
		values = c.known
	}
	template, err := omnitemplate.Render(c.input(nodes, values))
	if err != nil {
		return "", err
	}
	head := fmt.Sprintf("# The Omni template of Cluster %s. It is for reading: the control plane writes the real one.\n", c.Name)
	if len(nodes) > 0 {
		head += "# A Machine's name that ends in -new-N stands for one that is chosen when the Machine is made.\n"
	}
	if slices.ContainsFunc(nodes, func(node omnitemplate.Node) bool { return isPlaceholder(node.ID) }) {
		head += "# An ID that begins with " + placeholderPrefix + " stands for a machine that has yet to be made or chosen.\n"
	}
	if c.class != nil && strings.Contains(string(template), topology.Random) {
		head += "# In a name, " + topology.Random + " stands for letters that Cluster API draws when it expands the topology.\n"
	}
	if strings.Contains(string(template), hiddenMark) {
		head += "# What is marked " + hiddenMark + " stands for a Secret. --show-secrets prints those that are in the manifests.\n"
	}
	if c.Connection.Endpoint == "" {
		head += "# The OmniConnection is not in the manifests, so the patch that trusts its CA, if it has one, is left out.\n"
	}
	return head + string(template), nil
}

func (c *Cluster) input(nodes []omnitemplate.Node, values omnitemplate.Values) omnitemplate.Cluster {
	input := omnitemplate.Cluster{
		Name: c.OmniName, KubernetesVersion: c.controlPlane.Spec.Version, Settings: c.controlPlane.Spec.ClusterSettings,
		CA: c.Connection.CA, Adoption: c.controlPlane.Spec.Adopt, Nodes: nodes, Values: values,
	}
	for _, p := range c.pools {
		if p.source.Kind == "MachineDeployment" {
			input.Pools = append(input.Pools, p.workers)
		}
	}
	return input
}

func (c *Cluster) resources(input omnitemplate.Cluster) ([]resource.Resource, error) {
	template, err := omnitemplate.Render(input)
	if err != nil {
		return nil, err
	}
	return template.Resources()
}

// newNodes returns the members of a cluster that is made from nothing.
func (c *Cluster) newNodes() []omnitemplate.Node {
	var nodes []omnitemplate.Node
	chooser := hostChooser{taken: sets.New[string]()}
	for _, p := range c.pools {
		nodes = append(nodes, chooser.nodes(p, p.listed, p.size(0))...)
	}
	return nodes
}

// size returns how many machines the pool is to have, given how many it has.
func (p *pool) size(current int) int {
	return int(ptr.Deref(p.replicas, int32(cmp.Or(current, len(p.listed), 1))))
}

// hostChooser gives IDs to machines that are not members yet.
type hostChooser struct {
	taken        sets.Set[string]
	placeholders int
}

// nodes returns count new members of a pool, the listed Machines first.
func (h *hostChooser) nodes(p *pool, listed []listedMachine, count int) []omnitemplate.Node {
	var nodes []omnitemplate.Node
	for i := range count {
		machine := listedMachine{p.blueprint, fmt.Sprintf("%s-new-%d", p.source.Name, i+1)}
		if i < len(listed) {
			machine = listed[i]
		}
		nodes = append(nodes, p.node(machine, h.choose(machine.hosts)))
	}
	return nodes
}

func (h *hostChooser) choose(hosts []infrav1.OmniHost) string {
	for _, host := range hosts {
		if id := strings.ToLower(host.ID); !h.taken.Has(id) {
			h.taken.Insert(id)
			return id
		}
	}
	h.placeholders++
	return fmt.Sprintf("%s%012d", placeholderPrefix, h.placeholders)
}

func (p *pool) node(machine listedMachine, id string) omnitemplate.Node {
	providerID := infrav1.OmniMachineSpec{ProviderID: machine.providerID}.ProviderIDOf(id)
	if isPlaceholder(id) && machine.providerID == "" {
		providerID = "unknown://" + machine.name
	}
	return omnitemplate.Node{
		ID: id, Machine: machine.name, Set: p.set, Pool: p.workers, ProviderID: providerID,
		Config: machine.settingsFor(id), Origin: p.origin,
	}
}
