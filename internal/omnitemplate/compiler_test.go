package omnitemplate

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/cosi-project/runtime/pkg/resource"
	. "github.com/onsi/gomega"

	bootstrapv1 "github.com/omnebula/omnebula/api/bootstrap/v1alpha1"
	controlplanev1 "github.com/omnebula/omnebula/api/controlplane/v1alpha1"
)

func numberedWorker(number int) Node {
	return Node{
		ID: fmt.Sprintf("00000000-0000-4000-8000-%012d", number), Machine: fmt.Sprint("w", number), ProviderID: fmt.Sprint("one://", number),
		Set: WorkerSet("md-0"), Pool: Pool{Deployment: "md-0"},
	}
}

func compileWhole(cluster Cluster) (Compiled, error) {
	template, err := Render(cluster)
	if err != nil {
		return Compiled{}, err
	}
	resources, err := template.Resources()
	return Compiled{template.Hash(), resources}, err
}

func TestCompilerAgreesWithTheWholeTemplateAfterAnyChanges(t *testing.T) {
	g, random := NewWithT(t), rand.New(rand.NewPCG(1, 2))
	word := func() string { return fmt.Sprint("w", random.IntN(3)) }
	source := Source{Kind: ConfigMapKind, Name: "patches"}
	values := func() Values {
		return Values{source: {"p": "machine: {nodeLabels: {from: " + word() + "}}"}}
	}
	fromSource, sameID := bootstrapv1.Patch{Name: "sourced"}, labelPatch("fixed")
	fromSource.ValueFrom.ConfigMapKeyRef.Name, fromSource.ValueFrom.ConfigMapKeyRef.Key, sameID.ID = source.Name, "p", "400-fixed"
	edits := []func(*Cluster, *Node){
		func(c *Cluster, _ *Node) { c.Nodes = append(c.Nodes, numberedWorker(random.IntN(8))) },
		func(c *Cluster, _ *Node) { c.Nodes = append(c.Nodes, numberedWorker(random.IntN(8))) },
		func(c *Cluster, _ *Node) { c.Nodes = c.Nodes[min(1, len(c.Nodes)-1):] },
		func(c *Cluster, _ *Node) { c.Settings.KernelArgs = []string{word()} },
		func(c *Cluster, _ *Node) { c.Values = values() },
		func(c *Cluster, _ *Node) { c.Pools = []Pool{{Deployment: word()}} },
		func(c *Cluster, _ *Node) {
			entry := controlplanev1.WorkerSet{Name: "md-0"}
			entry.KernelArgs = []string{word()}
			c.Settings.WorkerSets = []controlplanev1.WorkerSet{entry}
		},
		func(_ *Cluster, n *Node) { n.Pool.Deployment = []string{"md-0", "md-1"}[random.IntN(2)] },
		func(_ *Cluster, n *Node) { n.Set = []string{ControlPlaneSet, WorkerSet("md-1")}[random.IntN(2)] },
		func(_ *Cluster, n *Node) { n.ProviderID = word() },
		func(_ *Cluster, n *Node) { n.Config.Locked = !n.Config.Locked },
		func(_ *Cluster, n *Node) { n.Config.SystemExtensions = []string{word()} },
		func(_ *Cluster, n *Node) { n.Config.Patches = []bootstrapv1.Patch{fromSource} },
		func(_ *Cluster, n *Node) { n.Config.Patches = []bootstrapv1.Patch{sameID} },
		func(_ *Cluster, n *Node) { n.Config.Patches = []bootstrapv1.Patch{textPatch("machine: {nonsense: 1}")} },
	}

	var compiler Compiler
	valid, refusals := sample(), 0
	valid.Values = values()
	for step := range 300 {
		cluster := valid
		cluster.Nodes = slices.Clone(valid.Nodes)
		edits[random.IntN(len(edits))](&cluster, &cluster.Nodes[random.IntN(len(cluster.Nodes))])
		want, wantErr := compileWhole(cluster)
		got, err := compiler.Compile(cluster)
		if wantErr != nil {
			g.Expect(err).To(MatchError(wantErr.Error()), "step %d", step)
			refusals++
			continue
		}
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(got.Hash).To(Equal(want.Hash), "step %d", step)
		g.Expect(got.Resources).To(HaveLen(len(want.Resources)), "step %d", step)
		for _, res := range want.Resources {
			g.Expect(slices.ContainsFunc(got.Resources, func(other resource.Resource) bool { return resource.Equal(res, other) })).
				To(BeTrue(), "step %d: %s", step, Describe(res))
		}
		valid = cluster
	}
	g.Expect(refusals).To(BeNumerically("~", 80, 70), "the edits must give both good and bad clusters")
}

func TestCompilerTranslatesOnlyTheNewNode(t *testing.T) {
	g, cluster := NewWithT(t), sample()
	var compiler Compiler
	before, err := compiler.Compile(cluster)
	g.Expect(err).NotTo(HaveOccurred())
	cluster.Nodes = append(cluster.Nodes, numberedWorker(1))
	after, err := compiler.Compile(cluster)
	g.Expect(err).NotTo(HaveOccurred())
	fresh := slices.DeleteFunc(after.Resources, func(res resource.Resource) bool { return slices.Contains(before.Resources, res) })
	g.Expect(fresh).To(HaveEach(WithTransform(MachineOf, Equal(numberedWorker(1).ID))))
}

func BenchmarkOneChangeAmong1000Nodes(b *testing.B) {
	for name, compile := range map[string]func(Cluster) (Compiled, error){"whole": compileWhole, "compiler": new(Compiler).Compile} {
		b.Run(name, func(b *testing.B) {
			cluster := sample()
			for number := range 1000 {
				cluster.Nodes = append(cluster.Nodes, numberedWorker(number))
			}
			change := func() {
				cluster.Nodes[0].ProviderID += "0"
				if _, err := compile(cluster); err != nil {
					b.Fatal(err)
				}
			}
			change()
			for b.Loop() {
				change()
			}
		})
	}
}
