package omnitemplate

import (
	"bytes"
	"maps"
	"reflect"
	"slices"

	"github.com/cosi-project/runtime/pkg/resource"
)

// Compiled is a template's hash, and what it stands for. The resources are shared: copy before changing one.
type Compiled struct {
	Hash      string
	Resources []resource.Resource
}

// Compiler renders and translates one cluster again and again, and repeats the work only for the nodes that have
// changed. It keeps its inputs, which must not be changed afterwards. The zero value is ready for use.
type Compiler struct {
	// settings is the last cluster without its nodes and pools, and frame its template without machines.
	// What is kept of a node holds only while both stay the same.
	settings Cluster
	frame    Template

	// shared are the resources that belong to no node.
	shared []resource.Resource
	nodes  map[string]*compiledNode
}

type compiledNode struct {
	input     Node
	document  []byte
	resources []resource.Resource
}

// Compile gives what Render and Resources would, but for the order of resources of one kind.
func (c *Compiler) Compile(cluster Cluster) (Compiled, error) {
	if compiled, ok := c.compileChanges(cluster); ok {
		return compiled, nil
	}
	// Omni's library is the judge of a fault, and is shown the whole.
	template, err := Render(cluster)
	if err != nil {
		return Compiled{}, err
	}
	resources, err := template.Resources()
	return Compiled{template.Hash(), resources}, err
}

func (c *Compiler) compileChanges(cluster Cluster) (_ Compiled, ok bool) {
	nodes := sortedNodes(cluster)
	frame, err := renderFrame(cluster, nodes)
	if err != nil || c.rebase(cluster, frame) != nil || c.update(cluster, frame, nodes) != nil {
		return Compiled{}, false
	}
	resources := slices.Clone(c.shared)
	for _, set := range frame.sets {
		for _, id := range set.Machines {
			resources = append(resources, c.nodes[id].resources...)
		}
	}
	documents := make([][]byte, len(nodes))
	for i, node := range nodes {
		documents[i] = c.nodes[node.ID].document
	}
	template, err := frame.with(documents)
	return Compiled{template.Hash(), resources}, err == nil && !hasDuplicates(resources)
}

// rebase forgets the nodes if anything that they have in common has changed.
func (c *Compiler) rebase(cluster Cluster, frame frame) error {
	cluster.Nodes, cluster.Pools = nil, nil
	bare, err := frame.only(nil).with(nil)
	if err != nil || (bytes.Equal(bare, c.frame) && reflect.DeepEqual(cluster, c.settings)) {
		return err
	}
	shared, err := bare.Resources()
	if err == nil {
		*c = Compiler{settings: cluster, frame: bare, shared: shared}
	}
	return err
}

// update has Omni's library translate a template that holds only the new and the changed nodes.
func (c *Compiler) update(cluster Cluster, frame frame, nodes []Node) error {
	kept, changed := make(map[string]*compiledNode, len(nodes)), map[string]*compiledNode{}
	var documents [][]byte
	for i := range nodes {
		node := &nodes[i]
		if known := c.nodes[node.ID]; known != nil && reflect.DeepEqual(&known.input, node) {
			kept[node.ID] = known
			continue
		}
		document, err := marshalNode(cluster, *node)
		if err != nil {
			return err
		}
		changed[node.ID], documents = &compiledNode{input: *node, document: document}, append(documents, document)
	}
	if len(changed) > 0 {
		template, err := frame.only(changed).with(documents)
		if err != nil {
			return err
		}
		resources, err := template.Resources()
		if err != nil {
			return err
		}
		for _, res := range resources {
			if node := changed[MachineOf(res)]; node != nil {
				node.resources = append(node.resources, res)
			}
		}
	}
	maps.Copy(kept, changed)
	c.nodes = kept
	return nil
}

// only returns the frame with no other machines in its sets than these.
func (f frame) only(nodes map[string]*compiledNode) frame {
	f.sets = slices.Clone(f.sets)
	for i := range f.sets {
		f.sets[i].Machines = slices.DeleteFunc(slices.Clone(f.sets[i].Machines), func(id string) bool { return nodes[id] == nil })
	}
	return f
}

// hasDuplicates finds the one kind of fault that a part of a template can hide: two nodes, or their patches, with one ID.
func hasDuplicates(resources []resource.Resource) bool {
	seen := make(map[[2]string]bool, len(resources))
	for _, res := range resources {
		seen[[2]string{res.Metadata().Type(), res.Metadata().ID()}] = true
	}
	return len(seen) < len(resources)
}
